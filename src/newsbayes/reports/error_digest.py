"""The error report in short, for the Prefect UI."""

from collections.abc import Sequence

import polars as pl

from newsbayes.evaluation.diagnosis import Diagnosis
from newsbayes.reports.error_charts import ErrorCharts
from newsbayes.reports.escaping import markdown_code, markdown_text
from newsbayes.reports.findings import describe_outcome
from newsbayes.reports.markdown_tables import markdown_table
from newsbayes.reports.remedies import Remedy

_CLASSES, _ROWS = 30, 10
_EXCERPT_CHARS = 80


def digest(
    diagnosis: Diagnosis,
    findings: Sequence[str],
    charts: ErrorCharts,
    remedies: Sequence[Remedy],
    page: str,
) -> str:
    card, scores = diagnosis.scorecard, diagnosis.scores
    shown = (
        charts.f1,
        charts.causes,
        *charts.precision_recall[:1],
        charts.reliability,
        charts.acceptance,
    )
    blocks = [
        f"## Error report for {markdown_text(diagnosis.judged.card.version)}",
        f"On {scores.articles:,} articles: accuracy {card.accuracy}, macro F1 {card.macro.f1}, "
        f"calibration error {scores.ece:.3f}.",
        "\n".join(f"1. {markdown_text(finding)}" for finding in findings),
        " ".join(f"![chart]({svg.uri})" for svg in shown),
        *_tables(diagnosis),
        "### Targets",
        "\n".join(f"- {markdown_text(describe_outcome(o))}" for o in diagnosis.targets),
    ]
    blocks += ["### Remedies"] if remedies else []
    for remedy in remedies:
        blocks.append(f"**{remedy.title}.** {markdown_text(remedy.reason)}")
        blocks += [markdown_code(remedy.command)] if remedy.command else []
    return "\n\n".join([*blocks, "The whole report:", markdown_code(page)])


def _tables(diagnosis: Diagnosis) -> list[str]:
    classes = (
        [c.label, *(f"{e.value:.3f}" for e in (c.precision, c.recall, c.f1)), c.support]
        for c in diagnosis.scorecard.weakest_first()[:_CLASSES]
    )
    blocks = [
        "### Classes, weakest first",
        markdown_table(["Class", "Precision", "Recall", "F1", "Support"], classes),
    ]
    if not diagnosis.errors.height:
        return blocks
    pairs = diagnosis.pairs.head(_ROWS).select("label", "predicted", "errors", "support")
    errors = diagnosis.errors.head(_ROWS).select(
        "label",
        "predicted",
        pl.col("causes").list.join(", "),
        pl.col("excerpt").str.head(_EXCERPT_CHARS),
    )
    return [
        *blocks,
        "### The commonest confusions",
        markdown_table(["Label", "Predicted", "Errors", "Support"], pairs.iter_rows()),
        "### The most confident errors",
        markdown_table(["Label", "Predicted", "Causes", "Text"], errors.iter_rows()),
    ]
