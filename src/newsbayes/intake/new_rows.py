"""Which stored row each incoming row is, if any. A row is known by what it holds."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count, groupby
from operator import attrgetter
from typing import NamedTuple

import polars as pl

from newsbayes.intake.new_labels import NewLabels, classes_of
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store import tables
from newsbayes.workspace.store.manifest import Manifest
from newsbayes.workspace.store.rows import held_by, row_ids

DIGEST = pl.struct("article_id", "source_id", "url", "published_at", "label", "cells").hash()
"""Of all that a row says. It is never stored, so it may change between versions of Polars."""

_PLACED = pl.Schema(
    {"index": pl.Int64, "row_id": pl.String, "is_changed": pl.Boolean, "is_new": pl.Boolean}
)


def stored_rows(workspace: Workspace, manifest: Manifest, **wanted: pl.Series) -> pl.DataFrame:
    """Every record of the rows that have a wanted one, oldest first, with its batch's `source`."""
    sources = pl.LazyFrame(
        [(batch.sequence, batch.source) for batch in manifest.batches],
        {"sequence": pl.Int64, "source": pl.String},
        orient="row",
    )
    ids = row_ids(workspace, manifest, **wanted)
    records = tables.stored(workspace, manifest, "rows", row_id=ids)
    records = records.join(sources, on="sequence", maintain_order="left")
    columns = ("row_id", "key", "article_id", "source", "source_id", "member", "labels")
    table = records.select(*columns, digest=DIGEST).collect(engine="streaming")
    return table.with_columns(classes_of(table["labels"])).drop("labels")


def keyed_rows(
    workspace: Workspace, manifest: Manifest, said: pl.DataFrame, databases: Collection[str]
) -> pl.DataFrame:
    """The `row_id` of each of a database's rows, whether it `is_changed`, and if it `relabels`.

    Its source and id say which row it is. Where they are new, it takes over a row with the same
    id and text, unless that belongs to another of the `databases` that are still read.
    """
    stored = stored_rows(workspace, manifest, source_id=said["source_id"], key=said["key"])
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
    labels: NewLabels,
    databases: Collection[str],
) -> pl.DataFrame:
    """The `row_id` of each row without a key, and whether it `is_changed` or `is_new`."""
    stored = stored_rows(workspace, manifest, key=said["key"])
    is_alone = pl.col("key").is_unique() & ~pl.col("key").is_in(stored["key"].implode())
    alone = said.filter(is_alone).select("index", row_id="key", is_changed=True, is_new=True)
    previous = labels.previous["sequence"].to_list()
    held = held_by(workspace, manifest, previous, row_id=stored["row_id"])
    held = held.join(labels.previous.lazy(), "sequence")
    stored = stored.with_columns(owner=pl.when(pl.col("source").is_in(databases)).then("source"))
    stored = stored.join(
        held.group_by("row_id").agg(holders="reading").collect(),
        on="row_id",
        how="left",
        maintain_order="left",
    )
    corrects = pl.col("reading").is_in(labels.correcting.implode())
    both = pl.concat(
        [stored, said.filter(~is_alone).with_columns(corrects=corrects)], how="diagonal"
    )
    records = both.sort("key", maintain_order=True).select(_Record._fields).iter_rows()
    by_key = groupby(map(_Record._make, records), attrgetter("key"))
    placed = (row for key, alike in by_key for row in _placed(key, alike))
    return pl.concat([alone, pl.DataFrame(placed, _PLACED, orient="row")])


class _Record(NamedTuple):
    """A stored record, which has a `row_id`, or an incoming row, which has a `reading`."""

    key: str
    digest: int
    classes: int | None
    source: str
    member: str | None
    row_id: str
    owner: str | None
    """The database that alone may change it."""
    holders: list[int] | None
    """The readings whose file held it before."""
    index: int  # type: ignore[assignment]
    reading: int | None
    how: str
    corrects: bool
    is_named: bool


@dataclass
class _Row:
    row_id: str
    latest: _Record
    holders: Collection[int | None] = ()
    digests: set[int] = field(default_factory=set)
    """Of every form in which it has come."""

    def take(self, record: _Record) -> None:
        self.latest = record
        self.digests.add(record.digest)

    def may_become(self, record: _Record) -> bool:
        """Without an id or URL, other columns make another row, unless a label or file changed."""
        latest = self.latest
        if latest.owner not in (None, record.source) or latest.reading == record.reading:
            return False
        is_edited = record.corrects or record.reading in self.holders
        is_apart = latest.member and record.member and latest.member != record.member
        return record.is_named or latest.classes != record.classes or (is_edited and not is_apart)


def _placed(key: str, records: Iterable[_Record]) -> Iterator[tuple[int, str, bool, bool]]:
    """Places the incoming rows that share a key. The stored records come first.

    A member of an archive counts as a file of its own.
    """
    rows: dict[str, _Row] = {}
    names = (name for n in count() if (name := f"{key}-{n}" if n else key) not in rows)
    for (reading, _member), group in groupby(records, attrgetter("reading", "member")):
        if reading is None:
            for record in group:
                row = _Row(record.row_id, record, record.holders or ())
                rows.setdefault(row.row_id, row).take(record)
            continue
        for record, found in _pairs(list(group), rows.values()):
            row = found or _Row(next(names), record)
            goes_back = record.corrects and record.digest != row.latest.digest
            goes_back &= row.latest.owner in (None, record.source)
            if is_changed := record.digest not in row.digests or goes_back:
                rows.setdefault(row.row_id, row).take(record)
            yield record.index, row.row_id, is_changed, not found


def _pairs(lines: list[_Record], rows: Iterable[_Row]) -> Iterator[tuple[_Record, _Row | None]]:
    """Each line of a file with a row that has come in its form, or else with one that it changes.

    Equal lines are as many rows. So each row is taken once, and appended lines take none that
    their file holds already. The file's own rows go first, and those that this run changed last.
    """
    reading, member, is_appended = lines[0].reading, lines[0].member, lines[0].how == "appended"
    ranked = sorted(
        (row for row in rows if not (is_appended and reading in row.holders)),
        key=lambda r: (reading not in r.holders, r.latest.member != member, r.latest.reading or 0),
    )
    free = {row.row_id: row for row in ranked}
    by_digest: dict[int, list[_Row]] = {}
    for row in reversed(ranked):
        for digest in row.digests:
            by_digest.setdefault(digest, []).append(row)
    unmatched = []
    for line in lines:
        alike = by_digest.get(line.digest, [])
        while alike and alike[-1].row_id not in free:
            alike.pop()
        if alike:
            yield line, free.pop(alike.pop().row_id)
        else:
            unmatched.append(line)
    # Lines of one kind may change the same rows, so they share one pass over them.
    passes: dict[object, Iterator[_Row]] = {}
    for line in unmatched:
        rest = passes.setdefault((line.classes, line.is_named), iter(ranked))
        name = next((row.row_id for row in rest if row.row_id in free and row.may_become(line)), "")
        yield line, free.pop(name, None)
