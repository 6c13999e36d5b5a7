"""What moving a threshold does, and whether confidence can be taken at its word."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes.models.metrics import Values, confidence_bins

_POINTS = 50


def precision_recall(
    probabilities: Values, true: NDArray[np.integer], classes: Sequence[str]
) -> pl.DataFrame:
    """If each class took every article that gives it at least `threshold`, at even recalls."""
    names = ("threshold", "precision", "recall")
    parts = [pl.DataFrame(schema={"label": pl.String, **dict.fromkeys(names, pl.Float64)})]
    for index in np.unique(true[true < len(classes)]).tolist():
        scores = probabilities[:, index]
        thresholds, taken, hits = _sweep(scores, true == index, scores[true == index])
        columns = dict(zip(names, (thresholds, hits / taken, hits / hits[-1]), strict=True))
        parts.append(pl.DataFrame({"label": classes[index], **columns}))
    return pl.concat(parts)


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
