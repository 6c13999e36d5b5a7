"""Accuracy in production: predictions as they were made, against labels that came afterwards."""

from datetime import date, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

from newsbayes.features.labels import label_lists
from newsbayes.labels.audit import as_made, counted_audits, desk_weeks, judge
from newsbayes.labels.catalogue import open_catalogue
from newsbayes.labels.classes import ClassList
from newsbayes.labels.effective import effective_labels
from newsbayes.models.intervals import Estimate
from newsbayes.results.audit import Accuracy, Audit, Measurement, ProductionAccuracy
from newsbayes.settings import Settings
from newsbayes.settings.service import AUDIT_DAYS
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.predictions import latest_day

_JUDGED_DAYS = 60  # later labels are followed this far back, so that the cost stays level


def production_accuracy(
    workspace: Workspace, settings: Settings, *, with_later_labels: bool = True
) -> ProductionAccuracy:
    """What the audits show and, apart from it, what the sources' later labels show.

    Only the later labels need the stored predictions to be read.
    """
    counted, unconfirmed = counted_audits(workspace, settings)
    audits = [_audit(rows, settings) for rows in counted]
    audits = _with_the_desks(audits, _desk_audits(workspace, settings))
    accepted = audits[-1].accepted if audits else None
    later = _later_labels(workspace, settings) if with_later_labels else pl.DataFrame()
    days = later.sort("date").partition_by("date") if later.height else []
    return ProductionAccuracy(
        audit=audits[-1] if audits else None,
        falls_short=accepted is not None and accepted.high < settings.targets.accuracy,
        unconfirmed_audit=unconfirmed,
        later_labels=Measurement(**_measure(_recent(later), days[-1]["date"][0])) if days else None,
        audits=tuple(audits),
        later_labels_by_day=tuple(Measurement(**_measure(day, day["date"][0])) for day in days),
    )


def _audit(rows: pl.DataFrame, settings: Settings) -> Audit:
    day = rows["drawn_at"][0].astimezone(ZoneInfo(settings.schedule.timezone)).date()
    return Audit(**_measure(rows, day), drawn=rows["drawn"][0])


def desk_accuracy(workspace: Workspace, settings: Settings) -> Audit | None:
    """What the desk's draws from the latest week show."""
    return next(reversed(_desk_audits(workspace, settings)), None)


def _desk_audits(workspace: Workspace, settings: Settings) -> list[Audit]:
    day = pl.col("drawn_at").dt.convert_time_zone(settings.schedule.timezone).dt.date().max()
    return [
        Audit(
            **_measure(rows, rows.select(day).item()),
            drawn=rows.height,
            unanswered=rows["is_right"].null_count(),
        )
        for rows in desk_weeks(workspace, settings)
        if rows["is_right"].count()
    ]


def _with_the_desks(workbooks: list[Audit], desks: list[Audit]) -> list[Audit]:
    """All in order. The desk's first few draws do not displace a larger workbook of that week."""
    if workbooks and desks and desks[-1].all.articles < workbooks[-1].all.articles:
        is_same_week = abs((desks[-1].date - workbooks[-1].date).days) < AUDIT_DAYS
        desks = desks[:-1] if is_same_week else desks
    return sorted([*workbooks, *desks], key=lambda audit: audit.date)


def _later_labels(workspace: Workspace, settings: Settings) -> pl.DataFrame:
    """The judged predictions of the articles that a source labelled afterwards.

    An article that only a person labelled is left out: it was chosen for being hard, or audited.
    """
    classes = ClassList.of(workspace, settings)
    is_recent = pl.col("date") > latest_day(workspace) - timedelta(_JUDGED_DAYS)
    ids = open_catalogue(workspace, classes).ids(is_recent & pl.col("label").is_not_null())
    made = as_made(workspace, classes, _JUDGED_DAYS, ids).filter("by_source")
    if made.is_empty():
        return made
    labels = effective_labels(workspace, workspace.manifest(), classes, among=made["article_id"])
    return judge(
        made.join(
            labels.select("article_id", "label", labels=label_lists(labels)), on="article_id"
        ),
        classes,
    )


def _recent(made: pl.DataFrame) -> pl.DataFrame:
    return made.filter(pl.col("date") > pl.col("date").max() - timedelta(days=AUDIT_DAYS))


def _measure(judged: pl.DataFrame, day: date) -> dict[str, Any]:
    """The fields of a `Measurement`."""
    accepted = judged.filter(~pl.col("needs_review"))
    return {
        "date": day,
        "model_versions": _by_count(judged["model_version"].drop_nulls()),
        "all": _accuracy(judged),
        "accepted": _accuracy(accepted) if accepted.height else None,
        "parent": _accuracy(judged, "is_parent_right")
        if judged["is_parent_right"].count()
        else None,
    }


def _by_count(values: pl.Series) -> list[str]:
    counts = values.value_counts().sort("count", values.name, descending=[True, False])
    return counts[values.name].to_list()


def _accuracy(judged: pl.DataFrame, column: str = "is_right") -> Accuracy:
    """An unanswered draw counts as wrong, and for the interval's upper end as right."""
    worst, best = (
        Estimate.of_mask(judged[column].fill_null(guess).to_numpy()) for guess in (False, True)
    )
    return Accuracy(articles=judged.height, accuracy=worst.value, low=worst.low, high=best.high)
