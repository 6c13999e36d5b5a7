"""From term frequencies to the vectors that estimators score."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy  # which loads `sparse` on first use: most commands never need it
from numpy.typing import NDArray

from newsbayes.features.vocabulary import Bags, sublinear

Weighting = Literal["sublinear-l2", "paper"]

# The paper adds "a very small constant" to the document frequency, and does not say which.
_PAPER_CONSTANT = 0.01


@dataclass(frozen=True)
class Vectors:
    matrix: scipy.sparse.csr_array  # (n_articles, n_terms)
    coverage: NDArray[np.float32]  # (n_articles,) the share of squared weight on known terms
    known: NDArray[np.int64]  # (n_articles,) how many known terms each holds


def inverse_frequencies(
    df: NDArray[np.integer], articles: int, weighting: Weighting
) -> NDArray[np.float32]:
    """(n_terms,) Zero marks a term that the model does not know."""
    if weighting == "paper":
        idf = np.maximum(np.log(max(articles, 1) / (df + _PAPER_CONSTANT)), 1e-6)
    else:
        idf = 1 + np.log((1 + articles) / (1 + df))
    return np.where(df > 0, idf, 0).astype(np.float32)


def weigh(bags: Bags, idf: NDArray[np.float32], articles: int, weighting: Weighting) -> Vectors:
    """Sublinear TF-IDF at unit length, or the paper's plain TF x IDF.

    Unknown terms count toward the length as the rarest terms would. So the less of a text the
    model knows, the shorter its vector and the weaker its scores.
    """
    matrix = bags.frequencies
    term_idf = idf[matrix.indices]
    is_known = term_idf > 0
    tf = sublinear(matrix.data)
    weights = tf * term_idf

    def row_sums(values: NDArray[np.generic]) -> NDArray[np.float64]:
        sums = np.zeros(matrix.shape[0])
        filled = np.flatnonzero(np.diff(matrix.indptr))
        sums[filled] = np.add.reduceat(values, matrix.indptr[filled], dtype=np.float32)
        return sums

    known_mass = row_sums(weights * weights)
    unknown_mass = (bags.outside + row_sums(tf * tf * ~is_known)) * (1 + np.log1p(articles)) ** 2
    mass = np.maximum(known_mass + unknown_mass, 1e-12)
    if weighting == "paper":
        weights = matrix.data * term_idf
    else:
        weights /= np.repeat(np.sqrt(mass).astype(np.float32), np.diff(matrix.indptr))
    return Vectors(
        scipy.sparse.csr_array((weights, matrix.indices, matrix.indptr), shape=matrix.shape),
        (known_mass / mass).astype(np.float32),
        row_sums(is_known).astype(np.int64),
    )
