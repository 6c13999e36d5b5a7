"""Expectation-maximisation over the pool, after Nigam et al. (2000).

Each round gives every unlabelled article a share in each class, and counts its terms by those
shares. An article is judged by P(c | v) of its terms, which is bounded: under the multinomial's
logarithms, one class runs away with the pool.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Table = NDArray[np.float32]

_SHARPNESS = np.linspace(2, 4, 8, dtype=np.float32)  # of each round's scores
_SMOOTHING = 0.05
# Classes are scaled nearly to one mass. With none of their own left, small ones would swell.
_OWN_MASS = 0.15
_SURE = 1.5  # an article counts as its confidence to this power
_LABEL_WEIGHT = 2.0
_MOST_MATCHES = 30  # a class's further keyword matches add no weight


@dataclass(frozen=True)
class PoolMatrix:
    """The pool's TF-IDF vectors, with what every round needs of them."""

    vectors: sparse.csr_array  # (n_articles, n_terms)
    squares: sparse.csr_array
    term_totals: Table  # (n_terms,)

    @classmethod
    def of(cls, vectors: sparse.csr_array) -> Self:
        return cls(vectors, vectors.power(2), np.asarray(vectors.sum(axis=0), np.float32))


@dataclass(frozen=True)
class SoftCounts:
    weights: Table  # (n_terms, n_classes) about P(c | v)
    drawn: NDArray[np.intp]  # (n_articles,) each pool article's class, judged without itself


def label_counts(
    vectors: sparse.csr_array, classes: NDArray[np.integer], n_classes: int, pool_articles: int
) -> Table:
    """(n_terms, n_classes) What labelled articles count for, beside a pool of this size."""
    weight = _LABEL_WEIGHT * np.sqrt(pool_articles / max(len(classes), 1))
    return np.asarray(vectors.T @ np.eye(n_classes, dtype=np.float32)[classes] * weight, np.float32)


def keyword_counts(pool: PoolMatrix, matches: NDArray[np.bool_]) -> Table:
    """(n_terms, n_classes) The same for keyword matches. A class's few count as another's many."""
    n_articles, n_classes = matches.shape
    found = matches.sum(axis=0)
    usual = np.minimum(found, _MOST_MATCHES).sum() / max(np.count_nonzero(found), 1)
    shares = matches / np.maximum(found, 1) * np.sqrt(n_articles / n_classes * usual)
    return np.asarray(pool.vectors.T @ shares.astype(np.float32))


def soft_counts(pool: PoolMatrix, anchors: Table) -> SoftCounts:
    """The pool's reading of each term, from the fixed counts of labels and keywords."""
    n_classes = anchors.shape[1]
    is_anchored = anchors.any(axis=0)
    smoothing = np.float32(_SMOOTHING * n_classes)
    counts, scale = _balanced(anchors)
    inverse = 1 / (pool.term_totals + smoothing)
    shares = np.zeros((pool.vectors.shape[0], n_classes), np.float32)
    for number, sharpness in enumerate(_SHARPNESS):
        # An article's own counts are taken out, or it would only confirm its first guess.
        own = (pool.squares @ inverse)[:, None] * shares * scale
        scores = (pool.vectors @ (counts * inverse[:, None]) - own).T[is_anchored]
        scores -= scores.mean(axis=0)
        if number == 0:
            # A few articles say little of how common a class is, so all start level.
            scores -= scores.mean(axis=1, keepdims=True)
            scores /= scores.std(axis=1, keepdims=True) + 1e-9
        scores *= sharpness / (scores.std() + 1e-9)
        posterior = np.exp(np.maximum(scores - scores.max(axis=0), -20))
        posterior /= posterior.sum(axis=0)
        shares[:, is_anchored] = (posterior * posterior.max(axis=0) ** _SURE).T
        counts, scale = _balanced(anchors + pool.vectors.T @ shares)
        inverse = 1 / (counts @ np.ones(n_classes, np.float32) + smoothing)
    return SoftCounts(counts * inverse[:, None], shares.argmax(axis=1))


def _balanced(counts: Table) -> tuple[Table, Table]:
    """The counts with the classes' masses brought together, and each class's factor."""
    masses = np.ones(len(counts), np.float32) @ counts
    scale = (masses.mean() / np.maximum(masses, 1e-9)) ** (1 - _OWN_MASS) * (masses > 0)
    return counts * scale, scale
