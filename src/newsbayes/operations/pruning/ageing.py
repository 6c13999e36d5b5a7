"""Which articles and replaced predictions are past `retention.article_days`."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import polars as pl

from newsbayes.labels.catalogue import Catalogue
from newsbayes.workspace.predictions import day_of, history_files, scoring_day
from newsbayes.workspace.store import tables
from newsbayes.workspace.store.database import Database
from newsbayes.workspace.store.rows import row_ids

_WITH_EDITORS = """
SELECT article_id FROM answers UNION SELECT article_id FROM desk_draws
UNION SELECT article_id FROM draws WHERE drawn_at >= :since
UNION SELECT article_id FROM turns WHERE expires_at >= :since
"""


@dataclass(frozen=True)
class Aged:
    before: date
    """The first day that is kept."""
    articles: pl.Series
    rows: pl.Series
    history: list[Path]


def aged(catalogue: Catalogue, days: int, zone: ZoneInfo) -> Aged:
    """The articles that never had a label, were scored before the first day, and came by then."""
    workspace, manifest = catalogue.workspace, catalogue.manifest
    first = scoring_day(workspace, zone) - timedelta(days)
    ids = catalogue.ids(~pl.col("was_labelled") & (pl.col("date") < first))
    with workspace.database() as database:
        ids = ids.filter(~ids.is_in(with_editors(database, first).implode()))
    stored = tables.stored(
        workspace, manifest, "rows", row_id=row_ids(workspace, manifest, article_id=ids)
    )
    records = stored.select("row_id", "article_id", "sequence").collect(engine="streaming")
    stays = ~pl.col("article_id").is_in(ids.implode())
    stays |= ~pl.col("sequence").is_in(_old_batches(catalogue, first, zone).implode())
    records, count = records.with_columns(stays=stays), None
    # A database's row may have had several texts. They go together, or an old one would come back.
    while count != (count := records["stays"].sum()):
        for shared in ("row_id", "article_id"):
            records = records.with_columns(pl.col("stays").any().over(shared))
    ids = ids.filter(~ids.is_in(records.filter("stays")["article_id"].implode()))
    history = [file for file in history_files(workspace) if day_of(file) < first]
    return Aged(first, ids, records.filter(~pl.col("stays"))["row_id"].unique(), history)


def with_editors(database: Database, first: date) -> pl.Series:
    """The articles that have an answer, or that an audit or a recent workbook still asks about."""
    since = datetime.combine(first - timedelta(1), time(), UTC).isoformat()
    found = database.connection.execute(_WITH_EDITORS, {"since": since})
    return pl.Series([article for (article,) in found], dtype=pl.String)


def _old_batches(catalogue: Catalogue, first: date, zone: ZoneInfo) -> pl.Series:
    """Those that came before that day. In a replay, the clock is the days that were scored."""
    ledger = tables.ledger(catalogue.workspace, catalogue.manifest)
    came, totals = pl.col("ingested_at"), catalogue.totals
    is_old = came.dt.convert_time_zone(zone.key).dt.date() < first
    last_old = totals.filter(pl.col("date") < first)["ingested_at"].max()
    first_kept = totals.filter(pl.col("date") >= first)["ingested_at"].min()
    if last_old and first_kept:  # a batch between the two may be of any day
        is_old |= (came <= last_old) & (came < first_kept)
    return ledger.filter(is_old).collect()["sequence"]
