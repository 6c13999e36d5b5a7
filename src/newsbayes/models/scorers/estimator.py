"""What every recipe makes of counts: linear scorers, which a combiner folds into one."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from newsbayes.features.weighting import Vectors
from newsbayes.models.scorers.combiner import Combiner
from newsbayes.models.scorers.naive_bayes import Floats

_BLOCK_CELLS = 250_000  # tables of this size stay in the processor's cache


class Estimator(Protocol):
    """Scorer k gives an article its offsets[k], plus its vectors times the tables of k."""

    @property
    def scorers(self) -> Sequence[str]: ...

    @property
    def offsets(self) -> Floats:
        """(n_scorers, n_classes)"""

    @property
    def shares(self) -> Floats:
        """(n_scorers,) The proportions in which to mix them, until the data says otherwise."""

    @property
    def idf(self) -> Sequence[NDArray[np.float32]]:
        """For each view (n_terms,), with zero for the terms that play no part."""

    def tables(self, view: int, terms: NDArray[np.intp]) -> Iterator[tuple[int, Floats]]:
        """Each scorer that reads this view, and its (n_classes, len(terms)) weights."""


def score(estimator: Estimator, vectors: Sequence[sparse.csr_array]) -> NDArray[np.float32]:
    """(n_scorers, n_classes, n_articles)"""
    n_classes = estimator.offsets.shape[1]
    scores = np.repeat(estimator.offsets[:, :, None], vectors[0].shape[0], 2).astype(np.float32)
    for view, vector in enumerate(vectors):
        columns = vector.tocsc()
        for terms in _blocks(np.flatnonzero(np.diff(columns.indptr)), n_classes):
            scorers, tables = zip(*estimator.tables(view, terms), strict=True)
            product = columns[:, terms] @ np.concatenate(tables).T
            scores[list(scorers)] += product.T.reshape(len(scorers), n_classes, -1)
    return scores


def combined_score(estimator: Estimator, combiner: Combiner, vectors: Sequence[Vectors]) -> Floats:
    """(n_articles, n_classes) What the combiner makes of `score`, which is never held."""
    logits = combiner.apply(estimator.offsets[:, :, None]).astype(np.float32)
    for view, vector in enumerate(vectors):
        terms = np.unique(vector.matrix.indices).astype(np.intp)
        logits = logits + vector.matrix[:, terms] @ collapse(estimator, combiner, view, terms)
    return logits


def collapse(
    estimator: Estimator, combiner: Combiner, view: int, terms: NDArray[np.intp]
) -> NDArray[np.float32]:
    """The one (len(terms), n_classes) table that does what the scorers and the combiner do."""
    n_classes = len(combiner.bias)
    parts = [np.empty((0, n_classes), np.float32)]
    for block in _blocks(terms, n_classes):
        scorers, tables = zip(*estimator.tables(view, block), strict=True)
        mixing = combiner.mixing[list(scorers)].reshape(-1, n_classes)
        parts.append((np.concatenate(tables).T @ mixing).astype(np.float32))
    return np.concatenate(parts)


def dense_counts(counts: sparse.csr_array, terms: NDArray[np.intp]) -> Floats:
    """Rows of a (n_terms, n_classes) matrix, laid out as naive_bayes wants them."""
    return np.ascontiguousarray(counts[terms].toarray().T)


def _blocks(terms: NDArray[np.intp], n_classes: int) -> Iterator[NDArray[np.intp]]:
    size = _BLOCK_CELLS // n_classes
    return (terms[start : start + size] for start in range(0, len(terms), size))
