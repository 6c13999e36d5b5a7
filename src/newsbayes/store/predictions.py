"""Stored predictions: each article's current one, and those that a re-score replaced.

predictions/date=YYYY-MM-DD/*.parquet holds an article once, under the day of its first prediction.
The time of scoring is in a file's metadata, so that old and new files read as one table.
"""

from collections.abc import Sequence
from datetime import UTC, date, datetime
from pathlib import Path

import polars as pl

from newsbayes import atomic
from newsbayes.errors import UserError
from newsbayes.fingerprint import fingerprint
from newsbayes.i18n import _
from newsbayes.results.score import Drift
from newsbayes.store import tables
from newsbayes.store.report_folders import new_report_folder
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

_FILES = "date=*/" + "[0-9a-f]" * 16 + ".parquet"
_SCORED_AT = "newsbayes.scored_at"
_INSTANT = pl.Datetime("us", "UTC")


def day_folder(workspace: Workspace, day: date) -> Path:
    return workspace.predictions / f"date={day.isoformat()}"


def day_of(file: Path) -> date:
    return date.fromisoformat(file.parent.name.removeprefix("date="))


def prediction_files(workspace: Workspace) -> list[Path]:
    """The files of current predictions, oldest day first."""
    return sorted(workspace.predictions.glob(_FILES))


def history_files(workspace: Workspace) -> list[Path]:
    """The files of replaced predictions, oldest day first."""
    return sorted(_history(workspace).glob(_FILES))


def predictions(workspace: Workspace) -> pl.LazyFrame:
    """Each article's current prediction, with its `date` and `scored_at`."""
    return scan_predictions(prediction_files(workspace))


def all_predictions(workspace: Workspace) -> pl.LazyFrame:
    """Every prediction that was ever made, oldest first."""
    made = scan_predictions([*history_files(workspace), *prediction_files(workspace)])
    # A re-score that was killed may have copied a file and not yet replaced it.
    once = made.unique(["article_id", "scored_at"], keep="last", maintain_order=True)
    return once.sort("scored_at", maintain_order=True)


def scan_predictions(files: Sequence[Path]) -> pl.LazyFrame:
    """These files as one table. `scored_at` is null in a file of format 1."""
    parts = [
        tables.scan([file], PREDICTIONS).with_columns(
            date=pl.lit(day_of(file)), scored_at=pl.lit(_scored_at(file), _INSTANT)
        )
        for file in files
    ]
    none = pl.LazyFrame(schema={**PREDICTIONS, "date": pl.Date, "scored_at": _INSTANT})
    return pl.concat([none, *parts])


def daily_counts(workspace: Workspace) -> pl.DataFrame:
    """A row for each `date` and predicted `label`: its `articles`, and how many `needs_review`."""
    groups = predictions(workspace).group_by("date", label="predicted")
    counts = groups.agg(articles=pl.len(), needs_review=pl.col("needs_review").sum())
    return counts.cast({pl.UInt32: pl.Int64}).sort("date", "label").collect()


def write_predictions(workspace: Workspace, day: date, table: pl.DataFrame) -> None:
    """Stores articles' first predictions. The same articles give the same file."""
    name = fingerprint(table["article_id"].str.join().item())
    _write(table, day_folder(workspace, day) / f"{name}.parquet", datetime.now(UTC))


def write_drift(workspace: Workspace, day: date, drift: Drift) -> None:
    folder = new_report_folder(workspace, "score", day.isoformat())
    atomic.write_text(folder / "drift.json", drift.model_dump_json(indent=1))


def replace_predictions(workspace: Workspace, file: Path, table: pl.DataFrame) -> None:
    """Puts new predictions in a file's place, once its old ones are in the history."""
    scored_at = _scored_at(file)
    name = fingerprint(file.name, str(scored_at))
    _write(tables.read(file), _history(workspace) / file.parent.name / f"{name}.parquet", scored_at)
    _write(table, file, datetime.now(UTC))


def erase_predictions(workspace: Workspace, ids: pl.Series) -> None:
    """Removes these articles' predictions, old and new. The caller holds the "score" lock."""
    is_erased = pl.col("article_id").is_in(ids.implode())
    for file in (*history_files(workspace), *prediction_files(workspace)):
        scored_at = _scored_at(file)
        if tables.read(file, ["article_id"]).filter(is_erased).is_empty():
            continue
        if (kept := tables.read(file).filter(~is_erased)).height:
            _write(kept, file, scored_at)
        else:
            atomic.remove(file)


def _history(workspace: Workspace) -> Path:
    return workspace.root / "prediction-history"


def _write(table: pl.DataFrame, file: Path, scored_at: datetime | None) -> None:
    metadata = {_SCORED_AT: scored_at.isoformat()} if scored_at else None
    with atomic.publishing(file) as draft:
        table.select(PREDICTIONS.names()).write_parquet(
            draft, compression_level=1, metadata=metadata
        )


def _scored_at(file: Path) -> datetime | None:
    """When the file was scored. Every reading starts here, so a damaged file is named."""
    try:
        with file.open("rb") as stream:
            text = pl.read_parquet_metadata(stream).get(_SCORED_AT)
    except pl.exceptions.PolarsError:
        raise UserError(
            _(
                "The prediction file {file} is damaged.\nRestore it from a backup, or delete it "
                "and run `newsbayes score`, which labels the articles that have no prediction."
            ).format(file=file)
        ) from None
    return datetime.fromisoformat(text) if text else None
