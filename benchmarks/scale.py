"""Cold training on ten times sogou, and nights on large archives, beside the released commit."""

import filecmp
import json
import os
import random
import re
import shutil
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

import polars as pl
from harness import Measured, benchmark, newsbayes, repeats, scratch, table
from jobs import folder_bytes
from released import RELEASED, released

TIMES = 10
HEADLINES, NEW_LABELS = 300_000, 100
_NOW = version("newsbayes")
_GOAL, _NIGHT = 10_000_000, 50_000  # articles, in the estimate
_COMMON, _EVERYDAY = 600, 3_000  # ranks of characters
_SENTENCE = re.compile(r"[^。！？]+[。！？]?")

_Codes = Mapping[str, Mapping[str, str]]
"""The environment that runs each version of the code."""


@benchmark(needs="sogou")
def scale(corpora: Path) -> str:
    sogou = pl.read_parquet(corpora / "sogou" / "train.parquet")
    with scratch() as work, released() as old:
        files = []
        for number, news in enumerate([sogou, *imitations(sogou, TIMES - 1)]):
            for half in (0, 1):
                files.append(work / f"{number}-{half}.parquet")
                news.gather_every(2, half).write_parquet(files[-1])
        codes = {RELEASED: old, _NOW: {}}
        cold = _trainings(work / "cold", codes, [], files)
        night = _trainings(work / "night", codes, files[:-1], files[-1:])
        disk = folder_bytes(work / "night" / _NOW)
        verdict = _verdict(work, cold[_NOW], night[_NOW])
    runs = {f"{TIMES}× sogou, cold": cold, "a night with 5% new": night}
    note = f"{cold[_NOW].output['articles']:,} articles, in {disk / 1e6:,.0f} MB. {verdict}"
    return "\n\n".join([*_tables(runs), note, _estimate(cold[_NOW], night[_NOW], disk)])


@benchmark(needs="thucnews_titles")
def new_labels(corpora: Path) -> str:
    titles = pl.read_parquet(corpora / "thucnews_titles" / "train.parquet")
    news = headlines(titles, HEADLINES + NEW_LABELS)
    with scratch() as work, released() as old:
        files = [work / "archive.parquet", work / "new.parquet"]
        news.head(HEADLINES).write_parquet(files[0])
        news.tail(NEW_LABELS).write_parquet(files[1])
        night = _trainings(work / "night", {RELEASED: old, _NOW: {}}, files[:1], files[1:])
        verdict = _verdict(work, newsbayes(work / "cold" / _NOW, "train", *files), night[_NOW])
    return "\n\n".join([*_tables({f"{NEW_LABELS} new labels on {HEADLINES:,}": night}), verdict])


def _trainings(
    folder: Path, codes: _Codes, earlier: Sequence[Path], files: Sequence[Path]
) -> dict[str, Measured]:
    """Each code's median run of `train` on the files, after one on the `earlier` ones."""
    runs: dict[str, list[Measured]] = {name: [] for name in codes}
    for name, env in codes.items() if earlier else ():
        newsbayes(folder / f"{name}-before", "train", *earlier, env=env)
    for _ in range(repeats()):
        for name, env in codes.items():
            shutil.rmtree(folder / name, ignore_errors=True)
            if earlier:
                shutil.copytree(folder / f"{name}-before", folder / name)
            os.sync()  # or the run would wait for the copy to reach the disk
            runs[name].append(newsbayes(folder / name, "train", *files, env=env))
    return {name: sorted(own, key=lambda r: r.seconds)[len(own) // 2] for name, own in runs.items()}


def _tables(runs: Mapping[str, Mapping[str, Measured]]) -> list[str]:
    rows = [
        [
            *(name, code, f"{done.seconds:.1f}", f"{own[RELEASED].seconds / done.seconds:.2f}×"),
            *(f"{done.cpu_seconds:.1f}", f"{done.peak_mb:,.0f}"),
        ]
        for name, own in runs.items()
        for code, done in own.items()
    ]
    timings = {name: own[_NOW].output["seconds"] for name, own in runs.items()}
    stages = list(dict.fromkeys(stage for seconds in timings.values() for stage in seconds))
    by_stage = [
        [name, *(f"{seconds.get(stage, 0):.1f}" for stage in stages)]
        for name, seconds in timings.items()
    ]
    return [
        table(["Run", "Code", "Seconds", "Speed", "CPU seconds", "Peak MB"], rows),
        f"The middle run of {repeats()}. The stages of {_NOW}, with parse and plan in ingest:",
        table(["Seconds", *stages], by_stage),
    ]


def _verdict(work: Path, cold: Measured, night: Measured) -> str:
    first, second = (
        work / name / _NOW / "models" / done.output["model_version"]
        for name, done in (("cold", cold), ("night", night))
    )
    is_same = _card(first) == _card(second) and all(
        filecmp.cmp(array, second / array.name, shallow=False) for array in first.glob("*.npy")
    )
    verdict = "is the cold run's, byte for byte" if is_same else "DIFFERS from the cold run's"
    return f"The night's model {verdict}."


def _estimate(cold: Measured, night: Measured, disk: int) -> str:
    """A table that carries the largest run on in a straight line."""
    articles, stages = cold.output["articles"], night.output["seconds"]
    factor = _GOAL / articles
    growing = sum(cold.output["seconds"][name] for name in ("ingest", "segment", "count", "merge"))
    fixed = cold.seconds - growing
    by_news = sum(stages[name] for name in ("ingest", "segment")) * _NIGHT / (articles / 20)
    # At worst, all of counting and merging follows the archive: its index, and reading its runs.
    by_archive = (stages["count"] + stages["merge"]) * factor
    rows = [
        ["Cold run, on these cores", f"{(fixed + growing * factor) / 3600:.1f} hours"],
        [
            f"A night with {_NIGHT:,} new",
            f"up to {(fixed + by_news + by_archive) / 60:.0f} minutes",
        ],
        ["Disk", f"up to {disk * factor / 1e9:.0f} GB"],
    ]
    return table([f"{_GOAL:,} articles", "Estimated, not measured"], rows)


def imitations(news: pl.DataFrame, count: int) -> Iterator[pl.DataFrame]:
    """Each deals every class's sentences out anew, and swaps the less common characters around."""
    letters = Counter(re.sub("[^一-龥]", "", "".join(news["text"])))
    rare = "".join(letter for letter, _ in letters.most_common(_EVERYDAY)[_COMMON:])
    articles = [(_SENTENCE.findall(text), label) for text, label in news["text", "label"].rows()]
    for seed in range(count):
        generator = random.Random(seed)
        swap = str.maketrans(rare, "".join(generator.sample(rare, len(rare))))
        decks: dict[str, list[str]] = {}
        for sentences, label in articles:
            decks.setdefault(label, []).extend(sentences)
        for deck in decks.values():
            generator.shuffle(deck)
        texts = ["".join(decks[label].pop() for _ in own) for own, label in articles]
        yield news.with_columns(text=pl.Series([text.translate(swap) for text in texts]))


def headlines(titles: pl.DataFrame, count: int) -> pl.DataFrame:
    """Distinct ones with addresses. Each joins the halves of two titles of one class.

    A tenth get any label, so that the model has errors to report.
    """
    generator, found = random.Random(0), {}
    by_class = {label: own["text"].to_list() for (label,), own in titles.group_by("label")}
    while len(found) < count:
        label, other = generator.choices(sorted(by_class), k=2)
        first, second = generator.sample(by_class[label], 2)
        title = first[: len(first) // 2] + second[len(second) // 2 :]
        found[title] = other if generator.random() < 0.1 else label
    news = pl.DataFrame({"title": list(found), "label": list(found.values())})
    return news.with_columns(url=pl.format("https://news.example/{}.html", pl.row_index()))


def _card(model: Path) -> dict:
    return {**json.loads((model / "model.json").read_bytes()), "created_at": None}
