"""The overview of a workspace's nights and days: reports/index.html, and its short form."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import polars as pl

from newsbayes import atomic
from newsbayes.errors import UserError
from newsbayes.labels.accuracy import production_accuracy
from newsbayes.labels.groups import shown_groups
from newsbayes.reports.classes import how_to_answer
from newsbayes.reports.overview import ModelRow, Overview, overview_digest, overview_page
from newsbayes.reports.promise import basis
from newsbayes.results.problems import Problem
from newsbayes.scoring.day_counts import daily_counts
from newsbayes.scoring.trends import latest_rising_words
from newsbayes.settings import Settings
from newsbayes.training.in_force import in_force
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.nights import read_nights
from newsbayes.workspace.registry import open_card, read_registry
from newsbayes.workspace.report_folders import overview_file, overview_stamp, report_link

_SHOWN = {"version", "articles", "accuracy", "macro_f1"}


def write_overview(workspace: Workspace, settings: Settings, problems: Sequence[Problem]) -> Path:
    """The page's path. What cannot be read is named on the page, and the rest is shown."""
    overview = _nights_and_days(workspace, settings, problems)
    classes = [] if overview.counts is None else overview.counts["label"].unique().to_list()
    rising = latest_rising_words(workspace, classes, settings.labels.map)
    overview = replace(overview, rising=rising, in_force=in_force(workspace))
    try:
        overview = replace(overview, production=production_accuracy(workspace, settings))
    except (UserError, pl.exceptions.PolarsError) as error:
        overview = replace(overview, unread=(*overview.unread, str(error)))
    if groups := shown_groups(workspace):
        advice = how_to_answer(groups[0], workspace.root, settings.labels.none)
        overview = replace(overview, groups=groups, how_to_answer=advice)
    atomic.write_text(
        overview_file(workspace),
        overview_page(overview) + overview_stamp(problem.id for problem in problems),
    )
    return overview_file(workspace)


def overview_markdown(
    workspace: Workspace, settings: Settings, problems: Sequence[Problem] = ()
) -> str:
    """The live model and the trend, for the Prefect UI."""
    return overview_digest(_nights_and_days(workspace, settings, problems))


def _nights_and_days(
    workspace: Workspace, settings: Settings, problems: Sequence[Problem]
) -> Overview:
    zone = ZoneInfo(settings.schedule.timezone)
    overview = Overview(
        workspace.root.name, datetime.now(zone), problems, settings.targets.accuracy
    )
    try:
        overview = replace(overview, nights=_nights(workspace, zone))
        overview = replace(overview, live=_live(workspace, zone))
    except UserError as error:
        overview = replace(overview, unread=(str(error),))
    try:
        return replace(overview, counts=daily_counts(workspace, settings))
    except (UserError, pl.exceptions.PolarsError) as error:
        return replace(overview, unread=(*overview.unread, str(error)))


def _nights(workspace: Workspace, zone: ZoneInfo) -> list[ModelRow]:
    """A night with nothing new shows the model that stayed live, and not one that was refused."""
    rows, by_version = [], {}
    for night in read_nights(workspace):
        by_version[night.version] = shown = night
        if night.state == "Nothing new" and night.live_version:
            shown = by_version.get(night.live_version, night)
        rows.append(
            ModelRow(
                time=night.time.astimezone(zone),
                state=night.state,
                link=report_link(workspace, shown.report),
                **shown.model_dump(include=_SHOWN | {"reasons"}),
            )
        )
    return rows


def _live(workspace: Workspace, zone: ZoneInfo) -> ModelRow | None:
    registry = read_registry(workspace)
    if registry.live is None:
        return None
    entry = registry.entry(registry.live)
    live = ModelRow(
        time=entry.created_at.astimezone(zone),
        link=report_link(workspace, entry.report),
        **entry.model_dump(include=_SHOWN),
    )
    try:
        card = open_card(workspace)
    except (UserError, OSError):  # the list of problems names a damaged model
        return live
    if not card.scores.articles:
        return replace(live, accuracy=None, macro_f1=None)
    return replace(live, interval=card.scores.interval, basis=basis(card.crawl))
