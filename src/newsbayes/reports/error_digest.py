"""The error report in short, for the Prefect UI. Crawled text goes only into table cells."""

from collections.abc import Sequence

import polars as pl

from newsbayes.evaluation.diagnosis import Diagnosis
from newsbayes.reports.charts import data_uri
from newsbayes.reports.error_charts import ErrorCharts
from newsbayes.reports.escaping import markdown_code, markdown_text
from newsbayes.reports.findings import describe_outcome
from newsbayes.reports.remedies import Remedy

Rows = list[dict[str, str | int | float | None]]

_ROWS = 50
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
        charts.precision_recall[0],
        charts.reliability,
        charts.acceptance,
    )
    blocks = [
        f"## Error report for {markdown_text(diagnosis.judged.card.version)}",
        f"On {scores.articles:,} articles: accuracy {card.accuracy}, macro F1 {card.macro.f1}, "
        f"calibration error {scores.ece:.3f}.",
        "\n".join(f"1. {markdown_text(finding)}" for finding in findings),
        " ".join(f"![chart]({data_uri(svg)})" for svg in shown),
        "### Targets",
        "\n".join(f"- {markdown_text(describe_outcome(o))}" for o in diagnosis.targets),
    ]
    blocks += ["### Remedies"] if remedies else []
    for remedy in remedies:
        blocks.append(f"**{remedy.title}.** {markdown_text(remedy.reason)}")
        blocks += [markdown_code(remedy.command)] if remedy.command else []
    return "\n\n".join([*blocks, "The whole report:", markdown_code(page)])


def digest_tables(diagnosis: Diagnosis) -> dict[str, Rows]:
    """By artifact name, without the empty ones."""
    classes: Rows = [
        {
            "class": line.label,
            "precision": round(line.precision.value, 3),
            "recall": round(line.recall.value, 3),
            "f1": round(line.f1.value, 3),
            "support": line.support,
        }
        for line in diagnosis.scorecard.weakest_first()
    ]
    errors = diagnosis.errors.head(_ROWS).select(
        "label",
        "predicted",
        pl.col("confidence").round(3),
        pl.col("causes").list.join(", "),
        text=pl.col("excerpt").str.head(_EXCERPT_CHARS),
    )
    tables = {
        "classes": classes,
        "confusions": diagnosis.pairs.head(_ROWS).to_dicts(),
        "errors": errors.to_dicts(),
    }
    return {name: rows for name, rows in tables.items() if rows}
