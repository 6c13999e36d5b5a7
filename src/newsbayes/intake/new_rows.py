"""Which stored row each incoming row is, if any. A row is known by what it holds."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import polars as pl

from newsbayes.intake.new_labels import NewLabels, classes_of
from newsbayes.intake.readings import Reading
from newsbayes.workspace import tables
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.manifest import Manifest
from newsbayes.workspace.rows import held_by

DIGEST = pl.struct("article_id", "source_id", "url", "published_at", "label", "cells").hash()
"""Of all that a row says. It is never stored, so it may change between versions of Polars."""

_PLACED = pl.Schema(
    {"index": pl.Int64, "row_id": pl.String, "is_changed": pl.Boolean, "is_new": pl.Boolean}
)


def stored_rows(workspace: Workspace, manifest: Manifest, is_wanted: pl.Expr) -> pl.DataFrame:
    """Every record of the rows that have a wanted one, oldest first, with its batch's `source`."""
    sources = pl.LazyFrame(
        [(batch.sequence, batch.source) for batch in manifest.batches],
        {"sequence": pl.Int64, "source": pl.String},
        orient="row",
    )
    records = tables.stored(workspace, manifest, "rows")
    records = records.join(sources, on="sequence", maintain_order="left")
    ids = records.filter(is_wanted).select("row_id").collect(engine="streaming").to_series()
    columns = ("row_id", "key", "article_id", "source", "source_id", "sequence", "labels")
    found = records.filter(pl.col("row_id").is_in(ids.implode())).select(*columns, digest=DIGEST)
    table = (found if len(ids) else found.clear()).collect(engine="streaming")
    return table.with_columns(classes_of(table["labels"])).drop("labels")


def keyed_rows(
    workspace: Workspace, manifest: Manifest, said: pl.DataFrame, databases: Collection[str]
) -> pl.DataFrame:
    """The `row_id` of each of a database's rows, whether it `is_changed`, and if it `relabels`.

    Its source and id say which row it is. Where they are new, it takes over a row with the same
    id and text, unless that belongs to another of the `databases` that are still read.
    """
    is_own = pl.col("source").is_in(said["source"].unique().implode())
    is_own &= pl.col("source_id").is_in(said["source_id"].implode())
    stored = stored_rows(workspace, manifest, is_own | pl.col("key").is_in(said["key"].implode()))
    latest = stored.unique("row_id", keep="last")
    by_id = stored.unique(["source", "source_id"], keep="last")
    left = latest.filter(~pl.col("source").is_in(list(databases))).unique("key", keep="first")
    said = said.join(
        by_id.select("source", "source_id", own="row_id"), ["source", "source_id"], "left"
    ).join(left.select("key", left="row_id"), on="key", how="left")
    said = said.with_columns(row_id=pl.coalesce("own", "left", "row_id")).sort("index")
    columns = ("row_id", "source", "digest", "article_id", "classes")
    both = pl.concat([latest.select(columns), said.select("index", *columns)], how="diagonal")

    def differs(*names: str) -> pl.Expr:
        return pl.any_horizontal(
            pl.col(n).ne_missing(pl.col(n).shift().over("row_id")) for n in names
        )

    has_label = pl.col("classes").is_not_null()
    return both.select(
        "index",
        "row_id",
        is_changed=differs("digest", "source"),
        relabels=differs("classes") | (differs("article_id") & has_label),
    ).drop_nulls("index")


def file_rows(
    workspace: Workspace,
    manifest: Manifest,
    said: pl.DataFrame,
    readings: Sequence[Reading],
    labels: NewLabels,
    databases: Collection[str],
) -> pl.DataFrame:
    """The `row_id` of each row without a key, and whether it `is_changed` or `is_new`."""
    stored = stored_rows(workspace, manifest, pl.col("key").is_in(said["key"].implode()))
    is_alone = pl.col("key").is_unique() & ~pl.col("key").is_in(stored["key"].implode())
    placed = [said.filter(is_alone).select("index", row_id="key", is_changed=True, is_new=True)]
    if (others := said.filter(~is_alone)).height:
        previous = {n for reading in readings for n in reading.previous}
        held = held_by(workspace, manifest, previous).join(stored.lazy(), "row_id", how="semi")
        holders = held.group_by("row_id").agg(holders="sequence").collect()
        stored = stored.with_columns(
            owner=pl.when(pl.col("source").is_in(list(databases))).then("source"),
        ).join(holders, on="row_id", how="left", maintain_order="left")
        both = pl.concat([stored, others.drop("row_id")], how="diagonal")
        matcher = _Matcher(
            {r.number: set(() if r.number in labels.rotated else r.previous) for r in readings},
            labels.correcting,
        )
        records = map(
            _Record._make, both.sort("key", maintain_order=True).select(_Record._fields).iter_rows()
        )
        found = (
            row
            for key, alike in groupby(records, lambda r: r.key)
            for row in matcher.match(key, alike)
        )
        placed.append(pl.DataFrame(found, _PLACED, orient="row"))
    return pl.concat(placed)


class _Record(NamedTuple):
    """A stored record, which has a `row_id`, or an incoming row."""

    key: str
    digest: int
    classes: int | None
    source: str
    row_id: str | None
    owner: str | None
    holders: list[int] | None
    index: int  # type: ignore[assignment]
    reading: int | None
    how: str
    is_named: bool


@dataclass
class _Row:
    row_id: str
    latest: _Record
    digests: set[int]
    """Of every form in which it has come."""


@dataclass(frozen=True)
class _Matcher:
    previous: dict[int, set[int]]
    correcting: set[int]

    def match(self, key: str, records: Iterator[_Record]) -> Iterator[tuple[int, str, bool, bool]]:
        """Places the incoming rows that share a key. The stored records come first.

        Equal lines of one file are as many rows. So each row is taken once in a reading, and
        appended lines take none that their file holds already.
        """
        rows: dict[str, _Row] = {}
        for reading, group in groupby(records, lambda record: record.reading):
            if reading is None:
                for record in group:
                    name = str(record.row_id)
                    digests = rows[name].digests if name in rows else set()
                    rows[name] = _Row(name, record, digests | {record.digest})
                continue
            incoming, previous = list(group), self.previous[reading]
            own = {
                name
                for name, row in rows.items()
                if previous.intersection(row.latest.holders or ())
            }
            is_appended = incoming[0].how == "appended"
            free = [row for name, row in rows.items() if not (is_appended and name in own)]
            free.sort(key=lambda row: row.row_id not in own)
            for record, row in self._pairs(incoming, free, own, reading in self.correcting):
                if row is None:
                    number = len(rows)
                    while (name := f"{key}-{number}" if number else key) in rows:
                        number += 1
                    rows[name] = _Row(name, record, {record.digest})
                    yield record.index, name, True, True
                    continue
                is_new = record.digest not in row.digests
                goes_back = reading in self.correcting and record.digest != row.latest.digest
                goes_back &= row.latest.owner in (None, record.source)
                if is_new or goes_back:
                    row.latest = record._replace(holders=row.latest.holders)
                    row.digests.add(record.digest)
                yield record.index, row.row_id, is_new or goes_back, False

    @staticmethod
    def _pairs(
        incoming: list[_Record], free: list[_Row], own: set[str], corrects: bool
    ) -> Iterator[tuple[_Record, _Row | None]]:
        """Each incoming row with one that has come in its form, or else with one that it changes.

        Without an id or a URL, other columns make another row, unless a label or the file changed.
        """
        by_digest: dict[int, list[_Row]] = {}
        for row in reversed(free):
            for digest in row.digests:
                by_digest.setdefault(digest, []).append(row)
        left, unmatched = {row.row_id: row for row in free}, []
        for record in incoming:
            alike = by_digest.get(record.digest, [])
            while alike and alike[-1].row_id not in left:
                alike.pop()
            if alike:
                yield record, left.pop(alike.pop().row_id)
            else:
                unmatched.append(record)
        for record in unmatched:
            changed = (
                name
                for name, row in left.items()
                if row.latest.owner in (None, record.source)
                and (
                    record.is_named
                    or corrects
                    or name in own
                    or row.latest.classes != record.classes
                )
            )
            yield record, left.pop(next(changed, ""), None)
