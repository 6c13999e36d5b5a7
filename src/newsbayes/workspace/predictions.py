"""Stored predictions: each article's current one, and those that a re-score replaced.

predictions/date=YYYY-MM-DD/*.parquet holds an article once, under the day of its first prediction.
The time of scoring is in a file's metadata, so that old and new files read as one table.
"""

from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta, tzinfo
from pathlib import Path

import polars as pl

from newsbayes import atomic
from newsbayes.fingerprint import fingerprint
from newsbayes.results.score import Drift
from newsbayes.workspace.cache.lookup import matching
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.report_folders import new_report_folder
from newsbayes.workspace.store import parquet
from newsbayes.workspace.store.columns import PREDICTIONS, with_all_columns

_FILES = "date=*/" + "[0-9a-f]" * 16 + ".parquet"
_SCORED_AT = "newsbayes.scored_at"
_INSTANT = pl.Datetime("us", "UTC")
# For the predictions of earlier releases, which had only that.
_OF_THE_MAIN_CLASS = (
    pl.coalesce("parent", pl.col("predicted").str.replace(r"(?s)(\S)\s*[/／]\s*\S.*", "$1")),
    pl.coalesce("parent_confidence", "confidence"),
    pl.coalesce("parent_needs_review", "needs_review"),
    pl.coalesce("classes", pl.concat_list("predicted")),
    pl.coalesce("class_confidences", pl.concat_list("confidence")),
)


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


def predictions(workspace: Workspace, among: pl.Series | None = None) -> pl.LazyFrame:
    """Each article's current prediction, or some articles', with its `date` and `scored_at`."""
    return _scan_among(workspace, prediction_files(workspace), among, key="article_id")


def all_predictions(
    workspace: Workspace, among: pl.Series | None = None, *, days: int | None = None
) -> pl.LazyFrame:
    """Every prediction that was made, oldest first: of some articles, or of the last `days`.

    The days are counted back from `latest_day`.
    """
    files = [*history_files(workspace), *prediction_files(workspace)]
    if days and files:
        latest = latest_day(workspace)
        files = [file for file in files if 0 <= (latest - day_of(file)).days < days]
    made = _scan_among(workspace, files, among)
    # A re-score that was killed may have copied a file and not yet replaced it.
    once = made.unique(["article_id", "scored_at"], keep="last", maintain_order=True)
    return once.sort("scored_at", maintain_order=True)


def latest_day(workspace: Workspace) -> date:
    """The latest day that was scored, or today if none was.

    A day that is still ahead counts only until another is scored: its clock was wrong.
    """
    now, files = datetime.now(UTC), prediction_files(workspace)
    horizon = now.date() + timedelta(days=1)  # the workspace's zone may be a day ahead
    if files and day_of(files[-1]) > horizon:
        times = [(time, day_of(file)) for file in files if (time := _scored_at(file))]
        # What was scored at a time that has not come yet was scored before all the rest.
        horizon = max(
            horizon, max(times, key=lambda made: (made[0] <= now, made), default=(now, horizon))[1]
        )
    return max((day for day in map(day_of, files) if day <= horizon), default=now.date())


def scoring_day(workspace: Workspace, zone: tzinfo) -> date:
    """Today or, where `score --date` replays past days, the day that it has reached."""
    today, latest = datetime.now(zone).date(), latest_day(workspace)
    times = [_scored_at(file) for file in prediction_files(workspace) if day_of(file) == latest]
    scored = max((time.astimezone(zone).date() for time in times if time), default=latest)
    return min(today, latest + (today - scored))


def scan_predictions(files: Sequence[Path]) -> pl.LazyFrame:
    """These files as one table. `scored_at` is null in a file of format 1."""
    if not files:
        return pl.LazyFrame(schema={**PREDICTIONS, "date": pl.Date, "scored_at": _INSTANT})
    names, times = [str(file) for file in files], [_scored_at(file) for file in files]
    table = parquet.scan(files, PREDICTIONS, path_as="file")
    file = pl.col("file")
    return table.with_columns(
        *_OF_THE_MAIN_CLASS,
        date=file.replace_strict(names, pl.Series([day_of(file) for file in files])),
        scored_at=file.replace_strict(names, pl.Series(times, dtype=_INSTANT)),
    ).drop("file")


def write_predictions(workspace: Workspace, day: date, table: pl.DataFrame) -> None:
    """Stores articles' first predictions. The same articles give the same file."""
    name = fingerprint(table["article_id"].str.join().item())
    _write(table, day_folder(workspace, day) / f"{name}.parquet", datetime.now(UTC))


def write_drift(workspace: Workspace, day: date, drift: Drift) -> None:
    folder = new_report_folder(workspace, "score", day.isoformat())
    atomic.write_text(folder / "drift.json", drift.model_dump_json(indent=1))


def replace_predictions(workspace: Workspace, file: Path, table: pl.DataFrame) -> None:
    """Puts new predictions in place of some or all of a file's, once those are in the history."""
    scored_at, before = _scored_at(file), parquet.read(file)
    is_replaced = before["article_id"].is_in(table["article_id"].implode())
    name = fingerprint(file.name, str(scored_at), table["article_id"].str.join().item())
    history = _history(workspace) / file.parent.name / f"{name}.parquet"
    _write(before.filter(is_replaced), history, scored_at)
    # A file has one time of scoring.
    _write(table, file if is_replaced.all() else file.with_stem(name), datetime.now(UTC))
    if not is_replaced.all():
        _write(before.filter(~is_replaced), file, scored_at)


def _scan_among(
    workspace: Workspace, files: list[Path], among: pl.Series | None, key: str = ""
) -> pl.LazyFrame:
    found, is_wanted = matching(
        workspace, files, {} if among is None else {"article_id": among}, key
    )
    return scan_predictions(found).filter(is_wanted)


def _history(workspace: Workspace) -> Path:
    return workspace.root / "prediction-history"


def _write(table: pl.DataFrame, file: Path, scored_at: datetime | None) -> None:
    metadata = {_SCORED_AT: scored_at.isoformat()} if scored_at else {}
    parquet.write(with_all_columns(table), file, metadata)


def _scored_at(file: Path) -> datetime | None:
    text = parquet.read_metadata(file).get(_SCORED_AT)
    return datetime.fromisoformat(text) if text else None
