"""The error report in short, for the Prefect UI."""

from collections.abc import Sequence

import polars as pl

from newsbayes.evaluation.diagnosis import Diagnosis
from newsbayes.evaluation.findings import target_finding
from newsbayes.i18n import _
from newsbayes.models.card import DrawnClass
from newsbayes.reports.errors.error_page import (
    ErrorReport,
    confidence_charts,
    precision_recall_charts,
    summary_charts,
)
from newsbayes.reports.errors.findings import cause_name, say
from newsbayes.reports.escaping import markdown_code, markdown_text
from newsbayes.reports.filing import filing_lines
from newsbayes.reports.markdown_tables import markdown_charts, markdown_table
from newsbayes.reports.wording import count, score, series, with_interval

_CLASSES, _MATRIX_CLASSES, _ROWS = 30, 20, 10
_EXCERPT_CHARS = 80


def digest(report: ErrorReport) -> str:
    title = _("Error report for {version}").format(version=report.card.version)
    findings = "\n".join(f"1. {markdown_text(say(finding))}" for finding in report.findings)
    blocks = [f"## {markdown_text(title)}"]
    if held := report.held_back:
        blocks.append(f"**{_('This model did not go live.')}** {markdown_text(held.message)}")
        blocks += [markdown_code(held.command)] if held.command else []
    if diagnosis := report.diagnosis:
        charts = [*summary_charts(diagnosis), *precision_recall_charts(diagnosis, most=1)]
        targets = (say(target_finding(outcome)) for outcome in diagnosis.targets)
        blocks += [
            markdown_text(_scores(diagnosis)),
            *map(markdown_text, filing_lines(diagnosis.scores.levels, diagnosis.scores.several)),
            findings,
            *_matrix(diagnosis),
            markdown_charts([*charts, *confidence_charts(diagnosis)]),
            *_tables(diagnosis),
            "### " + _("Targets"),
            "\n".join(f"- {markdown_text(target)}" for target in targets),
        ]
    else:
        blocks.append(findings)
    blocks += _drawn(report.card.drawn) if report.card.drawn else []
    blocks += ["### " + _("Remedies")] if report.remedies else []
    for remedy in report.remedies:
        blocks += [f"**{remedy.title}**", markdown_text(remedy.reason)]
        blocks += [markdown_code(remedy.command)] if remedy.command else []
    return "\n\n".join(blocks)


def _scores(diagnosis: Diagnosis) -> str:
    return _(
        "On {articles:,} articles, the accuracy is {accuracy} and macro F1 {macro_f1}."
    ).format(
        articles=diagnosis.scores.articles,
        accuracy=with_interval(diagnosis.scorecard.accuracy),
        macro_f1=with_interval(diagnosis.scorecard.macro.f1),
    )


def _matrix(diagnosis: Diagnosis) -> list[str]:
    shown, classes = diagnosis.most_confused_classes(_MATRIX_CLASSES), diagnosis.judged.classes
    note = _("A row is a label, and a column a prediction.")
    if len(shown) < len(classes):
        note = _(
            "A row is a label, and a column a prediction. These are the {shown} of {classes} "
            "classes with the most errors."
        ).format(shown=len(shown), classes=len(classes))
    rows = (
        [classes[i], *(count(n) if n else "" for n in diagnosis.matrix[i, shown].tolist())]
        for i in shown
    )
    table = markdown_table([_("Label"), *(classes[i] for i in shown)], rows)
    return ["### " + _("Confusion matrix"), note, table]


def _tables(diagnosis: Diagnosis) -> list[str]:
    classes = (
        [c.label, *(score(e.value) for e in (c.precision, c.recall, c.f1)), count(c.support)]
        for c in diagnosis.scorecard.weakest_first()[:_CLASSES]
    )
    head = [_("Class"), _("Precision"), _("Recall"), "F1", _("Articles")]
    blocks = ["### " + _("Classes, weakest first"), markdown_table(head, classes)]
    worst = diagnosis.errors.head(_ROWS).select(
        "label", "predicted", "causes", pl.col("excerpt").str.head(_EXCERPT_CHARS)
    )
    errors = [
        [label, predicted, series(map(cause_name, causes)), text]
        for label, predicted, causes, text in worst.iter_rows()
    ]
    if errors:
        head = [_("Label"), _("Prediction"), _("Causes"), _("Text")]
        blocks += ["### " + _("The most confident errors"), markdown_table(head, errors)]
    return blocks


def _drawn(classes: Sequence[DrawnClass]) -> list[str]:
    rows = ([c.label, count(c.articles), series(c.words)] for c in classes[:_CLASSES])
    table = markdown_table([_("Class"), _("Articles"), _("Typical words")], rows)
    return ["### " + _("What the classes drew"), table]
