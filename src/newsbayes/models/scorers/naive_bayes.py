"""Naive Bayes from counts.

`counts` is (n_classes, n_terms). It may hold only some of the vocabulary's terms: `Margins`
carries what the estimates need of the others.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]


@dataclass(frozen=True)
class Margins:
    class_totals: Floats  # (n_classes,) summed over the whole vocabulary
    n_terms: int


def log_prior(class_sizes: NDArray[np.integer], *, alpha: float) -> Floats:
    """log P(c) = log (alpha + N_c) / (alpha |C| + N). Laplace's estimate has alpha = 1."""
    smoothed = class_sizes + alpha
    prior: Floats = np.log(smoothed / smoothed.sum())
    return prior


def multinomial(counts: Floats, margins: Margins, *, alpha: float) -> Floats:
    """log P(v | c) = log (alpha + count(v, c)) / (alpha |V| + total(c))."""
    totals = margins.class_totals + alpha * max(margins.n_terms, 1)
    likelihood: Floats = np.log(counts + alpha)
    likelihood -= np.log(totals).astype(counts.dtype)[:, None]
    return likelihood


def complement(counts: Floats, margins: Margins, *, alpha: float) -> Floats:
    """-log P(v | not c), after Rennie et al. (2003), without their weight normalisation."""
    others = Margins(margins.class_totals.sum() - margins.class_totals, margins.n_terms)
    return -multinomial(counts.sum(axis=0) - counts, others, alpha=alpha)


def log_posterior(joint: Floats, axis: int = -1) -> Floats:
    """log P(c | d) from log P(c, d), or from any scores that stand for it."""
    shifted: Floats = joint - joint.max(axis=axis, keepdims=True)
    shifted -= np.log(np.exp(shifted).sum(axis=axis, keepdims=True))
    return shifted
