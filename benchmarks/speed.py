"""The whole job and `predict` on sogou, as ratios to the usual scripts."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import polars as pl
from harness import measure, newsbayes, scratch, table
from jobs import job, our_job, peer_command

RUNS = 3
PREDICTED = 1_000  # articles

_PREDICT = """
import json, sys, time, newsbayes, polars
model, texts = newsbayes.load_model(sys.argv[1]), polars.read_parquet(sys.argv[2])["text"].to_list()
model.predict(["加载词典"])
start = time.perf_counter()
model.predict(texts)
print(json.dumps({"predict_seconds": time.perf_counter() - start}))
"""


def speed(corpora: Path) -> str:
    sogou, names = corpora / "sogou", ("svm", "bayes")
    seconds = {"posseg": [job("posseg", sogou).seconds]}  # once: it takes as long as all the rest
    runs = [{name: job(name, sogou, attempt) for name in names} for attempt in range(RUNS)]
    seconds |= {name: [run[name].seconds for run in runs] for name in names}
    with scratch() as home:
        alone = {"PREFECT_API_URL": "", "PREFECT_HOME": str(home)}
        temporary = [our_job("bayes", sogou, alone).seconds for _ in range(RUNS)]
    jobs = {
        "posseg script": seconds["posseg"],
        "svm script": seconds["svm"],
        "newsbayes, running server": seconds["bayes"],
        "newsbayes, temporary server": temporary,
    }
    rows = [
        [
            name,
            f"{median(times):.0f}",
            ", ".join(f"{time:.0f}" for time in times),
            *(f"{median(seconds[peer]) / median(times):.1f}×" for peer in ("posseg", "svm")),
        ]
        for name, times in jobs.items()
    ]
    middle = sorted((run["bayes"] for run in runs), key=lambda done: done.seconds)[RUNS // 2]
    stages = {**middle.stages, "start and end": middle.seconds - sum(middle.stages.values())}
    return "\n\n".join(
        [
            table(["Job", "Median seconds", "Runs", "Against posseg", "Against svm"], rows),
            table(["Stage", *stages], [["Seconds", *(f"{s:.1f}" for s in stages.values())]]),
        ]
    )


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
