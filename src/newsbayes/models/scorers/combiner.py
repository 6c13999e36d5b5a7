"""A small logistic regression from the scorers' out-of-fold scores to one score a class.

It is fitted in three steps, each starting from the last. The first finds how much a fixed mix of
the scorers is worth. The second gives each scorer its own weight for all classes, which fifty
examples can support. The third lets each class correct itself from the scores of the others; its
penalty keeps that at nothing until there are examples enough.

The less the fixed mix is worth, the less the later steps may depart from it. Two articles that
share rare terms each carry the other's label in their scores, across folds, so on labels that mean
nothing a free combiner would find contrasts between scorers that seem to hold out of fold.

With few examples, a contrast between two views that nearly repeat each other is noise, and its
negative weight turns words against the only class that has them. So there the weights have floors.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from newsbayes.features.views import View
from newsbayes.models.scorers.naive_bayes import Floats

_PRIOR_WEIGHT = 3.0  # what all scorers together start from, in standard deviations
_FULL_WORTH = 1.5  # below this weight, the penalties of the later steps rise
_SHARED_PENALTY = 2.0
_BIAS_PENALTY = 1.0
_FLOOR = 0.5  # of a group's default weight
_FLOOR_PENALTY = 1_000.0  # for going below it
_ENOUGH_FOR_CONTRASTS = 2_000  # articles, at which the floor and its penalty have faded to nothing
_CORRECTION_PENALTY = 200.0
_FEW_ARTICLES = 4_000  # at this many, that penalty is doubled, and it rises on as they get fewer
_MOST_INPUTS = 1_500  # past this, classes are corrected from the second step's sum alone
_ITERATIONS = 25


@dataclass(frozen=True)
class Combiner:
    mixing: NDArray[np.float32]  # (n_scorers, n_classes, n_classes)
    bias: NDArray[np.float32]  # (n_classes,)
    weights: tuple[float, ...]  # of the second step, in standard deviations of each scorer

    @classmethod
    def identity(cls, n_classes: int) -> Self:
        """For a recipe with one scorer."""
        return cls(np.eye(n_classes, dtype=np.float32)[None], np.zeros(n_classes, np.float32), (1,))

    def apply(self, scores: Floats) -> Floats:
        """From (n_scorers, n_classes, n_articles) to (n_articles, n_classes)."""
        logits: Floats = np.tensordot(scores, self.mixing, axes=([0, 1], [0, 1])) + self.bias
        return logits


@dataclass(frozen=True)
class _Truth:
    """The labels, as places in (n_classes, n_articles). An article's labels share a weight of 1."""

    places: tuple[NDArray[np.intp], NDArray[np.intp]]
    weights: NDArray[np.float32]

    @classmethod
    def of(cls, members: NDArray[np.bool_]) -> Self:
        articles, classes = np.nonzero(members)
        return cls((classes, articles), 1 / members.sum(axis=1, dtype=np.float32)[articles])


def floor_groups(scorers: Sequence[str], views: Iterable[View]) -> NDArray[np.intp]:
    """(n_scorers,) A number for each group of scorers whose weights have one floor for their sum.

    A view of the whole text is a group, since contrasts within it do help. A view of an end has too
    few terms to show any, so each of its scorers stands alone.
    """
    whole = {view.name for view in views if not view.is_end}
    groups = [view if (view := name.partition("/")[0]) in whole else name for name in scorers]
    return np.unique(groups, return_inverse=True)[1]


def fit_combiner(
    scores: NDArray[np.float32],
    members: NDArray[np.bool_],
    shares: Floats,
    groups: NDArray[np.intp],
) -> Combiner:
    """`scores` is (n_scorers, n_classes, n_articles), and `members` (n_articles, n_classes).

    `shares` (n_scorers,) says in what proportions to mix the scorers until the data says otherwise.
    `groups` are from `floor_groups`. The scores are used up.
    """
    n_scorers, n_classes, n_articles = scores.shape
    classes = _Truth.of(members)
    inputs = scores
    inputs -= scores.mean(axis=1, keepdims=True)
    spread = np.sqrt(np.einsum("kcn,kcn->k", inputs, inputs) / max(n_classes * n_articles, 1))
    scale = 1 / np.where(spread > 1e-5, spread, 1).astype(np.float32)
    inputs *= scale[:, None, None]

    mix = (shares / shares.sum()).astype(np.float32)
    mixed = np.tensordot(mix, inputs, axes=1)[None]
    found = _fit_shared(mixed, classes, np.array([_PRIOR_WEIGHT]), 1, np.zeros(1, np.intp), 0)
    worth = max(found[0].item(), 0.01)
    caution = max(_FULL_WORTH / worth, 1) ** 2
    lack = max(1 - n_articles / _ENOUGH_FOR_CONTRASTS, 0)
    prior = min(worth, _PRIOR_WEIGHT) * mix
    weights, bias = _fit_shared(inputs, classes, prior, caution, groups, lack)
    summed = np.tensordot(weights, inputs, axes=1)
    logits = summed + bias[:, None]
    mixing = weights[:, None, None] * np.eye(n_classes, dtype=np.float32)
    if n_scorers * n_classes <= _MOST_INPUTS:
        flat = inputs.reshape(n_scorers * n_classes, n_articles)
        mixing += _fit_correction(flat, logits, classes, caution).reshape(mixing.shape)
    else:
        mixing += mixing @ _fit_correction(summed, logits, classes, caution)
    mixing *= scale[:, None, None]
    mixing -= mixing.mean(axis=1, keepdims=True)  # which centres the scores, as was done above
    return Combiner(mixing, bias, tuple(weights.tolist()))


def _fit_shared(
    inputs: NDArray[np.float32],
    classes: _Truth,
    prior: Floats,
    caution: float,
    groups: NDArray[np.intp],
    lack: float,
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """A weight a scorer, drawn toward `prior`, and a bias a class.

    `lack` runs from 1, with no examples, to 0, with enough to do without floors.
    """
    n_scorers, n_classes, n_articles = inputs.shape
    flat = inputs.reshape(n_scorers, n_classes * n_articles)
    start = np.concatenate([prior, np.zeros(n_classes)])
    penalty = np.repeat([caution * _SHARED_PENALTY, _BIAS_PENALTY], [n_scorers, n_classes])
    floors, if_below = np.bincount(groups, lack * _FLOOR * prior), lack * _FLOOR_PENALTY
    curvature = np.diag(penalty)
    curvature[:n_scorers, :n_scorers] += 0.05 * (flat @ flat.T) / n_classes
    curvature[n_scorers:, n_scorers:] += 0.2 * np.diag(
        np.bincount(classes.places[0], classes.weights, n_classes)
    )

    def loss(step: NDArray[np.float32]) -> tuple[float, Floats]:
        weights, bias = np.split((start + step).astype(np.float32), [n_scorers])
        logits = (weights @ flat).reshape(n_classes, n_articles) + bias[:, None]
        value, slope = _cross_entropy(logits, classes)
        below = np.minimum(np.bincount(groups, weights) - floors, 0)
        value += (penalty @ step**2 + if_below * below @ below) / 2
        by_weight = flat @ slope.ravel() + if_below * below[groups]
        return value, np.concatenate([by_weight, slope.sum(axis=1)]) + penalty * step

    best = start + _minimise(loss, curvature, start.shape)
    return best[:n_scorers].astype(np.float32), best[n_scorers:].astype(np.float32)


def _fit_correction(
    inputs: NDArray[np.float32], logits: Floats, classes: _Truth, caution: float
) -> NDArray[np.float32]:
    """(n_inputs, n_classes), from `inputs` (n_inputs, n_articles)."""
    n_classes, n_articles = logits.shape
    penalty = caution * _CORRECTION_PENALTY * (1 + _FEW_ARTICLES / max(n_articles, 1))
    curvature = 0.2 * (inputs @ inputs.T) / n_classes + penalty * np.eye(len(inputs))

    def loss(step: NDArray[np.float32]) -> tuple[float, Floats]:
        value, slope = _cross_entropy(logits + step.T @ inputs, classes)
        size = float(np.square(step).sum())
        return value + penalty * size / 2, inputs @ slope.T + penalty * step

    return _minimise(loss, curvature, (len(inputs), n_classes))


def _cross_entropy(logits: Floats, classes: _Truth) -> tuple[float, Floats]:
    """The summed loss of (n_classes, n_articles) logits, and its slope in each."""
    true, weights = classes.places, classes.weights
    # Far below the maximum, exp gives subnormal numbers, which slow every later product.
    shifted = logits - logits.max(axis=0)
    slope = np.exp(np.maximum(shifted, -40))
    sums = slope.sum(axis=0)
    value = np.log(sums).sum(dtype=np.float64) - (shifted[true] * weights).sum(dtype=np.float64)
    slope /= sums
    slope[true] -= weights
    return float(value), slope


def _minimise(
    loss: Callable[[NDArray[np.float32]], tuple[float, Floats]],
    curvature: Floats,
    shape: tuple[int, ...],
) -> NDArray[np.float32]:
    """L-BFGS from zero, in coordinates in which a guess at the curvature is the identity.

    The scorers are nearly collinear; without this change it takes ten times the iterations.
    """
    basis = np.linalg.inv(np.linalg.cholesky(curvature)).T.astype(np.float32)

    def step_at(point: Floats) -> NDArray[np.float32]:
        step: NDArray[np.float32] = basis @ point.reshape(shape).astype(np.float32)
        return step

    def objective(point: Floats) -> tuple[float, Floats]:
        value, gradient = loss(step_at(point))
        return value, (basis.T @ gradient.astype(np.float32)).ravel().astype(np.float64)

    options = {"maxiter": _ITERATIONS, "ftol": 1e-5}
    start = np.zeros(shape).ravel()
    return step_at(minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x)
