"""How far a model hears its labels, and how far the pool. The labels decide, out of fold."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from newsbayes.models.scorers.naive_bayes import Floats, log_posterior

_POOL_ALONE = 2.5  # the pool's weight with nothing beside it, in standard deviations of its scores
_ARTICLES_A_LABEL = 10  # until the labels say otherwise, so many of the pool's are worth one
_PRIOR_SPREAD = np.array([0.3, 1.0, 0.3])
# A class without labels may take this share of the other classes' labelled articles, and a few.
_MOST_TAKEN, _FEW = 0.02, 3
NEVER = -20.0  # the bias of a class of which nothing is known


@dataclass(frozen=True)
class Classes:
    """What is known of each class. The arrays are (n_classes,)."""

    sizes: NDArray[np.int64]  # in labels
    thinness: Floats
    is_matched: NDArray[np.bool_]  # by a keyword, in some article of the pool

    @property
    def is_known(self) -> NDArray[np.bool_]:
        return self.is_matched | (self.sizes > 0)

    def centring(self) -> Floats:
        """(n_classes, n_classes) Takes from scores their mean over the labelled classes."""
        among = self.sizes > 0 if np.count_nonzero(self.sizes) > 1 else self.is_known
        return np.asarray((np.eye(len(among)) - among[:, None] / among.sum()) * self.is_known)


@dataclass(frozen=True)
class Blend:
    """A class's logit is labels * its score from the labels + pool * that from the pool + bias."""

    labels: Floats  # (n_classes,)
    pool: Floats
    bias: Floats
    pool_share: float

    @classmethod
    def of(
        cls,
        from_labels: Floats,
        from_pool: Floats,
        true: NDArray[np.integer],
        classes: Classes,
        pool_articles: int,
    ) -> Self:
        """From centred out-of-fold scores, (n_articles, n_classes); the pool's have unit spread."""
        labelled = np.flatnonzero(classes.sizes)
        # The pool's reading takes all classes as about equally common; the labels may know better.
        log_shares = np.log1p(np.bincount(true, minlength=len(classes.sizes)))
        log_shares -= log_shares[labelled].mean() if len(labelled) else 0
        weights, spread = np.array([0, _POOL_ALONE, 0]), 0.0
        if len(labelled) > 1 and len(true):
            trust = pool_articles / (pool_articles + _ARTICLES_A_LABEL * classes.sizes.sum())
            inputs = np.stack(np.broadcast_arrays(from_labels, from_pool, log_shares))
            prior = np.array([1 - trust, trust * _POOL_ALONE, 0])
            weights = _most_probable(inputs[:, :, labelled], np.searchsorted(labelled, true), prior)
            spread = float(from_labels[:, labelled].std())
        # The labels know little of a thin class, so there the pool speaks in their place.
        labels = weights[0] * (1 - classes.thinness)
        pool = weights[1] + weights[0] * spread * classes.thinness
        bias = weights[2] * log_shares * (1 - classes.thinness)
        bias = np.where(classes.is_known, bias, NEVER)
        bias -= _excess(from_labels * labels + from_pool * pool + bias, classes)
        return cls(labels, pool, bias, weights[1] / (weights[1] + weights[0] * spread + 1e-9))

    def logits(self, from_labels: Floats, from_pool: Floats) -> Floats:
        return from_labels * self.labels + from_pool * self.pool + self.bias


def _most_probable(inputs: Floats, true: NDArray[np.integer], prior: Floats) -> Floats:
    """A weight, never negative, for each of the inputs, (n_inputs, n_articles, n_classes)."""
    from scipy.optimize import minimize

    rows = np.arange(len(true))

    def loss(weights: Floats) -> tuple[float, Floats]:
        log_p = log_posterior(np.tensordot(weights, inputs, axes=1))
        slope = np.exp(log_p)
        slope[rows, true] -= 1
        away = (weights - prior) / _PRIOR_SPREAD
        gradient = np.tensordot(inputs, slope, axes=2) + away / _PRIOR_SPREAD
        return away @ away / 2 - log_p[rows, true].sum(), gradient

    bounds = [(0, None), (0.01, None), (0, None)]
    return np.asarray(minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=bounds).x)


def _excess(logits: Floats, classes: Classes) -> Floats:
    """(n_classes,) What to take from a class without labels, so that it spares the others'."""
    allowed = int(_MOST_TAKEN * len(logits)) + _FEW
    if len(logits) <= allowed:
        return np.zeros(logits.shape[1])
    leads = logits - logits[:, classes.sizes > 0].max(axis=1, keepdims=True)
    return np.asarray(np.maximum(np.sort(leads, axis=0)[-allowed - 1], 0))
