"""The overview of nights and days, as a page and as Markdown for the Prefect UI."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import TypeVar

import polars as pl

from newsbayes.i18n import _, mark
from newsbayes.models.intervals import Estimate
from newsbayes.reports.charts import Chart, run_chart, sparkline, stacked_chart, time_chart
from newsbayes.reports.escaping import markdown_text
from newsbayes.reports.in_force import in_force_lines
from newsbayes.reports.markdown_tables import markdown_charts, markdown_table
from newsbayes.reports.pages import render_page
from newsbayes.reports.promise import measured_models
from newsbayes.reports.summary import problem_blocks
from newsbayes.reports.wording import count, paragraph, score, share, with_interval
from newsbayes.results.audit import Measurement, ProductionAccuracy
from newsbayes.results.classes import ArticleGroup
from newsbayes.results.models import InForce
from newsbayes.results.problems import Problem

_X = TypeVar("_X")

_DAYS = 366  # older days and nights are left out, which bounds the page
_NIGHTS = 1_000
_WEEK, _MONTH = 7, 30
_CHARTED_CLASSES = 6
_FEWEST_CHARTED = 30  # later labels of a day; fewer would only draw noise
_VERDICTS = {
    "Promoted": mark("Went live"),
    "Held back": mark("Was held back"),
    "Nothing new": mark("Nothing had changed"),
}


@dataclass(frozen=True)
class ModelRow:
    """A night's model, or the live one. The scores are out of fold, and None without labels."""

    time: datetime
    version: str
    articles: int
    accuracy: float | None
    macro_f1: float | None
    link: str | None  # to its report, from the overview
    state: str = "Promoted"
    reasons: Sequence[str] = ()
    interval: Estimate | None = None  # of the accuracy
    basis: str = ""  # of its threshold for review

    @property
    def verdict(self) -> str:
        return _(_VERDICTS.get(self.state, self.state))


@dataclass(frozen=True)
class Overview:
    """All that the overview shows. Times are in the workspace's zone, and oldest come first."""

    name: str
    written_at: datetime
    problems: Sequence[Problem]
    target: float  # for the accuracy of what is accepted without review
    live: ModelRow | None = None
    nights: Sequence[ModelRow] = ()
    counts: pl.DataFrame | None = None  # date, label, articles, needs_review
    production: ProductionAccuracy | None = None
    rising: tuple[date, pl.DataFrame] | None = None  # label, word, articles
    unread: Sequence[str] = ()  # why a part is missing
    in_force: InForce | None = None
    groups: Sequence[ArticleGroup] = ()  # of what fits no class
    how_to_answer: tuple[str, str] = ("", "")  # a sentence and a command


@dataclass(frozen=True)
class _Days:
    """The counts, laid out for tables and charts."""

    totals: dict[date, tuple[int, int]]  # articles, and those sent to review
    classes: dict[str, dict[date, int]]  # the largest class first

    def latest(self, days: int) -> list[date]:
        """The calendar days that end with the last one scored."""
        return [max(self.totals) - timedelta(back) for back in reversed(range(days))]


def overview_page(overview: Overview) -> str:
    days, nights = _days(overview.counts), _recent(overview.nights)
    production = overview.production or ProductionAccuracy()
    return render_page(
        "overview.html",
        o=overview,
        in_force=in_force_lines(overview.in_force),
        days=days,
        classes=_class_rows(days, overview.rising[1] if overview.rising else None),
        day_charts=_day_charts(days),
        nights=nights[::-1],
        night_charts=_night_charts(nights),
        production=production,
        measured_models=measured_models,
        production_charts=_production_charts(production, overview.target),
        later_days=production.later_labels_by_day[-_DAYS:][::-1],
    )


def overview_digest(overview: Overview) -> str:
    days, nights = _days(overview.counts), _recent(overview.nights)
    basis = overview.live.basis if overview.live else ""
    live = paragraph([_describe(overview.live), basis]).strip()
    blocks = ["## " + _("The live model"), markdown_text(live)]
    blocks += problem_blocks(overview.problems, _("Open problems"))
    blocks += map(markdown_text, overview.unread)
    blocks.append(markdown_charts([*_night_charts(nights), *_day_charts(days)]))
    if nights:
        head = [_("Time"), _("Verdict"), _("Version"), _("Accuracy"), _("Macro F1")]
        rows = (
            [f"{n.time:%Y-%m-%d %H:%M}", n.verdict, n.version, score(n.accuracy), score(n.macro_f1)]
            for n in nights[::-1][:_WEEK]
        )
        blocks += ["### " + _("Training runs"), markdown_table(head, rows)]
    if days.totals:
        head = [_("Day"), _("Articles"), _("Sent to review"), _("Share")]
        latest = list(days.totals.items())[::-1][:_WEEK]
        rows = ([str(day), count(n), count(k), share(k / n)] for day, (n, k) in latest)
        blocks += ["### " + _("Articles a day"), markdown_table(head, rows)]
    return "\n\n".join(blocks)


def _describe(live: ModelRow | None) -> str:
    if live is None:
        return _("No model is live yet.")
    if live.accuracy is None:
        text = _("{version} is live. It was trained without labels, so no accuracy is known yet.")
        return text.format(version=live.version)
    return _(
        "{version} is live. It was trained on {time:%Y-%m-%d} from {articles:,} labelled articles. "
        "Out of fold, its accuracy is {accuracy} and its macro F1 {macro_f1}."
    ).format(
        version=live.version,
        time=live.time,
        articles=live.articles,
        accuracy=with_interval(live.interval) if live.interval else score(live.accuracy),
        macro_f1=score(live.macro_f1),
    )


def _recent(nights: Sequence[ModelRow]) -> list[ModelRow]:
    return [n for n in nights[-_NIGHTS:] if (nights[-1].time - n.time).days < _DAYS]


def _days(counts: pl.DataFrame | None) -> _Days:
    if counts is None or counts.is_empty():
        return _Days({}, {})
    day, articles = pl.col("date"), pl.col("articles")
    counts = counts.filter(day > day.max() - timedelta(_DAYS)).sort(day)
    totals = counts.group_by(day, maintain_order=True).agg(pl.sum("articles", "needs_review"))
    classes = (
        counts.group_by("label")
        .agg(day, articles)
        .sort(articles.list.sum(), "label", descending=[True, False])
    )
    return _Days(
        {when: (total, unsure) for when, total, unsure in totals.iter_rows()},
        {label: dict(zip(days, ns, strict=True)) for label, days, ns in classes.iter_rows()},
    )


def _class_rows(days: _Days, rising: pl.DataFrame | None) -> list[dict[str, object]]:
    words = {} if rising is None else rising.rows_by_key("label")
    rows: list[dict[str, object]] = []
    for label, by_day in days.classes.items():
        month = [by_day.get(day, 0) for day in days.latest(_MONTH)]
        rows.append(
            {
                "label": label,
                "last": month[-1],
                "week": sum(month[-_WEEK:]),
                "month": sum(month),
                "trend": sparkline(month, title=_("Articles a day")),
                "words": words.get(label, ()),
            }
        )
    return rows


def _day_charts(days: _Days) -> list[Chart]:
    if not days.totals:
        return []
    series = days.classes
    if len(series) > _CHARTED_CLASSES + 1:
        series = dict(list(series.items())[:_CHARTED_CLASSES])
        series[_("All other classes")] = {
            day: total - sum(counts.get(day, 0) for counts in series.values())
            for day, (total, _unsure) in days.totals.items()
        }
    shares = [(day, unsure / total) for day, (total, unsure) in days.totals.items()]
    return [
        stacked_chart(series, title=_("Articles a day")),
        time_chart(
            {_("Sent to review"): shares}, title=_("The share sent to review"), as_percent=True
        ),
    ]


def _night_charts(nights: Sequence[ModelRow]) -> list[Chart]:
    passed = [(run, n) for run, n in enumerate(nights) if n.state != "Held back"]
    refused = [(run, n) for run, n in enumerate(nights) if n.state == "Held back"]
    held_back = _("Held back (macro F1)")
    series = _known(
        {
            _("Macro F1"): ((run, n.macro_f1) for run, n in passed),
            held_back: ((run, n.macro_f1) for run, n in refused),
            _("Accuracy"): ((run, n.accuracy) for run, n in passed),
        }
    )
    days, title = [n.time.date() for n in nights], _("Scores out of fold")
    return [run_chart(days, series, title=title, dotted=[held_back])] if series else []


def _production_charts(production: ProductionAccuracy, target: float) -> list[Chart]:
    def chart(measured: Sequence[Measurement], title: str) -> Chart:
        lines = {
            _("All articles"): ((m.date, m.all.accuracy) for m in measured),
            _("Accepted without review"): (
                (m.date, m.accepted.accuracy if m.accepted else None) for m in measured
            ),
            _("Target"): ((m.date, target) for m in (measured[0], measured[-1])),
        }
        return time_chart(_known(lines), title=title)

    later = [m for m in production.later_labels_by_day if m.all.articles >= _FEWEST_CHARTED]
    kinds = {_("Audits"): production.audits, _("Later labels"): later}
    return [chart(measured[-_DAYS:], title) for title, measured in kinds.items() if measured]


def _known(
    series: Mapping[str, Iterable[tuple[_X, float | None]]],
) -> dict[str, list[tuple[_X, float]]]:
    """The series that have a value, without their gaps."""
    lines = {name: [(x, y) for x, y in line if y is not None] for name, line in series.items()}
    return {name: line for name, line in lines.items() if line}
