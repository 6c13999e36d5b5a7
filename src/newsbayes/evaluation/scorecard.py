"""Precision, recall and F1 for each class and on average, with intervals."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from newsbayes.models.intervals import Estimate
from newsbayes.models.metrics import Metrics, Values

SMALL_SUPPORT = 30

_RESAMPLES = 400


@dataclass(frozen=True)
class Line:
    """One class, or an average over classes."""

    label: str
    precision: Estimate
    recall: Estimate
    f1: Estimate
    support: int


@dataclass(frozen=True)
class Scorecard:
    """Shares have Wilson's interval; F1 and the averages, a bootstrap's."""

    accuracy: Estimate
    macro: Line
    weighted: Line
    classes: tuple[Line, ...]

    @classmethod
    def of(cls, matrix: NDArray[np.int64], classes: Sequence[str]) -> Self:
        metrics, draws = Metrics.of(matrix), _resampled(matrix)
        total, f1 = int(matrix.sum()), draws.f1
        measures = (draws.precision, draws.recall, f1)

        def average(label: str, means: Sequence[Values]) -> Line:
            precision, recall, f1 = map(Estimate.of_draws, means)
            return Line(label, precision, recall, f1, total)

        lines = (
            Line(
                label,
                Estimate.of_share(metrics.right[index], metrics.predicted[index]),
                Estimate.of_share(metrics.right[index], metrics.support[index]),
                Estimate.of_draws(f1[:, index]),
                int(metrics.support[index]),
            )
            for index, label in enumerate(classes)
        )
        return cls(
            Estimate.of_share(metrics.right.sum(), total),
            average("macro", [draws.macro(values) for values in measures]),
            average("weighted", [draws.weighted(values) for values in measures]),
            tuple(lines),
        )

    def weakest_first(self) -> list[Line]:
        """The classes that have articles."""
        return sorted((c for c in self.classes if c.support), key=lambda line: line.f1.value)


def _resampled(matrix: NDArray[np.int64]) -> Metrics:
    """The matrix itself, and then a bootstrap of its cells."""
    true, predicted = np.nonzero(matrix)
    counts = matrix[true, predicted]
    draws = np.random.default_rng(0).multinomial(counts.sum(), counts / counts.sum(), _RESAMPLES)
    draws = np.vstack([counts, draws])
    one_hot = sparse.eye_array(len(matrix), dtype=np.int64, format="csr")
    right = (draws * (true == predicted)) @ one_hot[true]
    return Metrics(right, draws @ one_hot[true], draws @ one_hot[predicted])
