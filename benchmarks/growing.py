"""What a night's ingest costs when a crawler appends to one file for 150 days, or drops
thousands of small ones, and how long an editor's answer waits meanwhile."""

import json
import multiprocessing
import statistics
import time
from datetime import UTC, datetime
from pathlib import Path

import polars as pl
from harness import benchmark, repeats, scratch, table

from newsbayes.formats.records.options import ReadOptions
from newsbayes.intake.ingest import ingest
from newsbayes.labels.answers import put_answer
from newsbayes.settings import load_settings
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store import tables

NIGHTS = 150
COMPARED = (5, NIGHTS)


@benchmark(needs="thucnews_titles", server=False)
def growing(corpora: Path) -> str:
    articles = pl.read_parquet(corpora / "thucnews_titles" / "train.parquet").with_row_index("id")
    rows = []
    for a_night in (30, articles.height // (NIGHTS + 2)):
        runs = [_nights(articles, a_night) for _ in range(repeats())]
        early, late = (
            # Every eighth night also merges small parts, so each figure spans five nights.
            statistics.median(one for seconds, _ in runs for one in seconds[night - 3 : night + 2])
            for night in COMPARED
        )
        times = (f"{early * 1000:.0f} ms", f"{late * 1000:.0f} ms", f"{late / early:.2f}")
        rows.append([f"{a_night:,}", *times, f"{runs[0][1]:,}"])
    header = ["Rows a night", "Night 5", "Night 150", "Ratio", "Labels stored in all"]
    return (
        f"{table(header, rows)}\n\nThe ingest step alone, on thucnews_titles appended to one JSON "
        f"Lines file: the median of the five nights around each, over {repeats()} runs."
    )


def _nights(articles: pl.DataFrame, a_night: int) -> tuple[list[float], int]:
    """The seconds of each night's ingest, and the labels stored at the end."""
    with scratch() as folder:
        workspace, seconds = Workspace.at(folder), []
        workspace.create()
        workspace.settings_file.write_text("[storage]\nsettle_seconds = 0\n")
        settings = load_settings(workspace.root)
        for night in range(NIGHTS + 2):
            with (workspace.inbox / "crawl.jsonl").open("a", encoding="utf-8") as stream:
                for row in articles.slice(night * a_night, a_night).iter_rows(named=True):
                    stream.write(json.dumps(row, ensure_ascii=False) + "\n")
            start = time.perf_counter()
            result = ingest(workspace, [], settings, ReadOptions())
            seconds.append(time.perf_counter() - start)
            if result.rows_read != a_night:
                raise RuntimeError(f"Night {night + 1} read {result.rows_read} rows.")
        return seconds, tables.labels(workspace, workspace.manifest()).collect().height


@benchmark(needs="thucnews_titles", server=False)
def store(corpora: Path) -> str:
    articles = pl.read_parquet(corpora / "thucnews_titles" / "train.parquet")
    first, second = _small_files(articles)
    waits, seconds = _answers_during_an_ingest(articles)
    rows = [
        ["Ingest 2,500 files of one line", f"{first:.1f} s"],
        ["Then 2,500 more", f"{second:.1f} s, {second / first:.2f} times that"],
        ["Ingest a million rows", f"{seconds:.0f} s"],
        [f"The slowest of {len(waits):,} answers saved meanwhile", f"{max(waits) * 1000:.0f} ms"],
    ]
    return f"{table(['Step', 'Time'], rows)}\n\nOne run of the ingest step, on thucnews_titles."


def _ingest(workspace: Workspace) -> float:
    workspace.settings_file.write_text("[storage]\nsettle_seconds = 0\n")
    start = time.perf_counter()
    ingest(workspace, [], load_settings(workspace.root), ReadOptions())
    return time.perf_counter() - start


def _small_files(articles: pl.DataFrame) -> list[float]:
    with scratch() as folder:
        (workspace := Workspace.at(folder)).create()
        seconds = []
        for first in (0, 2_500):
            for number in range(first, first + 2_500):
                articles[number].write_ndjson(workspace.inbox / f"{number}.jsonl")
            seconds.append(_ingest(workspace))
        return seconds


def _answers_during_an_ingest(articles: pl.DataFrame) -> tuple[list[float], float]:
    """The wait of each answer, ten a second, and the seconds of the ingest."""
    with scratch() as folder:
        (workspace := Workspace.at(folder)).create()
        rows = articles.sample(1_000_000, with_replacement=True, seed=0).with_row_index("id")
        rows = rows.with_columns(pl.col("text") + pl.col("id").cast(pl.String))
        rows.write_ndjson(workspace.inbox / "crawl.jsonl")
        process = multiprocessing.get_context("spawn").Process(target=_ingest, args=[workspace])
        waits, began = [], time.perf_counter()
        process.start()
        while process.is_alive():
            start = time.perf_counter()
            with workspace.database(write=True) as database:
                put_answer(database, f"{len(waits):032x}", ["体育"], "editor", datetime.now(UTC))
            waits.append(time.perf_counter() - start)
            process.join(0.1)
        if sum(shard.articles for shard in workspace.manifest().articles) != rows.height:
            raise RuntimeError("The ingest did not store every row.")
        return waits, time.perf_counter() - began
