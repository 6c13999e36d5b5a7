"""The whole job, the small commands and `predict`, as ratios to the usual scripts and to floors."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from statistics import median

import polars as pl
from harness import (
    benchmark,
    command_line,
    corpus_folders,
    measure,
    newsbayes,
    no_server,
    repeats,
    scratch,
    share,
    table,
)
from jobs import Job, job, our_job, peer_command

PREDICTED = 1_000  # articles

_PREDICT = """
import json, sys, time, newsbayes, polars
model, texts = newsbayes.load_model(sys.argv[1]), polars.read_parquet(sys.argv[2])["text"].to_list()
model.predict(["加载词典"])
start = time.perf_counter()
model.predict(texts)
print(json.dumps({"predict_seconds": time.perf_counter() - start}))
"""

_CLASSIFIER = """
import sys, polars
from newsbayes import NewsClassifier
train, test = map(polars.read_parquet, sys.argv[1:])
NewsClassifier().fit(train["text"], train["label"]).predict(test["text"])
"""
_LABEL = """
import sys, newsbayes, polars
newsbayes.load_model(sys.argv[1]).predict(polars.read_parquet(sys.argv[2])["text"].to_list())
"""
_FLOORS = """
import json, sys, time, numpy, polars, rjieba
texts = polars.read_parquet(sys.argv[1])["text"].to_list()
start = time.perf_counter()
words = sum(len(rjieba.cut(text)) for text in texts)
cut = time.perf_counter() - start
# As many keys as the four whole views have occurrences, in batches as they are counted.
keys = numpy.random.default_rng(0).integers(0, 2**63, 2 * (words + sum(map(len, texts))))
start = time.perf_counter()
for at in range(0, len(keys), 2_000_000):
    keys[at : at + 2_000_000].sort()
print(json.dumps({"segment": cut / 2, "count": (time.perf_counter() - start) / 2}))
"""
_EMPTY_FLOW = "import prefect; prefect.flow(lambda: None, name='empty')()"


@benchmark(needs="sogou", server=False)
def speed(corpora: Path) -> str:
    sogou = corpora / "sogou"
    with _user() as env:
        runs = _in_turns("svm", sogou, env)
        floors = measure([sys.executable, "-c", _FLOORS, sogou / "train.parquet"]).output
        patient = {**env, "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "600"}
        floors["start and end"] = measure([sys.executable, "-c", _EMPTY_FLOW], patient).seconds
    middle = _middle(runs["newsbayes, no server"])
    stages = {**middle.stages, "start and end": middle.seconds - sum(middle.stages.values())}
    by_stage = [
        ["Seconds", *(f"{seconds:.1f}" for seconds in stages.values())],
        ["Floor", *(f"{floors[name]:.1f}" if name in floors else "" for name in stages)],
    ]
    parts = [
        _against(runs, "svm script"),
        f"The caches take {middle.cache_kb:.1f} KB an article. The stages with no server:",
        table(["Stage", *stages], by_stage),
    ]
    return "\n\n".join(parts)


@benchmark(needs="sogou", server=False)
def posseg(corpora: Path) -> str:
    with _user() as env:
        return _against(_in_turns("posseg", corpora / "sogou", env), "posseg script")


@benchmark(needs="sogou", server=False)
def nbsvm(corpora: Path) -> str:
    sogou, attempts = corpora / "sogou", range(repeats())
    with _user() as env:
        ours = [our_job("nbsvm", sogou, env, serve=True) for _ in attempts]
    peer = [job("svm", sogou, attempt) for attempt in attempts]
    return _against({"svm script": peer, "`--recipe nbsvm`, `serve` running": ours}, "svm script")


@benchmark(server=False)
def short_texts(corpora: Path) -> str:
    rows, attempts = [], range(repeats())
    with _user() as env:
        for folder in (folder for folder in corpus_folders(corpora) if folder.name != "sogou"):
            peer = _middle([job("svm", folder, attempt) for attempt in attempts])
            ours = _middle([our_job("bayes", folder, env, serve=True) for _ in attempts])
            data = (folder / "train.parquet", folder / "test.parquet")
            library = _seconds([sys.executable, "-c", _CLASSIFIER, *data])
            times = (f"{s:.1f} ({peer.seconds / s:.1f}×)" for s in (ours.seconds, library))
            accuracies = f"{share(ours.accuracy)} / {share(peer.accuracy)}"
            rows.append([folder.name, f"{peer.seconds:.1f}", *times, accuracies])
    header = ["Corpus", "svm script", "Commands, `serve` running", "`NewsClassifier`"]
    return f"{table([*header, 'Accuracy, ours / svm'], rows)}\n\n{_runs_note()}"


@benchmark(needs="thucnews_titles", server=False)
def small_commands(corpora: Path) -> str:
    folder, python = corpora / "thucnews_titles", sys.executable
    with scratch() as work:
        env, workspace, news = no_server(work / "home"), work / "workspace", work / "news.parquet"
        pl.read_parquet(folder / "test.parquet").sample(PREDICTED, seed=0).write_parquet(news)
        newsbayes(workspace, "train", folder / "train.parquet", env=env)
        script = "a script that calls `predict`", _seconds([python, "-c", _LABEL, workspace, news])
        polars = "`import polars`", _seconds([python, "-c", "import polars"])
        score = command_line(workspace, "score", news, "--output", work / "out.parquet")
        commands = {
            f"`score --output`, {PREDICTED:,} headlines": (score, script),
            "`--help`": ([python, "-m", "newsbayes", "--help"], polars),
            "`status`": (command_line(workspace, "status"), polars),
        }
        rows = [
            [name, f"{_seconds(command, env):.2f}", floor, f"{seconds:.2f}"]
            for name, (command, (floor, seconds)) in commands.items()
        ]
    return f"{table(['Command', 'Seconds', 'Beside', 'Seconds'], rows)}\n\n{_runs_note()}"


@contextmanager
def _user() -> Iterator[dict[str, str]]:
    """The environment of a user with no server, on whose machine Prefect has run before."""
    with scratch() as work:
        env = no_server(work / "home")
        newsbayes(work / "workspace", "train", files("newsbayes.demo") / "labelled.jsonl", env=env)
        yield env


def _in_turns(peer: str, folder: Path, env: dict[str, str]) -> dict[str, list[Job]]:
    """The runs of a peer's script, and of our job without and with `serve`."""
    runs: dict[str, list[Job]] = {}
    for attempt in range(repeats()):
        runs.setdefault(f"{peer} script", []).append(job(peer, folder, attempt))
        runs.setdefault("newsbayes, no server", []).append(our_job("bayes", folder, env))
        served = our_job("bayes", folder, env, serve=True)
        runs.setdefault("newsbayes, `serve` running", []).append(served)
    return runs


def _seconds(command: Sequence[object], env: dict[str, str] | None = None) -> float:
    runs = [measure(command, env) for _ in range(repeats())]
    if "refused" in runs[0].output:
        raise RuntimeError(runs[0].output["refused"])
    return median(run.seconds for run in runs)


def _middle(runs: Sequence[Job]) -> Job:
    return sorted(runs, key=lambda done: done.seconds)[len(runs) // 2]


def _against(runs: dict[str, list[Job]], peer: str) -> str:
    rows = [
        [
            name,
            share(middle.accuracy),
            f"{middle.seconds:.0f}",
            f"{_middle(runs[peer]).seconds / middle.seconds:.1f}×",
            f"{middle.peak_mb:,.0f}",
            ", ".join(f"{done.seconds:.0f}" for done in jobs),
        ]
        for name, jobs in runs.items()
        for middle in [_middle(jobs)]
    ]
    return table(["Job", "Accuracy", "Median seconds", "Speed", "Peak MB", "Each run"], rows)


def _runs_note() -> str:
    return "Seconds of one run." if repeats() == 1 else f"Seconds, medians of {repeats()} runs."


@benchmark(needs="sogou")
def predict(corpora: Path) -> str:
    sogou = corpora / "sogou"
    with scratch() as work:
        for name in ("train", "test"):
            news = pl.read_parquet(sogou / f"{name}.parquet").sample(PREDICTED, seed=0)
            news.write_parquet(work / f"{name}.parquet")
        newsbayes(work / "workspace", "train", sogou / "train.parquet")
        # The peer keeps 25,000 features however much it reads, so it may learn from the sample.
        peer = peer_command("posseg", work / "train.parquet", work / "test.parquet", work / "out")
        ours = [sys.executable, "-c", _PREDICT, work / "workspace", work / "test.parquet"]
        with _one_core():
            theirs, ours = (
                PREDICTED / measure(command).output["predict_seconds"]
                for command in ([*peer, "--workers", 1], ours)
            )
    row = [f"{theirs:,.0f}", f"{ours:,.0f}", f"{ours / theirs:.1f}×"]
    return table(["posseg script, articles a second", "`predict`", "Ratio"], [row])


@contextmanager
def _one_core() -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
