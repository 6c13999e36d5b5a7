"""The error report as one page, and its charts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import polars as pl

from newsbayes.evaluation.diagnosis import EXCERPT_CHARS, PRECISIONS, Diagnosis
from newsbayes.evaluation.findings import Finding, target_finding
from newsbayes.evaluation.scores import SMALL_SUPPORT
from newsbayes.i18n import _
from newsbayes.models.card import ModelCard
from newsbayes.reports.charts import Chart, bar_chart, line_chart
from newsbayes.reports.errors.error_files import RemedyFile
from newsbayes.reports.errors.findings import (
    BASELINES,
    QUESTIONS,
    cause_name,
    cause_rule,
    say,
    say_all,
)
from newsbayes.reports.filing import levels_line, several_line
from newsbayes.reports.pages import render_page
from newsbayes.reports.promise import basis
from newsbayes.results.problems import Problem

_MATRIX_CLASSES = 40
_PRINTED_COLUMNS = 18  # that fit across a sheet of paper at full size
_LISTED_ERRORS, _LISTED_CHARS = 5_000, 60
_CURVES_A_CHART = 5
_BARS = 15
_LEAST_IN_BIN = 5


@dataclass(frozen=True)
class ErrorReport:
    """All that the report shows. Without a fair sample of labels there is no diagnosis."""

    card: ModelCard
    written_at: datetime
    findings: Sequence[Finding]
    examples: Mapping[str, str]
    """The start of each article that `card.pool` names, by its id."""
    diagnosis: Diagnosis | None = None
    files: Sequence[tuple[str, int]] = ()
    """The files that were evaluated, each with its number of rows."""
    hard_labels: int = 0
    outlook: Finding | None = None
    answers: Mapping[str, Sequence[Finding]] | None = None
    remedies: Sequence[RemedyFile] = ()
    held_back: Problem | None = None
    """Why the gate refused the model, and the command that mends it."""


def error_page(report: ErrorReport) -> str:
    if (diagnosis := report.diagnosis) is None:
        return render_page("model_report.html", r=report, card=report.card, say=say)
    shown = diagnosis.most_confused_classes(_MATRIX_CLASSES)
    pairs = diagnosis.pairs.with_row_index("pair")
    errors = diagnosis.errors.join(pairs, on=["label", "predicted"], maintain_order="left")
    explained = diagnosis.explained.join(errors.select("row", "pair"), on="row")
    return render_page(
        "error_report.html",
        r=report,
        d=diagnosis,
        card=report.card,
        basis=basis,
        levels_line=levels_line,
        several_line=several_line,
        is_train=diagnosis.judged.kind == "train",
        say=say,
        say_all=say_all,
        cause_name=cause_name,
        cause_rule=cause_rule,
        target_finding=target_finding,
        baselines=BASELINES,
        questions=QUESTIONS,
        small_support=SMALL_SUPPORT,
        precisions=PRECISIONS,
        excerpt_chars=EXCERPT_CHARS,
        curves=precision_recall_charts(diagnosis),
        confidence_charts=confidence_charts(diagnosis),
        shown=shown,
        print_zoom=round(min(1, (_PRINTED_COLUMNS + 8) / (len(shown) + 12)), 2),
        matrix=diagnosis.matrix.tolist(),
        pairs={(row["label"], row["predicted"]): row for row in pairs.to_dicts()},
        explained=[
            row | _evidence(row)
            for row in explained.sort("pair", "confidence", descending=[False, True]).to_dicts()
        ],
        unexplained=_without_evidence(errors.join(explained, on="row", how="anti")),
    )


def summary_charts(diagnosis: Diagnosis) -> list[Chart]:
    weakest = {line.label: line.f1.value for line in diagnosis.scorecard.weakest_first()[:_BARS]}
    counts = {cause_name(cause): count for cause, count in diagnosis.cause_counts.items()}
    return [
        bar_chart(weakest, x_label="F1", title=_("Classes, weakest first")),
        bar_chart(counts, x_label=_("Errors"), title=_("Causes")),
    ]


def confidence_charts(diagnosis: Diagnosis) -> list[Chart]:
    bins = diagnosis.reliability.filter(pl.col("articles") >= _LEAST_IN_BIN)
    accepted = diagnosis.acceptance.select("accepted", "accuracy").rows()
    return [
        line_chart(
            {_("This model"): bins["confidence", "accuracy"].rows(), _("Ideal"): [(0, 0), (1, 1)]},
            x_label=_("Confidence"),
            y_label=_("Accuracy"),
            title=_("Reliability"),
        ),
        line_chart(
            {_("The most confident first"): accepted},
            x_label=_("Share accepted without review"),
            y_label=_("Accuracy of what is accepted"),
            title=_("Accuracy against the share accepted"),
        ),
    ]


def precision_recall_charts(diagnosis: Diagnosis, most: int | None = None) -> list[Chart]:
    """The classes' curves, a few to a chart: those with a target first, and then the weakest."""
    # The plunge toward a recall of 1 would squeeze the useful part against the top.
    floors = {line.label: line.precision.value / 2 for line in diagnosis.scorecard.classes}
    is_useful = pl.col("precision") >= pl.col("label").replace_strict(floors)
    useful = diagnosis.precision_recall.filter(is_useful).select("label", "recall", "precision")
    curves = useful.rows_by_key("label")
    targeted = [outcome.label for outcome in diagnosis.targets if outcome.label]
    weakest = [line.label for line in diagnosis.scorecard.weakest_first()]
    labels = [label for label in dict.fromkeys([*targeted, *weakest]) if label in curves]
    return [
        line_chart(
            {label: curves[label] for label in labels[start : start + _CURVES_A_CHART]},
            x_label=_("Recall"),
            y_label=_("Precision"),
            title=_("Precision against recall"),
        )
        for start in range(0, len(labels), _CURVES_A_CHART)[:most]
    ]


def _evidence(error: Mapping[str, Any]) -> dict[str, object]:
    """The excerpt in `pieces` of (text, weight), and figures that add up as they are printed."""
    phrases = [p | {"weight": round(p["weight"], 2)} for p in error["phrases"] or ()]
    places = sorted((start, p["phrase"], p["weight"]) for p in phrases for start in p["starts"])
    pieces, end, text = [], 0, error["excerpt"]
    for start, phrase, weight in places:
        pieces += [(text[end:start], 0), (text[start : start + len(phrase)], weight)]
        end = start + len(phrase)
    margin = round(error["margin"], 2)
    return {
        "pieces": [*pieces, (text[end:], 0)],
        "phrases": phrases,
        "margin": margin,
        "rest": margin - sum(p["weight"] for p in phrases),
    }


def _without_evidence(errors: pl.DataFrame) -> dict[str, object]:
    """What the page's script lists when a pair is chosen. The pairs share the room evenly."""
    listed = errors.sort(pl.int_range(pl.len()).over("pair"), "pair").head(_LISTED_ERRORS)
    excerpt = pl.col("excerpt").str.head(_LISTED_CHARS)
    file = pl.col("file").fill_null("")
    rows = listed.select(
        "pair",
        pl.col("confidence").round(2),
        pl.when(pl.col("chars") > _LISTED_CHARS).then(excerpt + "…").otherwise(excerpt),
        (file.rank("dense") - 1).alias("file"),
        "position",
    )
    return {"files": listed.select(file.unique().sort()).to_series().to_list(), "rows": rows.rows()}
