"""What the daily commands cost as the archive grows, and how retention keeps it from growing."""

import os
import shutil
import sqlite3
import statistics
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from harness import Measured, benchmark, measure, newsbayes, repeats, scratch, table

from newsbayes.formats.records.options import ReadOptions
from newsbayes.intake.ingest import ingest
from newsbayes.labels.catalogue import open_catalogue
from newsbayes.labels.classes import ClassList
from newsbayes.operations.pruning.prune import prune
from newsbayes.scoring.delivery import deliver
from newsbayes.scoring.feed import advance
from newsbayes.scoring.score import score
from newsbayes.scoring.waiting import waiting_articles
from newsbayes.settings import load_settings
from newsbayes.workspace.feed import save_delivered_cursor
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.predictions import predictions, write_predictions
from newsbayes.workspace.registry import live_version
from newsbayes.workspace.size import size_bytes
from newsbayes.workspace.store import parquet
from newsbayes.workspace.store.stories import story_files

LABELLED, A_DAY, SCORED, AT_ONCE = 10_000, 1_000, 300_000, 500_000
FIRST_DAY, DAYS, KEPT_DAYS, REPLAYED = date(2024, 1, 1), 120, 30, 500
_FEEDS = "`feed --since`", "A delivery"
_OUTBOX = {"feed": {"url": "outbox"}}
_DELIVER = f"""
import sys
from newsbayes.scoring.delivery import deliver
from newsbayes.settings import load_settings
from newsbayes.workspace.folder import Workspace
store = Workspace.at(sys.argv[1])
settings = load_settings(store.root, flags={_OUTBOX})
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

    def arrive(self, count: int, *, all_new: bool = False) -> None:
        """Each headline is the first half of one in the corpus and the second of another.

        By chance some repeat a stored one, unless their numbers make them `all_new`.
        """
        one, other = (
            self.titles["text"].sample(count, with_replacement=True, seed=2 * self.rows + n)
            for n in (0, 1)
        )
        numbers = pl.int_range(self.rows, self.rows + count, eager=True)
        between = numbers.cast(pl.String) if all_new else ""
        pl.select(
            id=numbers,
            title=one.str.head(10) + between + other.str.slice(10),
            url="https://example.com/" + numbers.cast(pl.String),
        ).write_ndjson(self.store.inbox / f"{self.rows}.jsonl")
        self.rows += count

    def grow(self, rows: int) -> None:
        while self.rows < min(rows, SCORED):
            self.arrive(min(rows, SCORED) - self.rows)
            self.run("score")
        if self.rows < rows:
            before = len(self.store.manifest().articles)
            while self.rows < rows:
                self.arrive(min(AT_ONCE, rows - self.rows))
                ingest(self.store, [], load_settings(self.store.root), ReadOptions())
            shards = self.store.parts(self.store.manifest(), "articles")[before:]
            self.lend_predictions(shards)
            self.lend_marks(shards)
            self.run("score")

    def lend_predictions(self, shards: list[Path]) -> None:
        """Those of scored articles, since scoring millions would take most of the time."""
        made = predictions(self.store).head(20_000).drop("article_id", "title", "url").collect()
        for day, shard in enumerate(shards):
            own = parquet.read(shard, ["article_id", "title", "url"])
            lent = made.sample(own.height, with_replacement=True, seed=day)
            # No two are equally sure, as in a real archive.
            lent = lent.with_columns(pl.col("confidence") + np.random.rand(own.height) / 1e6)
            write_predictions(self.store, date.today() - timedelta(day % 365), own.hstack(lent))

    def lend_marks(self, shards: list[Path]) -> None:
        """Each article is a story of its own, with the marks of a scored one."""
        files = story_files(self.store)
        marks = parquet.scan(files, pl.Schema()).drop("article_id", "story_id").collect()
        ids = parquet.scan(shards, pl.Schema()).select("article_id").collect()
        for number, own in enumerate(ids.iter_slices(50_000), len(files)):
            own = own.with_columns(story_id=pl.col("article_id").str.head(16))
            lent = own.hstack(marks.sample(own.height, seed=number))
            parquet.write(lent, self.store.stories / f"{number:08}.parquet")

    def deliver(self) -> Measured:
        return measure([sys.executable, "-c", _DELIVER, self.store.root])

    def days(self, *, all_new: bool) -> Iterator[tuple[str, Measured]]:
        """Each command, after a day's rows. The feed and a delivery take turns at coming first."""
        output = self.folder / "feed.parquet"
        cursor = advance(open_catalogue(self.store, ClassList()))  # where both consumers start
        outbox = load_settings(self.store.root, flags=_OUTBOX).feed.address(self.store.root)
        save_delivered_cursor(self.store, outbox.shown, cursor)
        for day in range(2 * repeats()):
            self.arrive(A_DAY, all_new=all_new)
            yield "`score`", self.run("score")
            if day % 2:
                yield "A delivery", (sent := self.deliver())
            changes = self.run("feed", "-o", output, "--since", cursor)
            cursor = changes.output["cursor"]
            if not day % 2:
                yield "`feed --since`", changes
                sent = self.deliver()
                yield "`status`", self.run("status")
                yield "`explain`", self.run("explain", self.rows // 2)
                yield "`review`", self.run("review")
            if {changes.output["rows"], sent.output["rows"]} != {A_DAY}:
                raise RuntimeError(f"The feed had {changes.output} and {sent.output}.")

    def commands(self) -> Iterator[tuple[str, Measured]]:
        yield from self.days(all_new=True)
        for name, done in self.days(all_new=False):
            if name in _FEEDS:
                yield f"{name}, with repeats", done
        yield "A full `feed`", self.run("feed", "-o", self.folder / "feed.parquet")


@benchmark(needs="thucnews_titles")
def daily(corpora: Path) -> str:
    sizes = 30_000, int(os.environ.get("DAILY_ROWS", "3000000"))
    with scratch() as folder:
        (small := Archive(corpora, folder / "small")).grow(sizes[0])
        large = Archive(corpora, shutil.copytree(small.folder, folder / "large"))
        large.grow(sizes[1])
        runs = [defaultdict(list), defaultdict(list)]
        # In turns, since a shared machine's speed drifts from minute to minute.
        for pair in zip(small.commands(), large.commands(), strict=True):
            for found, (name, done) in zip(runs, pair, strict=True):
                found[name].append(done)
            print(name, *(f"{done.cpu_seconds:.2f}" for _, done in pair), file=sys.stderr)
    return compared(sizes, runs)


def compared(sizes: tuple[int, int], runs: list[dict[str, list[Measured]]]) -> str:
    lines = []
    for name in runs[0]:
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
            archive.arrive(REPLAYED)
            if ingest(store, [], settings, ReadOptions()).rows_read != REPLAYED:
                raise RuntimeError(f"Day {day} read a file again.")
            for item in waiting_articles(store, ClassList()):
                score(item, store, live_version(store), FIRST_DAY + timedelta(day))
            prune(store, settings, deliver(store, settings))
            if not day % 30:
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
