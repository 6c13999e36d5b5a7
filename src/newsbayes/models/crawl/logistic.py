"""A logistic regression on a few weighted answers, drawn toward what was believed before them."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import brentq, minimize

from newsbayes.models.crawl.foreign import sigmoid
from newsbayes.models.scorers.naive_bayes import Floats


def most_probable(
    features: Floats,
    happened: NDArray[np.bool_],
    weights: Floats,
    prior: ArrayLike,
    spread: ArrayLike,
    floor: Floats | float = 0,
) -> Floats:
    """The coefficients of P = floor + (1 - floor) * sigmoid(features @ coefficients).

    `features` is (n_rows, n_coefficients). The prior is normal, with these means and deviations.
    """
    start, scale = np.asarray(prior, np.float64), np.asarray(spread, np.float64)

    def loss(step: Floats) -> tuple[float, Floats]:
        chance = sigmoid(features @ (start + step * scale))
        whole = floor + (1 - floor) * chance
        likelihood = np.maximum(np.where(happened, whole, 1 - whole), 1e-12)
        slope = np.where(happened, -1, 1) * (1 - floor) * chance * (1 - chance) / likelihood
        value = step @ step / 2 - weights @ np.log(likelihood)
        return float(value), step + scale * ((weights * slope) @ features)

    best = minimize(loss, np.zeros(len(start)), jac=True, method="L-BFGS-B").x
    return np.asarray(start + best * scale)


def intercept_for(share: float, log_odds: Floats, weights: Floats) -> float:
    """What to add to the log odds, so that the weighted mean of their probabilities is `share`."""
    reach, share = np.abs(log_odds).max() + 20, min(max(share, 1e-4), 1 - 1e-4)
    return float(
        brentq(lambda b: np.average(sigmoid(log_odds + b), weights=weights) - share, -reach, reach)
    )
