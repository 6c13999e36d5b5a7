"""What the daily commands cost as the archive grows, and how retention keeps it from growing."""

import os
import shutil
import sqlite3
import statistics
import sys
from collections import defaultdict
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from harness import Measured, benchmark, measure, newsbayes, repeats, scratch, table

from newsbayes.formats.records.options import ReadOptions
from newsbayes.intake.ingest import ingest
from newsbayes.labels.classes import ClassList
from newsbayes.operations.pruning.prune import prune
from newsbayes.scoring.delivery import deliver
from newsbayes.scoring.score import score
from newsbayes.scoring.waiting import waiting_articles
from newsbayes.settings import load_settings
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.predictions import prediction_files, predictions, write_predictions
from newsbayes.workspace.registry import live_version
from newsbayes.workspace.size import size_bytes
from newsbayes.workspace.store import parquet

LABELLED, A_DAY, AT_ONCE = 10_000, 1_000, 500_000
FIRST_DAY, DAYS, KEPT_DAYS = date(2024, 1, 1), 120, 30
_DELIVER = """
import sys
from newsbayes.scoring.delivery import deliver
from newsbayes.settings import load_settings
from newsbayes.workspace.folder import Workspace
store = Workspace.at(sys.argv[1])
settings = load_settings(store.root, flags={"feed": {"url": "outbox"}})
print(deliver(store, settings).model_dump_json())
"""


class Archive:
    """A workspace that was trained once, and that headlines with ids and URLs keep coming to."""

    def __init__(self, corpora: Path, folder: Path, settings: str = "") -> None:
        self.titles = pl.read_parquet(corpora / "thucnews_titles" / "train.parquet")
        self.store, self.folder = Workspace.at(folder / "workspace"), folder
        if not self.store.manifest_file.exists():
            self.store.create()
            self.store.settings_file.write_text(f"[storage]\nsettle_seconds = 0\n{settings}")
            self.titles.sample(LABELLED, seed=0).write_parquet(folder / "labelled.parquet")
            self.run("train", folder / "labelled.parquet")
        self.rows = sum(batch.rows_read for batch in self.store.manifest().batches)

    def run(self, *words: object) -> Measured:
        return newsbayes(self.store.root, *words)

    def arrive(self, count: int) -> None:
        """Each new headline is the first half of one in the corpus and the second of another."""
        one, other = (
            self.titles["text"].sample(count, with_replacement=True, seed=2 * self.rows + n)
            for n in (0, 1)
        )
        numbers = pl.int_range(self.rows, self.rows + count, eager=True)
        pl.select(
            id=numbers,
            title=one.str.head(10) + other.str.slice(10),
            url="https://example.com/" + numbers.cast(pl.String),
        ).write_ndjson(self.store.inbox / f"{self.rows}.jsonl")
        self.rows += count

    def grow(self, rows: int) -> None:
        """The first rows are scored. Later ones borrow their predictions, which saves the time."""
        while self.rows < rows:
            self.arrive(min(AT_ONCE, rows - self.rows))
            if prediction_files(self.store):
                self.fill_in()
        self.run("score")

    def fill_in(self) -> None:
        store, before = self.store, self.store.manifest().articles
        made = predictions(store).head(20_000).drop("article_id", "title", "url").collect()
        ingest(store, [], load_settings(store.root), ReadOptions())
        for day, shard in enumerate(store.manifest().articles):
            if shard not in before:
                own = parquet.read(
                    store.part("articles", shard.name), ["article_id", "title", "url"]
                )
                lent = made.sample(own.height, with_replacement=True, seed=day)
                # No two are equally sure, as in a real archive.
                lent = lent.with_columns(pl.col("confidence") + np.random.rand(own.height) / 1e6)
                write_predictions(store, date.today() - timedelta(day % 365), own.hstack(lent))

    def deliver(self) -> Measured:
        return measure([sys.executable, "-c", _DELIVER, self.store.root])

    def days(self) -> dict[str, list[Measured]]:
        """Each command, after a day's rows. The feed and a delivery take turns at coming first."""
        output, found = self.folder / "feed.parquet", defaultdict(list)
        found["A full `feed`"].append(full := self.run("feed", "-o", output))
        cursor = full.output["cursor"]
        self.deliver()
        for day in range(2 * repeats()):
            self.arrive(A_DAY)
            found["`score`"].append(self.run("score"))
            if day % 2:
                found["A delivery"].append(sent := self.deliver())
            changes = self.run("feed", "-o", output, "--since", cursor)
            cursor = changes.output["cursor"]
            if not day % 2:
                found["`feed --since`"].append(changes)
                sent = self.deliver()
                found["`status`"].append(self.run("status"))
                found["`explain`"].append(self.run("explain", self.rows // 2))
                found["`review`"].append(self.run("review"))
            if {changes.output["rows"], sent.output["rows"]} != {A_DAY}:
                raise RuntimeError(f"The feed had {changes.output} and {sent.output}.")
        return found


@benchmark(needs="thucnews_titles")
def daily(corpora: Path) -> str:
    sizes = 30_000, int(os.environ.get("DAILY_ROWS", "3000000"))
    with scratch() as folder:
        archive, runs = Archive(corpora, folder), []
        for rows in sizes:
            archive.grow(rows)
            runs.append(archive.days())
    return compared(sizes, runs)


def compared(sizes: tuple[int, int], runs: list[dict[str, list[Measured]]]) -> str:
    lines = []
    for name in [*list(runs[0])[1:], next(iter(runs[0]))]:
        line = [name]
        for figure, form in (("cpu_seconds", "{:.2f}"), ("peak_mb", "{:.0f}")):
            small, large = (
                statistics.median(getattr(done, figure) for done in run[name]) for run in runs
            )
            line += [form.format(small), form.format(large), f"{large / small:.2f}"]
        lines.append(line)
    header = [f"{unit} at {rows:,}" for unit in ("CPU s", "MB") for rows in sizes]
    return table(["", *header[:2], "Ratio", *header[2:], "Ratio"], lines)


@benchmark(needs="thucnews_titles")
def wide(corpora: Path) -> str:
    """The usual file and the wide one have the same headlines, and one more key a row."""
    lines = []
    with scratch() as folder:
        (archive := Archive(corpora, folder)).grow(30_000)
        for name, key in (("The same in all", "key"), ("One of its own", "key{}")):
            root, output = shutil.copytree(archive.store.root, folder / name), folder / "feed.jsonl"
            rows = (
                f'{{"title": "第{n}条新闻的标题", "{key.format(n)}": 1}}\n' for n in range(A_DAY)
            )
            (root / "inbox" / "more.jsonl").write_text("".join(rows), "utf-8")
            newsbayes(root, "score")
            runs = [newsbayes(root, "feed", "-o", output) for _ in range(repeats())]
            peak = statistics.median(run.peak_mb for run in runs)
            size = output.stat().st_size / 1e6
            lines.append([name, f"{runs[0].output['rows']:,}", f"{peak:.0f}", f"{size:.1f}"])
    return table(["The key of each of 1,000 new rows", "Rows", "Peak MB", "Output MB"], lines)


@benchmark(needs="thucnews_titles")
def retention(corpora: Path) -> str:
    """The days' steps run in this process, since 120 commands would be slow."""
    lines = []
    with scratch() as folder:
        chosen = f'[feed]\nurl = "sqlite:///{folder}/consumer.db"\n'
        archive = Archive(corpora, folder, f"{chosen}[retention]\narticle_days = {KEPT_DAYS}\n")
        store, settings = archive.store, load_settings(archive.store.root)
        for day in range(1, DAYS + 1):
            archive.arrive(A_DAY)
            if ingest(store, [], settings, ReadOptions()).rows_read != A_DAY:
                raise RuntimeError(f"Day {day} read a file again.")
            for item in waiting_articles(store, ClassList()):
                score(item, store, live_version(store), FIRST_DAY + timedelta(day))
            prune(store, settings, deliver(store, settings))
            if not day % 15:
                archive.run("train")
                articles = sum(shard.articles for shard in store.manifest().articles)
                with closing(sqlite3.connect(folder / "consumer.db")) as consumer:
                    query = "SELECT count(final_label) FROM newsbayes_feed"
                    [held] = consumer.execute(query).fetchone()
                size = size_bytes(store)
                kept = (path for top in (store.models, store.reports) for path in top.rglob("*"))
                data = size - sum(path.stat().st_size for path in kept if path.is_file())
                counts = (f"{count:,}" for count in (archive.rows, held, articles))
                lines.append([day, *counts, f"{data / 1e6:.1f}", f"{size / 1e6:.1f}"])
    header = ["Day", "Rows so far", "In the consumer's table", "Stored articles"]
    return table([*header, "MB without models and reports", "MB in all"], lines)
