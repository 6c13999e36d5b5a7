"""cache/catalogue/: a line for each article with its label and prediction, and their totals.

The daily commands ask it in place of the archive. Whoever opens it first brings it up to date,
for the articles that a change concerns. Its files follow the shards, line for line.
"""

import json
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import polars as pl

from newsbayes import atomic
from newsbayes.errors import DamagedFileError
from newsbayes.fingerprint import fingerprint
from newsbayes.labels.catalogue_lines import LINES, lines_of
from newsbayes.labels.classes import ClassList
from newsbayes.labels.effective import effective_labels
from newsbayes.text.class_names import class_key
from newsbayes.workspace.cache import lookup
from newsbayes.workspace.cache.changes import CONTENTS, changed_articles, contents, indexed_files
from newsbayes.workspace.cache.token_cache import TokenCache
from newsbayes.workspace.feed import journal_files
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.predictions import history_files
from newsbayes.workspace.store import parquet
from newsbayes.workspace.store.manifest import Manifest
from newsbayes.workspace.store.stories import assign_stories

IS_WAITING = pl.col("label").is_null() & pl.col("predicted").is_null()
"""Of the articles that are still to be scored."""

_REVISED = pl.Schema({**LINES, "revision": pl.Int64()})
_KINDS = [name for name in LINES if name not in ("article_id", "story", "confidence")]
_TOTALS = pl.Schema(
    {
        **{name: LINES[name] for name in _KINDS},
        **dict.fromkeys(("articles", "revision"), pl.Int64()),
        "shard": pl.String(),
    }
)
_ABOUT = "newsbayes.catalogue"
_LOT = 100_000  # articles that are looked up at once


@dataclass(frozen=True)
class Catalogue:
    workspace: Workspace
    manifest: Manifest
    classes: ClassList
    totals: pl.DataFrame
    """How many `articles` of each kind each `shard` has, and the latest `revision` among them."""
    origin: str
    """It changes when the catalogue is made anew."""
    revision: int
    """It rises with each change. A line has the one at which it was last worked out."""
    spellings: dict[str, str]
    """By its `class_key`, how the labels spell each class, or else the latest predictions."""

    def count(self, kind: pl.Expr) -> int:
        return int(self.totals.filter(kind)["articles"].sum())

    def shards(self, kind: pl.Expr) -> list[str]:
        """Those that hold an article of this kind, in the manifest's order."""
        found = set(self.totals.filter(kind)["shard"].unique())
        return [name for name in self.manifest.names("articles") if name in found]

    def scan(self, shards: Sequence[str]) -> pl.LazyFrame:
        """These shards' lines. A damaged file is made again."""
        with suppress(DamagedFileError):
            return parquet.scan(list(map(self._file, shards)), _REVISED)
        shard, *others = shards
        if others:
            return pl.concat(self.scan([each]) for each in shards)
        table = lines_of(self.workspace, self.manifest, self.classes, self._ids(shard))
        table = table.with_columns(revision=pl.lit(self.revisions[shard], pl.Int64))
        _save(table, self._file(shard))
        return table.lazy()

    def lines(self, shard: str, kind: pl.Expr, *columns: str) -> pl.DataFrame:
        """Some columns of a shard's lines of this kind."""
        return self.scan([shard]).filter(kind).select(columns or pl.all()).collect()

    def select(self, kind: pl.Expr, *columns: str) -> Iterator[pl.DataFrame]:
        """The same of all shards, one by one."""
        return (self.lines(shard, kind, *columns) for shard in self.shards(kind))

    def ids(self, kind: pl.Expr) -> pl.Series:
        parts = (part.to_series() for part in self.select(kind, "article_id"))
        return pl.concat([pl.Series("article_id", dtype=pl.String), *parts])

    def respellings(self, names: pl.Series) -> dict[str, str]:
        """How all the labels spell these classes, which a few labels may not."""
        found = names.drop_nulls().unique()
        return {name: self.spellings.get(class_key(name), name) for name in found}

    @cached_property
    def revisions(self) -> dict[str, int]:
        """Each shard's latest, for which its file is named."""
        return dict(self.totals.group_by("shard").agg(pl.max("revision")).iter_rows())

    def _file(self, shard: str, revision: int | None = None) -> Path:
        return folder(self.workspace) / f"{shard}-{revision or self.revisions[shard]}.parquet"

    def _ids(self, shard: str) -> pl.DataFrame:
        return parquet.read(self.workspace.part("articles", shard), ["article_id", "ingested_at"])


def folder(workspace: Workspace) -> Path:
    return workspace.cache / "catalogue"


def open_catalogue(workspace: Workspace, classes: ClassList) -> Catalogue:
    """The catalogue of the store as it is now."""
    with ExitStack() as stack:
        if workspace.manifest_file.exists():
            with suppress(OSError):  # whoever asks may only read
                stack.enter_context(workspace.lock("catalogue"))
        manifest, now = contents(workspace)
        old, before = _read(workspace, manifest, classes)
        shards = manifest.names("articles")
        if not shards or (now.equals(before) and set(old.revisions) == set(shards)):
            return replace(old, totals=old.totals if shards else old.totals.clear())
        touched = changed_articles(workspace, manifest, before, now)
        new = _brought_up(old, touched)
        _write(new, now)
        return new


def with_stories(catalogue: Catalogue, cache: TokenCache | None = None) -> Catalogue:
    """The catalogue once every article has a story."""
    if shards := catalogue.shards(~pl.col("has_story")):
        assign_stories(catalogue.workspace, cache, shards)
        return open_catalogue(catalogue.workspace, catalogue.classes)
    return catalogue


def in_lots(parts: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """The tables, joined into lots that are worth a look-up and fit in memory."""
    lot: list[pl.DataFrame] = []
    for part in parts:
        lot.append(part)
        if sum(map(len, lot)) >= _LOT:
            yield pl.concat(lot)
            lot = []
    if any(map(len, lot)):
        yield pl.concat(lot)


def _brought_up(old: Catalogue, touched: lookup.Hashes | None) -> Catalogue:
    """Works out the lines of new shards and of the touched articles. None stands for all."""
    workspace, manifest = old.workspace, old.manifest
    known = set() if touched is None else set(old.revisions)
    revision = max(old.revision + 1, time.time_ns())

    def due() -> Iterator[pl.DataFrame]:
        for shard in manifest.names("articles"):
            # Its index is made now, so that no later command has to.
            held = lookup.hashes(workspace, workspace.part("articles", shard), "article_id")
            if touched is None or shard not in known:
                yield old._ids(shard).with_row_index("place").with_columns(shard=pl.lit(shard))
            elif lookup.meet(held, touched):
                ids = old.lines(shard, pl.lit(True), "article_id", "ingested_at")
                is_due = lookup.is_among(ids["article_id"], touched)
                yield ids.with_row_index("place").with_columns(shard=pl.lit(shard)).filter(is_due)

    totals = {
        shard: rows for (shard,), rows in old.totals.partition_by("shard", as_dict=True).items()
    }
    for lot in in_lots(due()):
        made = lines_of(workspace, manifest, old.classes, lot.select("article_id", "ingested_at"))
        made = made.with_columns(lot["place"], lot["shard"], revision=pl.lit(revision, pl.Int64))
        for (shard,), lines in made.partition_by("shard", as_dict=True, include_key=False).items():
            if shard in known:
                earlier = old.lines(shard, pl.lit(True)).with_row_index("place")
                rest = earlier.join(lines, on="place", how="anti")
                lines = pl.concat([rest.select(lines.columns), lines]).sort("place")
            _save(lines.drop("place"), old._file(shard, revision))
            counted = lines.group_by(_KINDS).agg(pl.max("revision"), articles=pl.len())
            totals[shard] = counted.with_columns(shard=pl.lit(shard)).cast(_TOTALS)
    table = pl.concat(totals[name].select(_TOTALS.names()) for name in manifest.names("articles"))
    names = table["label"].drop_nulls().unique()
    if len(set(map(class_key, names))) < len(names):  # lots disagree, so all the labels must vote
        names = effective_labels(workspace, manifest, old.classes)["label"].unique()
    predicted = table.sort("date", "predicted", descending=True)["predicted"].drop_nulls()
    today = old.classes.today(predicted.unique(maintain_order=True), names).values()
    spellings = {class_key(name): name for name in (*filter(None, today), *names)}
    return replace(old, totals=table, revision=revision, spellings=spellings)


def _read(
    workspace: Workspace, manifest: Manifest, classes: ClassList
) -> tuple[Catalogue, pl.DataFrame]:
    """The catalogue as it was left and the store's contents then, or else an empty one."""
    with suppress(DamagedFileError, OSError):
        about = json.loads(parquet.read_metadata(file := _totals_file(workspace, classes))[_ABOUT])
        before = parquet.read(file.with_stem(f"contents-{about['revision']}"))
        return Catalogue(workspace, manifest, classes, parquet.read(file), **about), before
    empty = Catalogue(workspace, manifest, classes, _TOTALS.to_frame(), os.urandom(8).hex(), 0, {})
    return empty, CONTENTS.to_frame()


def _write(new: Catalogue, now: pl.DataFrame) -> None:
    """The totals go last, since they name the other files. Then what is outdated is cleared."""
    workspace, file = new.workspace, _totals_file(new.workspace, new.classes)
    about = {name: getattr(new, name) for name in ("origin", "revision", "spellings")}
    listed = file.with_stem(f"contents-{new.revision}")
    with suppress(OSError):
        parquet.write(now, listed)
        parquet.write(new.totals, file, {_ABOUT: json.dumps(about)})
        kept = {file, listed, *map(new._file, new.revisions)}
        for path in set(folder(workspace).glob("*")) - kept:
            atomic.remove(path)
        others = (*history_files(workspace), *journal_files(workspace))
        with suppress(DamagedFileError):  # whoever needs that file will say so
            lookup.drop_other_indexes(workspace, [*indexed_files(workspace, new.manifest), *others])


def _totals_file(workspace: Workspace, classes: ClassList) -> Path:
    """Other classes make another catalogue."""
    name = fingerprint(repr(classes), repr(LINES), lookup.layout())
    return folder(workspace) / f"totals-{name}.parquet"


def _save(lines: pl.DataFrame, file: Path) -> None:
    with suppress(OSError):
        parquet.write(lines, file)
