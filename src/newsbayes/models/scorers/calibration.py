"""From scores to probabilities that can be taken at their word.

p = trust * softmax(sharpness * scores) + (1 - trust) / n_classes. Sharpness and trust follow how
much of the text the model knows. Neither changes the order of an article's classes.
"""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from newsbayes.features.weighting import Vectors
from newsbayes.models.folds import FOLDS
from newsbayes.models.scorers.naive_bayes import Floats, log_posterior

_PENALTY = 20.0
_MOST_ARTICLES = 12_000
_LEAST_TRUST = 0.01


@dataclass(frozen=True)
class Familiarity:
    """How much of each article the model knows. The first view is that of single words."""

    coverage: NDArray[np.float32]  # (n_articles, n_views)
    known_words: NDArray[np.int64]  # (n_articles,)

    @classmethod
    def of(cls, vectors: Sequence[Vectors]) -> Self:
        return cls(np.stack([vector.coverage for vector in vectors], axis=1), vectors[0].known)

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        return cls(
            np.concatenate([part.coverage for part in parts]),
            np.concatenate([part.known_words for part in parts]),
        )

    def __getitem__(self, rows: NDArray[np.bool_] | slice) -> Self:
        return type(self)(self.coverage[rows], self.known_words[rows])


class Calibration(BaseModel):
    """Each tuple has an entry a feature; `sharpness` and `trust` begin with an intercept."""

    model_config = ConfigDict(frozen=True)

    low: tuple[float, ...]
    high: tuple[float, ...]
    centre: tuple[float, ...]
    spread: tuple[float, ...]
    sharpness: tuple[float, ...]
    trust: tuple[float, ...]
    least_coverage: float
    """Training saw next to nothing below this, so trust falls from here to none."""

    def probabilities(self, logits: Floats, familiarity: Familiarity) -> NDArray[np.float64]:
        """(n_articles, n_classes)"""
        design = self._design(_features(logits, familiarity))
        # Sums along a row, not a matrix product, whose rounding would depend on the batch.
        sharpness = np.exp((design * self.sharpness).sum(axis=1))
        trust = 1 / (1 + np.exp(-(design * self.trust).sum(axis=1)))
        familiar = familiarity.coverage[:, 0] / max(self.least_coverage, 1e-9)
        trust = (trust * np.clip(familiar, _LEAST_TRUST, 1))[:, None]
        sure = np.exp(log_posterior(logits * sharpness[:, None]))
        return np.asarray(trust * sure + (1 - trust) / logits.shape[1], np.float64)

    def _design(self, features: Floats) -> Floats:
        """Held to the range that training saw: a fitted slope says nothing beyond it."""
        scaled = (np.clip(features, self.low, self.high) - self.centre) / self.spread
        return np.column_stack([np.ones(len(features)), scaled])


def fit_calibration(
    logits: Floats, familiarity: Familiarity, classes: NDArray[np.integer]
) -> Calibration:
    """Maximum likelihood on out-of-fold `logits` (n_articles, n_classes)."""
    from scipy.optimize import minimize

    rows = slice(None, None, 1 + len(classes) // _MOST_ARTICLES)
    logits, familiarity, classes = logits[rows], familiarity[rows], classes[rows]
    features = _features(logits, familiarity)
    n_articles, n_features = features.shape
    seen = features if n_articles else np.zeros((1, n_features))
    low, high = np.quantile(seen, [0.005, 0.995], axis=0)
    unfitted = Calibration(
        low=low.tolist(),
        high=high.tolist(),
        centre=seen.mean(axis=0).tolist(),
        spread=np.maximum(seen.std(axis=0), 0.02).tolist(),
        sharpness=(),
        trust=(),
        least_coverage=least_coverage(familiarity),
    )
    design = unfitted._design(features)
    scores = np.ascontiguousarray((logits - logits.max(axis=1, keepdims=True)).T, np.float64)
    true = classes, np.arange(n_articles)
    chance = 1 / logits.shape[1]
    start = np.zeros((2, 1 + n_features))
    start[1, 0] = 4.0
    penalty = np.full_like(start, _PENALTY)
    penalty[:, 0] = 1.0

    def loss(point: Floats) -> tuple[float, Floats]:
        step = point.reshape(start.shape) - start
        log_sharpness, trust_logit = np.clip((start + step) @ design.T, -20, 20)
        sharpness, trust = np.exp(log_sharpness), 1 / (1 + np.exp(-trust_logit))
        sure = np.exp(np.maximum(scores * sharpness, -100))
        sure /= sure.sum(axis=0)
        likelihood = trust * sure[true] + (1 - trust) * chance
        lead = scores[true] - (sure * scores).sum(axis=0)
        slopes = [
            trust * sure[true] * lead * sharpness,
            (sure[true] - chance) * trust * (1 - trust),
        ]
        value = -np.log(likelihood).sum() + (penalty * step**2).sum() / 2
        return value, (penalty * step - (slopes / likelihood) @ design).ravel()

    options = {"maxiter": 60, "ftol": 1e-6}
    best = minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", options=options).x
    sharpness, trust = map(tuple, best.reshape(start.shape).tolist())
    return unfitted.model_copy(update={"sharpness": sharpness, "trust": trust})


def calibrate_folds(
    logits: Floats,
    familiarity: Familiarity,
    classes: NDArray[np.integer],
    fold_of: NDArray[np.integer],
    threads: Executor,
) -> tuple[Calibration, NDArray[np.float64]]:
    """The calibration of all rows, and each row's probabilities by that of the other folds."""

    def without(fold: int) -> Calibration:
        rows = fold_of != fold
        return fit_calibration(logits[rows], familiarity[rows], classes[rows])

    *calibrations, whole = threads.map(without, range(FOLDS + 1))
    probabilities = np.empty(logits.shape)
    for fold, calibration in enumerate(calibrations):
        rows = fold_of == fold
        probabilities[rows] = calibration.probabilities(logits[rows], familiarity[rows])
    return whole, probabilities


def least_coverage(familiarity: Familiarity) -> float:
    """The coverage of words below which these articles hardly ever fall."""
    words = familiarity.coverage[:, 0].astype(np.float64)
    return float(np.quantile(words, 0.02)) * 0.75 if len(words) else 0


def _features(logits: Floats, familiarity: Familiarity) -> Floats:
    size = np.log1p(np.ptp(logits, axis=1))
    return np.column_stack([familiarity.coverage, np.log1p(familiarity.known_words), size])
