"""The columns of the stored tables."""

import polars as pl

from newsbayes.workspace.store.manifest import Table

_INSTANT = pl.Datetime("us", "UTC")

ARTICLES = pl.Schema(
    {
        "article_id": pl.String(),
        "title": pl.String(),
        "body": pl.String(),
        "source_id": pl.String(),
        "url": pl.String(),
        "published_at": pl.Datetime("us"),
        "ingested_at": _INSTANT,
    }
)
ROWS = pl.Schema(
    {
        "row_id": pl.String(),
        "article_id": pl.String(),
        "sequence": pl.Int64(),
        "member": pl.String(),
        "position": pl.Int64(),
        "source_id": pl.String(),
        "url": pl.String(),
        "published_at": pl.Datetime("us"),
        "label": pl.String(),
        "cells": pl.String(),  # the row's own columns, as a JSON object
        "title_cell": pl.String(),  # the column whose text `cells` leaves to articles/
        "body_cell": pl.String(),
        "labels": pl.List(pl.String),  # all of them; `label` is the first
        "key": pl.String(),  # what it holds: its id, URL or date, and its text
    }
)
REPEATS = pl.Schema({"row_id": pl.String(), "sequence": pl.Int64()})
"""The stored rows that a later batch held too."""
LABELS = pl.Schema(
    {
        "article_id": pl.String(),
        "label": pl.String(),  # null where a changed file holds the article, now without a label
        "file": pl.String(),
        "member": pl.String(),
        "position": pl.Int64(),
        "kind": pl.String(),  # "source" or "review"
        "recorded_at": _INSTANT,
        "file_id": pl.String(),
        "sequence": pl.Int64(),
        "row_id": pl.String(),  # only from a database, where a row's next label replaces this one
        "labels": pl.List(pl.String),
        "editor": pl.String(),
        "key": pl.String(),  # its row's, or the article's id in a review
        "replaces": pl.Boolean(),  # whether it takes back what earlier batches said of its row
        "is_repeat": pl.Boolean(),  # whether it only repeats an earlier batch's, and is no event
        "is_outvoted": pl.Boolean(),  # whether it had lost by the rule of format 2
    }
)
LEDGER = pl.Schema(
    {
        "sequence": pl.Int64(),
        **dict.fromkeys(("file_id", "file", "source"), pl.String()),
        "ingested_at": _INSTANT,
        **dict.fromkeys(("reader_version", "rows_read", "added", "updated"), pl.Int64()),
        **dict.fromkeys(("duplicates", "rejected", "labelled"), pl.Int64()),
        **dict.fromkeys(("withdrawn", "authoritative", "replaced"), pl.Boolean()),
    }
)
REJECTED = pl.Schema(
    {
        "file": pl.String(),
        "member": pl.String(),
        "position": pl.Int64(),
        "reason": pl.String(),
        "excerpt": pl.String(),
        "rejected_at": _INSTANT,
        "sequence": pl.Int64(),
    }
)
ERASED = pl.Schema({"hash": pl.String(), "erased_at": _INSTANT})  # of a text or a URL
PRUNED = pl.Schema({"form": pl.UInt64()})  # see `ROW_FORM`

FILING = pl.Schema(
    {
        "parent": pl.String(),
        "parent_confidence": pl.Float64(),
        "parent_needs_review": pl.Boolean(),
        "classes": pl.List(pl.String),
        "class_confidences": pl.List(pl.Float64),
    }
)
"""What a prediction says besides its main class."""
PREDICTIONS = pl.Schema(
    {
        "article_id": pl.String(),
        "predicted": pl.String(),
        "confidence": pl.Float64(),
        "needs_review": pl.Boolean(),
        "model_version": pl.String(),
        "runner_up": pl.String(),
        "runner_up_confidence": pl.Float64(),
        "title": pl.String(),
        "url": pl.String(),
        "keywords": pl.List(pl.String),
        **FILING,
    }
)

SCHEMAS: dict[Table, pl.Schema] = {
    "articles": ARTICLES,
    "rows": ROWS,
    "labels": LABELS,
    "repeats": REPEATS,
    "rejected": REJECTED,
    "erased": ERASED,
    "pruned": PRUNED,
}


def conformed(rows: pl.DataFrame, table: Table) -> pl.DataFrame:
    """The rows with this table's columns. One that they lack is null."""
    schema = SCHEMAS[table]
    return rows.match_to_schema(schema, missing_columns="insert", extra_columns="ignore")


def with_all_columns(table: pl.DataFrame) -> pl.DataFrame:
    """The columns of `PREDICTIONS`, with nulls for those that an earlier release did not write."""
    return pl.concat([PREDICTIONS.to_frame(), table], how="diagonal_relaxed").select(
        PREDICTIONS.names()
    )
