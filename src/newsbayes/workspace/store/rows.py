"""The crawled rows: which article each points to, and the columns that it came with."""

from collections.abc import Collection

import polars as pl

from newsbayes.workspace.cache.lookup import matching
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store import tables
from newsbayes.workspace.store.manifest import Manifest
from newsbayes.workspace.store.packing import unpacked_cells


def rows(workspace: Workspace, manifest: Manifest, **wanted: pl.Series) -> pl.LazyFrame:
    """Every row, or the wanted ones, as last delivered and ordered by the batch that did so.

    Beside the stored columns it has that batch's `source`, `file_id` and `ingested_at`.
    """
    batches = tables.ledger(workspace, manifest).select(
        "sequence", "source", "file_id", "ingested_at"
    )
    ids = {"row_id": row_ids(workspace, manifest, **wanted)} if wanted else {}
    found = tables.stored(workspace, manifest, "rows", **ids)
    _files, is_wanted = matching(workspace, [], wanted)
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


def own_columns(
    workspace: Workspace, manifest: Manifest, found: pl.DataFrame
) -> list[dict[str, object]]:
    """The columns that these rows came with, with the text put back from their articles."""
    articles = (
        tables.articles(workspace, manifest, article_id=found["article_id"])
        .select("article_id", "title", "body")
        .collect(engine="streaming")
    )
    packed = found.select("article_id", "cells", "title_cell", "body_cell").join(
        articles, on="article_id", how="left", maintain_order="left"
    )
    return [unpacked_cells(*row) for row in packed.drop("article_id").iter_rows()]
