"""The crawled rows: which article each points to, and the columns that it came with."""

from collections.abc import Collection, Iterator

import polars as pl

from newsbayes.workspace.cache import lookup
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store import parquet, tables
from newsbayes.workspace.store.columns import ROWS
from newsbayes.workspace.store.manifest import Manifest
from newsbayes.workspace.store.packing import unpacked_cells

_LOT_BYTES = 5_000_000  # of the files, which is about 100,000 headlines' rows


def rows(workspace: Workspace, manifest: Manifest, **wanted: pl.Series) -> pl.LazyFrame:
    """Every row, or the wanted ones, as last delivered and ordered by the batch that did so.

    Beside the stored columns it has that batch's `source`, `file_id` and `ingested_at`.
    """
    batches = tables.ledger(workspace, manifest).select(
        "sequence", "source", "file_id", "ingested_at"
    )
    ids = {"row_id": row_ids(workspace, manifest, **wanted)} if wanted else {}
    files, has_id = lookup.matching(workspace, workspace.parts(manifest, "rows"), ids, key="row_id")
    found = parquet.scan(files, ROWS).filter(has_id)
    _files, is_wanted = lookup.matching(workspace, [], wanted)
    found = found.filter(pl.col("row_id").is_last_distinct()).filter(is_wanted)
    if any(batch.replaced for batch in manifest.batches):
        standing = [batch.sequence for batch in manifest.batches if not batch.replaced]
        held = held_by(workspace, manifest, standing, **ids)
        found = found.join(held, on="row_id", how="semi", maintain_order="left")
    return found.join(batches, on="sequence", maintain_order="left")


def row_ids(workspace: Workspace, manifest: Manifest, **wanted: pl.Series) -> pl.Series:
    """Those of the rows that have a wanted value, or once had."""
    if list(wanted) == ["row_id"]:
        return wanted["row_id"]
    found = tables.stored(workspace, manifest, "rows", **wanted).select("row_id")
    return found.collect(engine="streaming").to_series()


def held_by(
    workspace: Workspace, manifest: Manifest, sequences: Collection[int], **wanted: pl.Series
) -> pl.LazyFrame:
    """The `row_id` and `sequence` of every row of these batches, whichever brought it first."""
    numbers = pl.Series(list(sequences), dtype=pl.Int64)
    wanted = wanted or {"sequence": numbers}
    parts = (tables.stored(workspace, manifest, table, **wanted) for table in ("rows", "repeats"))
    held = pl.concat(part.select("row_id", "sequence") for part in parts)
    return held.filter(pl.col("sequence").is_in(numbers.implode()))


def row_lots(
    workspace: Workspace, manifest: Manifest, wanted: lookup.Hashes | None = None
) -> Iterator[pl.Series]:
    """The ids of all rows or of the wanted ones, in the order of `rows` and in lots that fit."""
    files, lot, size = workspace.parts(manifest, "rows"), list[pl.Series](), 0.0
    if wanted is not None:
        files = lookup.holding(workspace, files, "row_id", wanted, last=True)
    for number, file in enumerate(files, 1):
        every = ids = parquet.read(file, ["row_id"]).to_series()
        if wanted is not None:
            ids = ids.filter(lookup.is_among(ids, wanted))
        for later in lookup.holding(workspace, files[number:], "row_id", lookup.hashed(ids)):
            ids = ids.filter(~lookup.is_among(ids, lookup.hashes(workspace, later, "row_id")))
        lot.append(ids)
        size += file.stat().st_size * len(ids) / len(every)
        if size >= _LOT_BYTES or number == len(files):
            yield pl.concat(lot)
            lot, size = [], 0


def own_columns(
    workspace: Workspace, manifest: Manifest, found: pl.DataFrame, *, named: bool = False
) -> list[dict[str, object]]:
    """The columns that these rows came with, with the text put back from their articles.

    If `named`, they get a `title` and a `url` where they have none of those names.
    """
    articles = tables.articles(workspace, manifest, article_id=found["article_id"])
    packed = found.select("article_id", "url", "cells", "title_cell", "body_cell").join(
        articles.select("article_id", "title", "body").collect(engine="streaming"),
        on="article_id",
        how="left",
        maintain_order="left",
    )
    cells = [unpacked_cells(*row) for row in packed.drop("article_id", "url").iter_rows()]
    if named:
        for row, title, url in zip(cells, packed["title"], packed["url"], strict=True):
            row.setdefault("title", title or None)
            row.setdefault("url", url)
    return cells
