"""Precision, recall and F1 with their intervals, and the curves that a threshold moves along."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from newsbayes.models.filing.tree import Tree
from newsbayes.models.intervals import Estimate
from newsbayes.models.metrics import Metrics, Values, confidence_bins

SMALL_SUPPORT = 30

_RESAMPLES = 400
_POINTS = 50


@dataclass(frozen=True)
class ClassScores:
    """The scores of one class, or their average over classes."""

    label: str
    precision: Estimate
    recall: Estimate
    f1: Estimate
    support: int


@dataclass(frozen=True)
class Scorecard:
    """A confusion matrix's scores. Classes have Wilson's intervals, and averages a bootstrap's."""

    accuracy: Estimate
    macro: ClassScores
    weighted: ClassScores
    classes: tuple[ClassScores, ...]

    @classmethod
    def of(cls, matrix: NDArray[np.int64], classes: Sequence[str]) -> Self:
        metrics, draws = Metrics.of(matrix), _resampled(matrix)
        total, measures = int(matrix.sum()), (draws.precision, draws.recall, draws.f1)

        def average(label: str, means: Sequence[Values]) -> ClassScores:
            precision, recall, f1 = map(Estimate.of_draws, means)
            return ClassScores(label, precision, recall, f1, total)

        return cls(
            Estimate.of_share(metrics.right.sum(), total),
            average("macro", [draws.macro(values) for values in measures]),
            average("weighted", [draws.weighted(values) for values in measures]),
            class_scores(metrics, classes),
        )

    def weakest_first(self) -> list[ClassScores]:
        """The classes that have articles."""
        return sorted((c for c in self.classes if c.support), key=lambda line: line.f1.value)


def class_scores(metrics: Metrics, classes: Sequence[str]) -> tuple[ClassScores, ...]:
    counts = zip(classes, metrics.right, metrics.predicted, metrics.support, strict=True)
    return tuple(
        ClassScores(
            label,
            Estimate.of_share(right, predicted),
            Estimate.of_share(right, support),
            _f1(right, support + predicted),
            int(support),
        )
        for label, right, predicted, support in counts
    )


def _f1(right: int, labelled_and_predicted: int) -> Estimate:
    """F1, whose interval follows from that of the Jaccard index J, a share: F1 = 2J / (1 + J).

    A bootstrap would give a class with no error, or no hit, an interval of no width.
    """
    jaccard = Estimate.of_share(right, labelled_and_predicted - right)
    return Estimate(*(2 * share / (1 + share) for share in astuple(jaccard)))


def _resampled(matrix: NDArray[np.int64]) -> Metrics:
    """The matrix itself, and then a bootstrap of its cells."""
    true, predicted = np.nonzero(matrix)
    counts = matrix[true, predicted]
    draws = np.random.default_rng(0).multinomial(counts.sum(), counts / counts.sum(), _RESAMPLES)
    draws = np.vstack([counts, draws])
    one_hot = sparse.eye_array(len(matrix), dtype=np.int64, format="csr")
    right = (draws * (true == predicted)) @ one_hot[true]
    return Metrics(right, draws @ one_hot[true], draws @ one_hot[predicted])


def precision_recall(
    probabilities: Values, members: NDArray[np.bool_], classes: Sequence[str]
) -> pl.DataFrame:
    """Each class's curve, if it took every article that gives it at least `threshold`.

    The classes may go beyond the model's. A parent's name as a label says nothing of a child.
    """
    bare = Tree.of(classes).bare
    names = ("threshold", "precision", "recall")
    parts = [pl.DataFrame(schema={"label": pl.String, **dict.fromkeys(names, pl.Float64)})]
    for index in np.flatnonzero(members[:, : probabilities.shape[1]].any(axis=0)).tolist():
        rows = members[:, index] | ~members[:, bare[index]]
        scores, is_member = probabilities[rows, index], members[rows, index]
        thresholds, taken, hits = _sweep(scores, is_member, scores[is_member])
        columns = dict(zip(names, (thresholds, hits / taken, hits / hits[-1]), strict=True))
        parts.append(pl.DataFrame({"label": classes[index], **columns}))
    return pl.concat(parts)


def recalls_at(curves: pl.DataFrame, precisions: Sequence[float]) -> dict[str, list[float | None]]:
    """For each class of `precision_recall`, the best recall that keeps each precision."""
    best = curves.group_by("label", maintain_order=True).agg(
        pl.col("recall").filter(pl.col("precision") >= level).max().alias(str(level))
        for level in precisions
    )
    return {label: recalls for label, *recalls in best.iter_rows()}


def acceptance(confidence: Values, right: NDArray[np.bool_]) -> pl.DataFrame:
    """The share `accepted` and its `accuracy`, if all less confident ones went to review."""
    thresholds, taken, hits = _sweep(confidence, right, confidence)
    return pl.DataFrame(
        {"threshold": thresholds, "accepted": taken / len(right), "accuracy": hits / taken}
    )


def reliability(confidence: Values, right: NDArray[np.bool_]) -> pl.DataFrame:
    """The mean `confidence` and the `accuracy` in each bin of the calibration error."""
    rows = {"bin": confidence_bins(confidence), "confidence": confidence, "accuracy": right}
    bins = pl.DataFrame(rows).group_by("bin").agg(pl.all().mean(), articles=pl.len())
    return bins.sort("bin").drop("bin")


def _sweep(
    scores: Values, is_hit: NDArray[np.bool_], stops: Values
) -> tuple[Values, NDArray[np.intp], NDArray[np.intp]]:
    """Falling quantiles of `stops`, and how many rows and how many hits score at least each."""
    shares = np.linspace(0, 1, _POINTS, endpoint=False)
    thresholds = np.unique(np.quantile(stops, shares, method="lower"))[::-1]
    taken, hits = (
        len(part) - np.searchsorted(np.sort(part), thresholds) for part in (scores, scores[is_hit])
    )
    return thresholds, taken, hits
