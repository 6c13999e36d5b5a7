"""The charts of the error report, for the page and for the Prefect UI."""

from dataclasses import dataclass
from typing import Self

import polars as pl

from newsbayes.evaluation.causes import CAUSES, UNEXPLAINED
from newsbayes.evaluation.diagnosis import Diagnosis
from newsbayes.reports.charts import bar_chart, line_chart

_CURVES_A_CHART = 5
_BARS = 15
_LEAST_IN_BIN = 5


@dataclass(frozen=True)
class ErrorCharts:
    """Each is an SVG."""

    f1: str
    causes: str
    reliability: str
    acceptance: str
    precision_recall: tuple[str, ...]

    @classmethod
    def of(cls, diagnosis: Diagnosis) -> Self:
        weakest = diagnosis.scorecard.weakest_first()
        counts = {c.name: diagnosis.cause_counts[c.key] for c in (*CAUSES, UNEXPLAINED)}
        bins = diagnosis.reliability.filter(pl.col("articles") >= _LEAST_IN_BIN)
        return cls(
            f1=bar_chart(
                {line.label: line.f1.value for line in weakest[:_BARS]},
                x_label="F1",
                title="Classes, weakest first",
            ),
            causes=bar_chart(counts, x_label="errors", title="Causes"),
            reliability=line_chart(
                {
                    "this model": bins.select("confidence", "accuracy").rows(),
                    "ideal": [(0, 0), (1, 1)],
                },
                x_label="confidence",
                y_label="share that is right",
                title="Reliability",
            ),
            acceptance=line_chart(
                {
                    "most confident first": diagnosis.acceptance.select(
                        "accepted", "accuracy"
                    ).rows()
                },
                x_label="share accepted without review",
                y_label="accuracy of what is accepted",
                title="Accuracy against the share accepted",
            ),
            precision_recall=_curves(diagnosis),
        )


def _curves(diagnosis: Diagnosis) -> tuple[str, ...]:
    """Classes with a target come first, and then the weakest."""
    # The plunge toward a recall of 1 would squeeze the useful part against the top.
    floors = {line.label: line.precision.value / 2 for line in diagnosis.scorecard.classes}
    is_useful = pl.col("precision") >= pl.col("label").replace_strict(floors)
    by_class = diagnosis.precision_recall.filter(is_useful).partition_by("label", as_dict=True)
    targeted = [outcome.label for outcome in diagnosis.targets if outcome.label]
    weakest = [line.label for line in diagnosis.scorecard.weakest_first()]
    labels = [label for label in dict.fromkeys([*targeted, *weakest]) if (label,) in by_class]
    return tuple(
        line_chart(
            {
                label: by_class[label,].select("recall", "precision").rows()
                for label in labels[start : start + _CURVES_A_CHART]
            },
            x_label="recall",
            y_label="precision",
            title="Precision against recall",
        )
        for start in range(0, len(labels), _CURVES_A_CHART)
    )
