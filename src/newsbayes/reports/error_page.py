"""The error report as one page."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from newsbayes.evaluation.causes import CAUSES, UNEXPLAINED
from newsbayes.evaluation.diagnosis import Diagnosis
from newsbayes.evaluation.scorecard import SMALL_SUPPORT, Scorecard
from newsbayes.reports.error_charts import ErrorCharts
from newsbayes.reports.findings import describe_outcome
from newsbayes.reports.pages import render_page
from newsbayes.reports.questions import answers
from newsbayes.reports.remedies import Remedy

_MATRIX_CLASSES = 30
_PRECISIONS = (0.8, 0.9, 0.95, 0.98, 0.99)


def error_page(
    diagnosis: Diagnosis,
    baselines: Mapping[str, Scorecard],
    findings: Sequence[str],
    charts: ErrorCharts,
    remedies: Sequence[Remedy],
) -> str:
    listed, matrix = diagnosis.listed(), diagnosis.matrix
    errors = matrix.sum(axis=0) + matrix.sum(axis=1) - 2 * matrix.diagonal()
    pairs = diagnosis.pairs.with_row_index("pair")
    listed = listed.join(pairs, on=["label", "predicted"], maintain_order="left")
    listed_pairs = listed.group_by("pair", "label", "predicted", "errors").len().sort("pair")
    return render_page(
        "error_report.html",
        d=diagnosis,
        card=diagnosis.judged.card,
        is_train=diagnosis.judged.kind == "train",
        baselines=baselines,
        findings=findings,
        charts=charts,
        remedies=remedies,
        small_support=SMALL_SUPPORT,
        shown=np.sort(np.argsort(-errors, kind="stable")[:_MATRIX_CLASSES]).tolist(),
        matrix=matrix.tolist(),
        answers=answers(diagnosis),
        precisions=_PRECISIONS,
        recalls_left=_recalls_left(diagnosis.precision_recall),
        describe_outcome=describe_outcome,
        listed=listed.to_dicts(),
        listed_pairs={(row["label"], row["predicted"]): row for row in listed_pairs.to_dicts()},
        causes={cause.key: cause for cause in (*CAUSES, UNEXPLAINED)},
    )


def _recalls_left(curves: pl.DataFrame) -> dict[str, list[float | None]]:
    best = curves.group_by("label", maintain_order=True).agg(
        pl.col("recall").filter(pl.col("precision") >= level).max().alias(str(level))
        for level in _PRECISIONS
    )
    return {label: recalls for label, *recalls in best.iter_rows()}
