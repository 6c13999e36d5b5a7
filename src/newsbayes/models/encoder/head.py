"""The head: a logistic regression from an encoder's vectors to the classes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from newsbayes.models.encoder.weights import Vectors
from newsbayes.models.scorers.naive_bayes import log_posterior
from newsbayes.models.unlabelled.soft_counts import Table

_PENALTY, _BIAS_PENALTY = 200.0, 1.0  # of the squared weights, on standardised vectors
_LABEL_WEIGHT = 3.0  # in articles of the pool
_ROUNDS, _SHARPNESS, _SURE = 4, 6.0, 1.5
_SHRINKAGE = 1.5  # of the vectors' correlations
_FEWEST_GUESSES = 20


@dataclass(frozen=True)
class Space:
    """The standardised vectors of the labelled articles and of the pool's."""

    vectors: Vectors  # of the labelled articles, as the encoder gave them
    centre: Table
    scale: Table
    labelled: Table  # (n_articles, width)
    pool: Table

    @classmethod
    def of(cls, vectors: Vectors, labelled: int) -> Self:
        """From the vectors of so many labelled articles, and then the pool's."""
        values = vectors.astype(np.float32)
        centre, scale = values.mean(axis=0), 1 / (values.std(axis=0) + np.float32(1e-4))
        values -= centre
        values *= scale
        return cls(vectors[:labelled], centre, scale, values[:labelled], values[labelled:])

    def guesses(self, rows: NDArray[np.bool_], members: NDArray[np.bool_], first: Table) -> Table:
        """(n_pool, n_classes) The pool's shares in the classes, from the counts' `first` guesses.

        Each round moves the classes' centres to their articles, and gives each article to the
        nearest. Only these `rows` of the labels are read.
        """
        is_known = first.any(axis=0) | members[rows].any(axis=0)
        if len(first) < _FEWEST_GUESSES or is_known.sum() < 2:
            return first
        labels, shares = _shares(members[rows])[:, is_known] * _LABEL_WEIGHT, first[:, is_known]
        spread = self.pool.T @ self.pool / len(self.pool)
        inverse = np.linalg.inv(spread + _SHRINKAGE * np.eye(len(spread), dtype=np.float32))
        whitened = self.pool @ inverse
        # An article's own pull on a centre is taken out, or it would only confirm its first guess.
        own = (whitened * self.pool).sum(axis=1, keepdims=True)
        anchors = self.labelled[rows].T @ labels
        for _ in range(_ROUNDS):
            sizes = labels.sum(axis=0) + shares.sum(axis=0) + np.float32(1e-3)
            scores = (whitened @ (anchors + self.pool.T @ shares) - own * shares) / sizes
            # All classes start level, or the first to lead would take the pool.
            scores -= scores.mean(axis=0)
            scores -= scores.mean(axis=1, keepdims=True)
            shares = np.exp(log_posterior(scores * _SHARPNESS / (scores.std() + 1e-9)))
            shares = (shares * shares.max(axis=1, keepdims=True) ** _SURE).astype(np.float32)
        found = np.zeros_like(first)
        found[:, is_known] = shares
        return found

    def head(
        self, rows: NDArray[np.bool_], members: NDArray[np.bool_], guesses: Table | None
    ) -> Table:
        """(width + 1, n_classes) Weights for raw vectors, and last the bias."""
        inputs, targets = self.labelled[rows], _shares(members[rows])
        if guesses is not None:
            inputs = np.vstack([inputs, self.pool])
            targets = np.vstack([targets, guesses / np.float32(_LABEL_WEIGHT)])
        fitted = _regression(inputs, targets)
        weights = fitted[:-1] * self.scale[:, None]
        return np.vstack([weights, fitted[-1] - self.centre @ weights])


def _shares(members: NDArray[np.bool_]) -> Table:
    """An article's labels share a weight of 1."""
    return np.asarray(members / members.sum(axis=1, keepdims=True), np.float32)


def _regression(inputs: Table, targets: Table) -> Table:
    """Softmax regression on soft targets, whose sum along a row is that row's weight."""
    from scipy.optimize import minimize

    shape, mass = (inputs.shape[1] + 1, targets.shape[1]), targets.sum(axis=1, keepdims=True)
    penalty = np.repeat([_PENALTY, _BIAS_PENALTY], [inputs.shape[1] * shape[1], shape[1]])

    def loss(point: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        table = point.reshape(shape).astype(np.float32)
        log_p = log_posterior(inputs @ table[:-1] + table[-1])
        slope = (mass * np.exp(np.maximum(log_p, -40)) - targets).astype(np.float32)
        gradient = np.vstack([inputs.T @ slope, slope.sum(axis=0)])
        value = penalty @ point**2 / 2 - (targets * log_p).sum(dtype=np.float64)
        return value, gradient.ravel() + penalty * point

    options = {"maxiter": 80, "ftol": 1e-5}
    best = minimize(loss, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", options=options).x
    return np.asarray(best.reshape(shape), np.float32)
