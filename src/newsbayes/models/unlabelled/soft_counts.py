"""Expectation-maximisation over the pool, after Nigam et al. (2000).

Each round gives every unlabelled article a share in each class, and counts its terms by those
shares. An article is judged by P(c | v) of its terms, which is bounded: under the multinomial's
logarithms, one class runs away with the pool.
"""

from dataclasses import dataclass
from itertools import islice
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from newsbayes.models.scorers.naive_bayes import Margins
from newsbayes.models.scorers.stacked import readings

Table = NDArray[np.float32]

_ROUNDS = 8
_SHARPNESS = np.linspace(3, 6, _ROUNDS, dtype=np.float32)  # of each round's scores
_SMOOTHING = 0.02
# Classes are scaled to one mass, or the first to lead would take all. Later rounds leave each a
# power of its own, or small classes would swell.
_OWN_MASS = np.linspace(0, 0.3, _ROUNDS, dtype=np.float32)
_SURE = 1.5  # an article counts as its confidence to this power
_LABEL_WEIGHT = 2.0
_SPREAD_ARTICLES = 2_000  # enough to bring the readings to one scale
_MOST_MATCHES = 300  # a class's further keyword matches add no weight


@dataclass(frozen=True)
class PoolMatrix:
    """The pool's TF-IDF vectors, with what every round needs of them."""

    vectors: sparse.csr_array  # (n_articles, n_terms)
    linking: NDArray[np.intp]  # the terms of more than one article, which alone pass anything on
    links: sparse.csr_array  # (n_articles, n_linking)
    squares: sparse.csr_array

    @classmethod
    def of(cls, vectors: sparse.csr_array, df: NDArray[np.integer]) -> Self:
        linking = np.flatnonzero(df > 1)
        links = vectors[:, linking]
        return cls(vectors, linking, links, links.power(2))


@dataclass(frozen=True)
class Examples:
    """The labelled articles, beside a pool."""

    vectors: sparse.csr_array  # (n_articles, n_terms)
    members: Table  # (n_articles, n_classes) 1 in each article's class
    weight: float  # what one counts for, in articles of the pool

    @classmethod
    def of(
        cls, vectors: sparse.csr_array, true: NDArray[np.integer], n_classes: int, pool: PoolMatrix
    ) -> Self:
        weight = _LABEL_WEIGHT * (pool.vectors.shape[0] / max(len(true), 1)) ** 0.5
        return cls(vectors, np.eye(n_classes, dtype=np.float32)[true], weight)


@dataclass(frozen=True)
class SoftCounts:
    weights: Table  # (n_terms, n_classes) which score an article
    counts: Table  # (n_terms, n_classes)
    shares: Table  # (n_articles, n_classes) of each pool article, judged without itself

    @property
    def drawn(self) -> NDArray[np.intp]:
        return np.asarray(self.shares.argmax(axis=1))


def keyword_counts(pool: PoolMatrix, matches: NDArray[np.bool_]) -> Table:
    """(n_terms, n_classes) What keyword matches count for. A class's few equal another's many."""
    n_articles, n_classes = matches.shape
    found = matches.sum(axis=0)
    usual = np.minimum(found, _MOST_MATCHES).sum() / max(np.count_nonzero(found), 1)
    shares = matches / np.maximum(found, 1) * np.sqrt(n_articles / n_classes * usual)
    return np.asarray(pool.vectors.T @ shares.astype(np.float32))


def soft_counts(pool: PoolMatrix, examples: Examples, from_keywords: Table) -> SoftCounts:
    """The pool's reading of each term, from the fixed counts of labels and keywords."""
    anchors = examples.vectors.T @ examples.members * examples.weight + from_keywords
    shares = _class_shares(pool, examples, anchors[pool.linking])
    counts = _balanced(anchors + pool.vectors.T @ shares, _OWN_MASS[-1])[0]
    by_class = np.ascontiguousarray(counts.T)
    margins = Margins(by_class.sum(axis=1), len(counts))
    multinomial, complement = islice(readings(by_class, margins, margins.class_totals), 2)
    share = by_class / (by_class.sum(axis=0) + _SMOOTHING * len(by_class))
    weights, is_known = np.zeros_like(counts), margins.class_totals > 0
    for table in (share, multinomial, complement):
        scores = (pool.vectors[:_SPREAD_ARTICLES] @ table.T)[:, is_known]
        weights += table.T / (np.sqrt(scores.var(axis=1).mean()) + np.float32(1e-6))
    return SoftCounts(weights, counts, shares)


def _class_shares(pool: PoolMatrix, examples: Examples, anchors: Table) -> Table:
    """(n_articles, n_classes) How much of each article counts for each class."""
    n_classes = anchors.shape[1]
    shares = np.zeros((pool.links.shape[0], n_classes), np.float32)
    is_anchored = anchors.any(axis=0)
    if not is_anchored.any():
        return shares
    for number, sharpness in enumerate(_SHARPNESS):
        counts, scale = _balanced(anchors + pool.links.T @ shares, _OWN_MASS[number])
        totals = counts @ np.ones(n_classes, np.float32) if number else pool.links.sum(axis=0)
        inverse = 1 / (totals + np.float32(_SMOOTHING * n_classes))
        # An article's own counts are taken out, or it would only confirm its first guess.
        own = (pool.squares @ inverse)[:, None] * shares * scale
        table = counts * inverse[:, None]
        scores = (pool.links @ table - own).T[is_anchored]
        scores -= scores.mean(axis=0)
        if number == 0:
            # A few articles say little of how common a class is, so all start level.
            links = examples.vectors[:, pool.linking]
            own = (links.power(2) @ inverse)[:, None] * examples.members * examples.weight * scale
            of_examples = (links @ table - own).T[is_anchored]
            scores -= usual_scores(scores, of_examples, examples.members[:, is_anchored])[:, None]
            scores /= scores.std(axis=1, keepdims=True) + 1e-9
        scores *= sharpness / (scores.std() + 1e-9)
        posterior = np.exp(np.maximum(scores - scores.max(axis=0), -20))
        posterior /= posterior.sum(axis=0)
        shares[:, is_anchored] = (posterior * posterior.max(axis=0) ** _SURE).T
    return shares


def usual_scores(of_pool: Table, of_examples: Table, members: Table) -> Table:
    """(n_classes,) Each class's usual score. The scores are (n_classes, n_articles).

    The pool's mean holds it against a class that it is common, and a rare class then takes its
    subject. The mean over the classes' examples does not, but it is noisy. So they share the say.
    """
    usual, sizes = of_pool.mean(axis=1), members.sum(axis=0)
    if sizes.min() > 1:
        even = ((of_examples - of_examples.mean(axis=0)) @ (members / sizes)).mean(axis=1)
        usual += (even - usual) * (1 - 1 / sizes.min()) / 2
    return np.asarray(usual)


def _balanced(counts: Table, own_mass: float) -> tuple[Table, Table]:
    """The counts with the classes' masses brought together, and each class's factor."""
    masses = np.ones(len(counts), np.float32) @ counts
    scale = (masses.mean() / np.maximum(masses, 1e-9)) ** (1 - own_mass) * (masses > 0)
    return counts * scale, scale
