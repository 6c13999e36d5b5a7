"""Stored predictions: predictions/date=YYYY-MM-DD/*.parquet. An article is in one file only."""

from datetime import date
from pathlib import Path

import polars as pl

from newsbayes.fingerprint import fingerprint
from newsbayes.store import tables
from newsbayes.store.workspace import Workspace

PREDICTIONS = pl.Schema(
    {
        "article_id": pl.String,
        "predicted": pl.String,
        "confidence": pl.Float64,
        "needs_review": pl.Boolean,
        "model_version": pl.String,
        "runner_up": pl.String,
        "runner_up_confidence": pl.Float64,
        "title": pl.String,
        "url": pl.String,
    }
)


def day_folder(workspace: Workspace, day: date) -> Path:
    return workspace.predictions / f"date={day.isoformat()}"


def write_predictions(workspace: Workspace, day: date, table: pl.DataFrame) -> None:
    name = fingerprint(table["article_id"].str.join().item())
    tables.write(table.select(PREDICTIONS.names()), day_folder(workspace, day) / f"{name}.parquet")


def prediction_files(workspace: Workspace) -> list[Path]:
    """Oldest day first."""
    return sorted(workspace.predictions.glob("date=*/" + "[0-9a-f]" * 16 + ".parquet"))


def predictions(workspace: Workspace) -> pl.LazyFrame:
    return tables.scan(prediction_files(workspace), PREDICTIONS)
