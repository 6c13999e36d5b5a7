"""What a night's ingest costs when a crawler appends to one file for 150 days."""

import json
import statistics
import time
from pathlib import Path

import polars as pl
from harness import benchmark, repeats, scratch, table

from newsbayes.formats.records.options import ReadOptions
from newsbayes.intake.ingest import ingest
from newsbayes.settings import load_settings
from newsbayes.workspace import tables
from newsbayes.workspace.folder import Workspace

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
