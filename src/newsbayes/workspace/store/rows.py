"""The crawled rows: which article each points to, and the columns that it came with."""

from collections.abc import Collection

import polars as pl

from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store import tables
from newsbayes.workspace.store.manifest import Manifest
from newsbayes.workspace.store.packing import unpacked_cells


def rows(workspace: Workspace, manifest: Manifest) -> pl.LazyFrame:
    """Every row as it was last delivered, ordered by the batch that last changed it.

    Beside the stored columns it has that batch's `source`, `file_id` and `ingested_at`.
    """
    batches = tables.ledger(workspace, manifest).select(
        "sequence", "source", "file_id", "ingested_at"
    )
    found = tables.stored(workspace, manifest, "rows").filter(pl.col("row_id").is_last_distinct())
    if any(batch.replaced for batch in manifest.batches):
        standing = [batch.sequence for batch in manifest.batches if not batch.replaced]
        held = held_by(workspace, manifest, standing)
        found = found.join(held, on="row_id", how="semi", maintain_order="left")
    return found.join(batches, on="sequence", maintain_order="left")


def held_by(workspace: Workspace, manifest: Manifest, sequences: Collection[int]) -> pl.LazyFrame:
    """The `row_id` and `sequence` of every row of these batches, whichever brought it first."""
    parts = (tables.stored(workspace, manifest, table) for table in ("rows", "repeats"))
    held = pl.concat(part.select("row_id", "sequence") for part in parts)
    return held.filter(
        pl.col("sequence").is_in(pl.Series(list(sequences), dtype=pl.Int64).implode())
    )


def own_columns(
    workspace: Workspace, manifest: Manifest, found: pl.DataFrame
) -> list[dict[str, object]]:
    """The columns that these rows came with, with the text put back from their articles."""
    articles = (
        tables.articles(workspace, manifest)
        .select("article_id", "title", "body")
        .filter(pl.col("article_id").is_in(found["article_id"].implode()))
        .collect(engine="streaming")
    )
    packed = found.select("article_id", "cells", "title_cell", "body_cell").join(
        articles, on="article_id", how="left", maintain_order="left"
    )
    return [unpacked_cells(*row) for row in packed.drop("article_id").iter_rows()]
