"""Cold training on up to ten times sogou, and a night that adds a twentieth to that."""

import filecmp
import json
import random
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import polars as pl
from harness import Measured, benchmark, newsbayes, scratch, table
from jobs import folder_bytes

SIZES = (1, 10)
_GOAL, _NIGHT = 10_000_000, 50_000  # articles, in the estimate
_COMMON, _EVERYDAY = 600, 3_000  # ranks of characters
_SENTENCE = re.compile(r"[^。！？]+[。！？]?")


@benchmark(needs="sogou")
def scale(corpora: Path) -> str:
    sogou = pl.read_parquet(corpora / "sogou" / "train.parquet")
    with scratch() as work:
        files = []
        for number, news in enumerate([sogou, *_imitations(sogou, SIZES[-1] - 1)]):
            for half in (0, 1):
                files.append(work / f"{number}-{half}.parquet")
                news.gather_every(2, half).write_parquet(files[-1])
        cold = {size: newsbayes(work / f"{size}", "train", *files[: 2 * size]) for size in SIZES}
        newsbayes(work / "nightly", "train", *files[:-1])
        night = newsbayes(work / "nightly", "train", files[-1])

        base, largest = cold[SIZES[0]], cold[SIZES[-1]]
        rows = [
            [f"{size}× sogou, cold", *_cells(done, work / f"{size}", base, "1×")]
            for size, done in cold.items()
        ]
        rows.append(["a night with 5% new", *_cells(night, work / "nightly", largest, "cold")])
        disk = folder_bytes(work / "nightly")
        version = largest.output["model_version"]
        first, second = (work / name / "models" / version for name in (f"{SIZES[-1]}", "nightly"))
        is_same = _card(first) == _card(second) and all(
            filecmp.cmp(array, second / array.name, shallow=False) for array in first.glob("*.npy")
        )
    stages = list(largest.output["seconds"])
    by_stage = [
        [name, *(f"{done.output['seconds'][stage]:.1f}" for stage in stages)]
        for name, done in ((f"{SIZES[-1]}×, cold", largest), ("night", night))
    ]
    header = ["Run", "Articles", "Words kept", "Seconds", "Ratio", "Peak MB", "Disk MB"]
    verdict = "is the cold run's, byte for byte" if is_same else "DIFFERS from the cold run's"
    parts = [table(header, rows), table(["Seconds", *stages], by_stage)]
    estimate = _estimate(largest, night, disk)
    return "\n\n".join([*parts, f"One run each. The night's model {verdict}.", estimate])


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


def _imitations(news: pl.DataFrame, count: int) -> Iterator[pl.DataFrame]:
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


def _cells(done: Measured, workspace: Path, base: Measured, base_name: str) -> list[str]:
    words = _card(workspace / "models" / done.output["model_version"])["views"][0]
    pruned = f" (df ≥ {words['min_df']})" if words["min_df"] > 1 else ""
    disk = folder_bytes(workspace) / 1e6
    return [
        f"{done.output['articles']:,}",
        f"{words['terms']:,}{pruned}",
        f"{done.seconds:.0f}",
        f"{done.seconds / base.seconds:.2f} of {base_name}",
        f"{done.peak_mb:,.0f}",
        f"{disk:,.0f}",
    ]


def _card(model: Path) -> dict:
    return {**json.loads((model / "model.json").read_bytes()), "created_at": None}
