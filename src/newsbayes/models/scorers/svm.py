"""The problem that scikit-learn's LinearSVC solves, for several classes in one pass over the terms.

Each class sees the same articles with its own scale for each term, so liblinear would need a scaled
copy of them for each. Here a class's weights are a sum of articles, and conjugate gradients find
each article's share, after Chapelle (2007). Arrays are (n_articles, n_classes).
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Table = NDArray[np.float32]

_MOST_STEPS = 60
_NEWTON_STEPS = 3
_TINY = 1e-20


def fit_svms(
    kernel: Callable[[Table], Table], members: NDArray[np.bool_], cost: float, tolerance: float
) -> tuple[Table, Table]:
    """The articles' shares, and the (n_classes,) intercepts.

    `kernel` gives the articles' scores under the weights that some shares make. The search ends
    when every class's loss is within `tolerance` times itself of the least.
    """
    signs = np.where(members, np.float32(1), np.float32(-1))
    intercepts = signs.sum(axis=0) / np.float32(len(signs) + 0.5 / cost)
    shares, scores, direction, moves, last_descent = np.zeros((5, *signs.shape), np.float32)
    last_size = np.full_like(intercepts, np.inf)
    for _step in range(_MOST_STEPS):
        slack = np.maximum(1 - signs * (scores + intercepts), 0)
        descent = 2 * cost * signs * slack - shares
        effect = kernel(descent)
        size = _dot(descent, effect)
        loss = (_dot(shares, scores) + intercepts**2) / 2 + cost * _dot(slack, slack)
        if (size / 2 <= tolerance * loss).all():  # the duality gap
            break
        carried = np.maximum((size - _dot(last_descent, effect)) / last_size, 0)
        direction, moves = descent + carried * direction, effect + carried * moves
        last_descent, last_size = descent, np.maximum(size, _TINY)
        penalty = _dot(shares, moves), _dot(direction, moves)
        length, intercepts = _best_step(signs, scores, intercepts, moves, penalty, cost)
        shares, scores = shares + length * direction, scores + length * moves
    return shares, intercepts


def _best_step(
    signs: Table,
    scores: Table,
    intercepts: Table,
    moves: Table,
    penalty: tuple[Table, Table],
    cost: float,
) -> tuple[Table, Table]:
    """How far to go, and the intercepts there. `penalty` is its slope and curvature on the way.

    All articles are somewhat alike, so every move shifts all scores. Unless the intercept takes
    that up at once, the search needs five times the steps.
    """
    length = np.zeros_like(intercepts)
    for _step in range(_NEWTON_STEPS):
        errors = scores + intercepts + length * moves - signs
        weights = np.where(errors * signs < 0, np.float32(2 * cost), np.float32(0))
        errors *= weights
        total = 1 + weights.sum(axis=0)
        shift, offset = _dot(weights, moves) / total, (intercepts + errors.sum(axis=0)) / total
        centred = moves - shift
        slope = penalty[0] + length * penalty[1] + _dot(errors, centred) - intercepts * shift
        curvature = penalty[1] + _dot(weights * centred, centred) + shift**2
        change = -slope / np.maximum(curvature, _TINY)
        length, intercepts = length + change, intercepts - offset - change * shift
    return length, intercepts


def _dot(one: Table, other: Table) -> Table:
    product: Table = np.einsum("nc,nc->c", one, other)
    return product
