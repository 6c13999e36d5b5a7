"""The daily digest: counts, the review queue, problems and a link, through the alert URLs."""

from dataclasses import replace
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl

from newsbayes.i18n import _
from newsbayes.labels.catalogue import open_catalogue
from newsbayes.labels.classes import ClassList
from newsbayes.labels.review import queue_size
from newsbayes.operations.alert import alert
from newsbayes.reports.summary import Summary
from newsbayes.scoring.day_counts import daily_counts
from newsbayes.settings import Settings
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.service import last_time, note_time


def send_digest(workspace: Workspace, settings: Settings, scoring: Summary) -> None:
    """Sends it, with the problems and links of a scoring's summary, unless today's has arrived."""
    zone, last = ZoneInfo(settings.schedule.timezone), last_time(workspace, "digest")
    today = datetime.now(zone).date()
    if not settings.alerts.digest or (last and last.astimezone(zone).date() == today):
        return
    counts = daily_counts(workspace, settings).sort("articles", "label", descending=[True, False])
    headline = _("Articles labelled on {day}: {articles:,}. Waiting for review: {queue:,}.").format(
        day=today,
        articles=counts.filter(date=today)["articles"].sum(),
        queue=queue_size(open_catalogue(workspace, ClassList.of(workspace, settings))),
    )
    sections = {
        _("Classes on {day}").format(day=day): _by_class(counts, day)
        for day in (today, today - timedelta(days=1))
    }
    digest = replace(scoring, state="Digest", headline=headline, sections=sections, steps=[])
    if alert("score", workspace, digest):
        note_time(workspace, "digest")


def _by_class(counts: pl.DataFrame, day: date) -> list[str]:
    rows = counts.filter(date=day).select("label", "articles").iter_rows()
    return [f"{label} {articles:,}" for label, articles in rows]
