"""feed/: the journal of what the feed has said of each row, and where it was delivered.

A cursor names one file of the journal, which holds the rows that had changed by then. Comparing
with the journal finds a change whatever caused it: a label, a withdrawal, a setting, a new
prediction or an erasure. No file here holds any text of an article.
"""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl

from newsbayes.fingerprint import fingerprint
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store import parquet

START = "0"
"""The cursor before the first row."""

JOURNAL = pl.Schema(
    {
        "row_id": pl.String(),
        "source_name": pl.String(),
        "source_id": pl.String(),
        "article_id": pl.String(),  # null once the row is gone
        "sequence": pl.Int64(),  # stands for the row's own columns
        "final_label": pl.String(),
        "final_label_from": pl.String(),
        "reviewed_by": pl.String(),
        # With the article, these two settle the prediction's other columns.
        "model_version": pl.String(),
        "predicted_on": pl.Date(),
        "story_id": pl.String(),  # null in the entries of earlier releases
        "other_labels": pl.String(),  # the rest of final_labels, if there are any
    }
)

_OUTPUTS = pl.Schema({"output": pl.String(), "article_id": pl.String()})
_TIME = "%Y%m%dT%H%M%S%f"


def journal_files(workspace: Workspace) -> list[Path]:
    """Oldest first. Each is named for its cursor."""
    return sorted(workspace.feed.glob("[0-9]*T[0-9]*.parquet"))


def is_cursor(workspace: Workspace, cursor: str) -> bool:
    """Whether this workspace gave the cursor, and has not been put back to before it."""
    return cursor in {START, *(file.stem for file in journal_files(workspace))}


def advance(workspace: Workspace, rows: pl.DataFrame) -> str:
    """The cursor for these rows, which are all there are. The caller holds the "feed" lock.

    It is the latest cursor if nothing has changed since.
    """
    files = journal_files(workspace)
    before = _latest(files).drop_nulls("article_id")
    others = pl.col("final_labels").list.slice(1).list.join("\n").replace("", None)
    now = rows.with_columns(other_labels=others).select(JOURNAL.names())
    # A column that an upgrade added is no change.
    today = now.select("row_id", story="story_id")
    before = before.join(today, on="row_id", how="left", maintain_order="left").with_columns(
        pl.col("story_id").fill_null(pl.col("story"))
    )
    new = now.join(before, on=JOURNAL.names(), how="anti", nulls_equal=True)
    gone = before.join(now, on="row_id", how="anti").select("row_id", "source_name", "source_id")
    changes = pl.concat([new, gone], how="diagonal")
    if changes.is_empty():
        return files[-1].stem if files else START
    time = datetime.now(UTC).replace(tzinfo=None)
    if files:  # the names must sort in order, even after the clock was set back
        time = max(time, datetime.strptime(files[-1].stem, _TIME) + timedelta(microseconds=1))
    parquet.write(changes, workspace.feed / f"{time:{_TIME}}.parquet")
    return f"{time:{_TIME}}"


def changes_since(workspace: Workspace, cursor: str) -> pl.DataFrame:
    """The latest entry of each row that has come, changed or gone since."""
    return _latest([file for file in journal_files(workspace) if file.stem > cursor])


def delivered_cursor(workspace: Workspace, destination: str) -> str:
    """How far the daily flow has delivered there. A new destination gets everything."""
    with workspace.database() as database:
        found = database.rows("deliveries", "destination = ?", destination)
    return found[0]["cursor"] if found and is_cursor(workspace, found[0]["cursor"]) else START


def save_delivered_cursor(workspace: Workspace, destination: str, cursor: str) -> None:
    with workspace.database(write=True) as database:
        database.put("deliveries", [{"destination": destination, "cursor": cursor}])


def record_output(workspace: Workspace, output: str, ids: pl.Series, *, part: str = "") -> None:
    """Notes which articles went to an output, in place of the note on the same `part` of it."""
    table = ids.drop_nulls().unique().to_frame("article_id").with_columns(output=pl.lit(output))
    file = workspace.feed / "outputs" / f"{fingerprint(output, part)}.parquet"
    parquet.write(table.select(_OUTPUTS.names()), file)


def delivered(workspace: Workspace, ids: pl.Series) -> list[str]:
    """The files and tables to which a feed gave any of these articles."""
    notes = sorted((workspace.feed / "outputs").glob("[0-9a-f]*.parquet"))
    held = (
        _read([note], _OUTPUTS).filter(pl.col("article_id").is_in(ids.implode())) for note in notes
    )
    return sorted({rows["output"][0] for rows in held if rows.height})


def _latest(files: Sequence[Path]) -> pl.DataFrame:
    return _read(files, JOURNAL).unique("row_id", keep="last", maintain_order=True)


def _read(files: Sequence[Path], schema: pl.Schema) -> pl.DataFrame:
    return parquet.scan(files, schema).collect()
