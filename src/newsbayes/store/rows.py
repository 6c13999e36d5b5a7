"""The crawled rows: which article each points to, and the columns that it came with."""

import json

import polars as pl

from newsbayes.store import tables
from newsbayes.store.workspace import Manifest, Workspace


def rows(workspace: Workspace, manifest: Manifest) -> pl.LazyFrame:
    """Every row as it was last delivered, ordered by the reading that last changed it.

    Beside the stored columns it has that reading's `source`, `file_id` and `ingested_at`.
    """
    readings = tables.ledger(workspace, manifest).filter(tables.IS_LATEST_READING)
    readings = readings.select("sequence", "source", "file_id", "ingested_at")
    return (
        tables.stored(workspace, manifest, "rows")
        .join(readings, on="sequence", maintain_order="left")
        .filter(pl.col("row_id").is_last_distinct())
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
    unpacked = []
    for _, text, title_cell, body_cell, title, body in packed.iter_rows():
        cells = json.loads(text)
        # A title alone and the same text as a body alone are one article.
        if title_cell is not None:
            cells[title_cell] = title or body
        if body_cell is not None:
            cells[body_cell] = body or title
        unpacked.append(cells)
    return unpacked
