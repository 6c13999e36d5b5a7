"""feed/: the journal of what the feed has said of each row, and where it was delivered.

A cursor names one file of the journal, which holds rows that had changed by then. Comparing
with the journal finds a change whatever caused it: a label, a withdrawal, a setting, a new
prediction or an erasure. No file here holds any text of an article.
"""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl

from newsbayes import atomic
from newsbayes.fingerprint import fingerprint
from newsbayes.workspace.cache import lookup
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


def latest_cursor(workspace: Workspace) -> str:
    return max([START, *(file.stem for file in journal_files(workspace))])


def advance(workspace: Workspace, articles: pl.Series, rows: pl.DataFrame) -> None:
    """Enters what has changed, given all the rows that these articles have now.

    The caller holds the "feed" lock.
    """
    others = pl.col("final_labels").list.slice(1).list.join("\n").replace("", None)
    files, now = (
        journal_files(workspace),
        rows.with_columns(other_labels=others).select(JOURNAL.names()),
    )
    held = _entries(workspace, files, article_id=articles).select("row_id")
    ids = pl.concat([now.select("row_id"), held.collect()]).to_series()
    before = _latest(_entries(workspace, files, row_id=ids)).drop_nulls("article_id")
    # A column that an upgrade added is no change.
    today = now.select("row_id", story="story_id")
    before = before.join(today, on="row_id", how="left", maintain_order="left").with_columns(
        pl.col("story_id").fill_null(pl.col("story"))
    )
    new = now.join(before, on=JOURNAL.names(), how="anti", nulls_equal=True)
    gone = before.filter(pl.col("article_id").is_in(articles.implode()))
    gone = gone.join(now, on="row_id", how="anti").select("row_id", "source_name", "source_id")
    if (changes := pl.concat([new, gone], how="diagonal")).height:
        time = datetime.now(UTC).replace(tzinfo=None)
        if files:  # the names must sort in order, even after the clock was set back
            time = max(time, datetime.strptime(files[-1].stem, _TIME) + timedelta(microseconds=1))
        parquet.write(changes, file := workspace.feed / f"{time:{_TIME}}.parquet")
        lookup.hashes(workspace, file, "row_id")  # so that the next feed finds its index made


def changed_since(workspace: Workspace, cursor: str) -> lookup.Hashes:
    """Those of the `row_id` of each row that has come, changed or gone since."""
    return lookup.united(lookup.hashes(workspace, f, "row_id") for f in _after(workspace, cursor))


def gone_since(workspace: Workspace, cursor: str) -> pl.DataFrame:
    """The latest entry of each row that has gone since."""
    files, is_gone = _after(workspace, cursor), pl.col("article_id").is_null()
    ids = parquet.scan(files, JOURNAL).filter(is_gone).select("row_id").collect(engine="streaming")
    return _latest(_entries(workspace, files, row_id=ids.to_series())).filter(is_gone)


def forget_entries(workspace: Workspace, ids: pl.Series) -> None:
    """Drops what was said of these articles, without telling any consumer. Cursors stay valid."""
    is_named = pl.col("article_id").is_in(ids.implode()).fill_null(False)
    journal = lookup.holding(workspace, journal_files(workspace), "article_id", lookup.hashed(ids))
    for file in (*journal, *output_notes(workspace)):
        entries = parquet.read(file)
        if (rest := entries.filter(~is_named)).is_empty() and file not in journal:
            atomic.remove(file)
        elif rest.height < entries.height:
            parquet.write(rest, file)


def delivered_cursor(workspace: Workspace, destination: str) -> str:
    """How far the daily flow has delivered there. A new destination gets everything."""
    with workspace.database() as database:
        found = database.rows("deliveries", "destination = ?", destination)
    return found[0]["cursor"] if found and is_cursor(workspace, found[0]["cursor"]) else START


def save_delivered_cursor(workspace: Workspace, destination: str, cursor: str) -> None:
    with workspace.database(write=True) as database:
        database.put("deliveries", [{"destination": destination, "cursor": cursor}])


def record_output(
    workspace: Workspace, output: str, lots: Iterable[pl.Series], *, part: str = ""
) -> None:
    """Notes which articles went to an output, in place of the notes on the same `part` of it."""
    first = workspace.feed / "outputs" / f"{fingerprint(output, part)}.parquet"
    outdated = set(first.parent.glob(f"{first.stem}*"))
    for number, ids in enumerate(lots):
        table = ids.drop_nulls().unique().to_frame("article_id").with_columns(output=pl.lit(output))
        file = first.with_stem(f"{first.stem}-{number}") if number else first
        parquet.write(table.select(_OUTPUTS.names()), file)
        outdated.discard(file)
    for file in outdated:
        atomic.remove(file)


def output_notes(workspace: Workspace) -> list[Path]:
    return sorted((workspace.feed / "outputs").glob("[0-9a-f]*.parquet"))


def delivered(workspace: Workspace, ids: pl.Series) -> list[str]:
    """The files and tables to which a feed gave any of these articles."""
    notes = (parquet.read(note) for note in output_notes(workspace))
    held = (note.filter(pl.col("article_id").is_in(ids.implode())) for note in notes)
    return sorted({rows["output"][0] for rows in held if rows.height})


def _after(workspace: Workspace, cursor: str) -> list[Path]:
    return [file for file in journal_files(workspace) if file.stem > cursor]


def _entries(workspace: Workspace, files: Sequence[Path], **wanted: pl.Series) -> pl.LazyFrame:
    found, is_wanted = lookup.matching(workspace, files, wanted)
    return parquet.scan(found, JOURNAL).filter(is_wanted)


def _latest(entries: pl.LazyFrame) -> pl.DataFrame:
    return entries.collect().unique("row_id", keep="last", maintain_order=True)
