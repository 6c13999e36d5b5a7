"""Scores from a confusion matrix. Leading axes are kept, so a bootstrap is one call."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]

ECE_BINS = 15


def confusion(
    true: NDArray[np.integer], predicted: NDArray[np.integer], n_classes: int
) -> NDArray[np.int64]:
    """(n_classes, n_classes) A row a true class, a column a predicted one."""
    cells = true.astype(np.int64) * n_classes + predicted
    return np.bincount(cells, minlength=n_classes**2).reshape(n_classes, n_classes)


@dataclass(frozen=True)
class Metrics:
    """Each field is (..., n_classes). A ratio with nothing to divide by is zero."""

    right: NDArray[np.integer]
    support: NDArray[np.integer]
    predicted: NDArray[np.integer]

    @classmethod
    def of(cls, matrix: NDArray[np.integer]) -> Self:
        return cls(np.diagonal(matrix, axis1=-2, axis2=-1), matrix.sum(-1), matrix.sum(-2))

    @property
    def precision(self) -> Values:
        return _ratio(self.right, self.predicted)

    @property
    def recall(self) -> Values:
        return _ratio(self.right, self.support)

    @property
    def f1(self) -> Values:
        return _ratio(2 * self.right, self.support + self.predicted)

    @property
    def accuracy(self) -> Values:
        return self.weighted(self.recall)

    @property
    def macro_f1(self) -> Values:
        return self.macro(self.f1)

    @property
    def micro_f1(self) -> Values:
        return _ratio(2 * self.right.sum(axis=-1), (self.support + self.predicted).sum(axis=-1))

    def macro(self, values: Values) -> Values:
        """The mean over the classes that occur or are predicted, as scikit-learn takes it."""
        present = (self.support + self.predicted > 0).sum(axis=-1)
        return _ratio(values.sum(axis=-1), present)

    def weighted(self, values: Values) -> Values:
        return _ratio((values * self.support).sum(axis=-1), self.support.sum(axis=-1))


def _ratio(part: NDArray[np.number], whole: NDArray[np.integer]) -> Values:
    return np.asarray(part / np.maximum(whole, 1))


def confidence_bins(confidence: NDArray[np.floating]) -> NDArray[np.int64]:
    return np.minimum((confidence * ECE_BINS).astype(np.int64), ECE_BINS - 1)


def calibration_error(confidence: NDArray[np.floating], right: NDArray[np.bool_]) -> float:
    """The expected calibration error over equal-width bins."""
    gaps = np.bincount(confidence_bins(confidence), confidence - right)
    return float(np.abs(gaps).sum() / max(len(right), 1))
