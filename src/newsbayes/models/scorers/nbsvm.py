"""The extra scorer of `nbsvm`: a linear SVM a class, on features scaled by naive Bayes.

After Wang and Manning (2012). The combiner, not a fixed share, blends it with naive Bayes.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from newsbayes.features.views import View
from newsbayes.features.weighting import Vectors
from newsbayes.models.scorers.estimator import Estimator
from newsbayes.models.scorers.naive_bayes import Floats, Margins, complement, multinomial
from newsbayes.models.scorers.svm import Table, fit_svms

_ALPHA = 0.1
_COST = 0.3
_TOLERANCE = 0.05  # a bound: the loss is then about a thousandth above its least
_CLASSES_AT_ONCE = 16
_BLOCK_ENTRIES = 1_000_000
_BLOCKS_AT_ONCE = 32  # each gives a score for every article and class
_WHOLE, _END = 0.7, 0.35  # the length of a view of the whole text, and of one of its ends


@dataclass(frozen=True)
class SvmEstimator:
    """An `Estimator`: the scorers of `base`, and one more."""

    base: Estimator
    weights: Sequence[NDArray[np.float32]]  # for each view (n_classes, n_terms)
    intercepts: Floats  # (n_classes,)

    @property
    def scorers(self) -> Sequence[str]:
        return [*self.base.scorers, "svm"]

    @property
    def offsets(self) -> Floats:
        return np.vstack([self.base.offsets, self.intercepts])

    @property
    def shares(self) -> Floats:
        return np.append(self.base.shares, self.base.shares.sum() / 2)

    @property
    def idf(self) -> Sequence[NDArray[np.float32]]:
        return self.base.idf

    def tables(self, view: int, terms: NDArray[np.intp]) -> Iterator[tuple[int, Floats]]:
        yield from self.base.tables(view, terms)
        yield len(self.base.scorers), self.weights[view][:, terms]


@dataclass(frozen=True)
class _Block:
    """Some terms of one view."""

    view: int
    terms: NDArray[np.intp]
    matrix: sparse.csr_array  # (n_terms, n_articles)

    @property
    def is_unshared(self) -> bool:
        """Whether each term is in one article, and so bears on no other's score."""
        return bool(self.matrix.nnz == len(self.terms))


def with_svm(
    base: Estimator,
    views: Sequence[View],
    vectors: list[Vectors],
    members: NDArray[np.bool_],
    threads: Executor,
) -> SvmEstimator:
    """The estimator, with an SVM that is fitted on these articles. It empties `vectors`."""
    n_articles, n_classes = members.shape
    lengths = [_END if view.is_end else _WHOLE for view in views]
    weights = [np.zeros((n_classes, vector.matrix.shape[1]), np.float32) for vector in vectors]
    blocks = list(chain(*threads.map(_blocks, range(len(views)), vectors, lengths)))
    vectors.clear()
    intercepts, sizes = np.full(n_classes, -1.0), members.sum(axis=0)
    learned = np.flatnonzero((sizes > 0) & (sizes < n_articles)) if blocks else sizes[:0]
    ratios = _ratios(blocks, members, threads)
    for start in range(0, len(learned), _CLASSES_AT_ONCE):
        classes = learned[start : start + _CLASSES_AT_ONCE]
        scales = [np.ascontiguousarray(own[classes].T) for own in ratios]
        kernel = _kernel(blocks, scales, threads)
        shares, intercepts[classes] = fit_svms(kernel, members[:, classes], _COST, _TOLERANCE)
        for block, scale in zip(blocks, scales, strict=True):
            found = block.matrix @ (shares * lengths[block.view]) * scale
            weights[block.view][np.ix_(classes, block.terms)] = found.T
    return SvmEstimator(base, weights, intercepts)


def _blocks(view: int, vectors: Vectors, length: float) -> list[_Block]:
    """The view's terms that occur. The data alone says where a block ends, and not the cores."""
    matrix = vectors.matrix.T.tocsr()
    matrix.eliminate_zeros()
    matrix.data *= length
    df = np.diff(matrix.indptr)
    shared = np.flatnonzero(df > 1)
    pieces = np.array_split(shared, 1 + matrix.nnz // _BLOCK_ENTRIES)
    return [_Block(view, t, matrix[t]) for t in (*pieces, np.flatnonzero(df == 1)) if len(t)]


def _ratios(blocks: Sequence[_Block], members: NDArray[np.bool_], threads: Executor) -> list[Table]:
    """For each block (n_classes, n_terms), the square of what a term is scaled by."""
    labels = members.astype(np.float32)
    counts = list(threads.map(lambda b: np.ascontiguousarray((b.matrix @ labels).T), blocks))
    totals = np.sum([part.sum(axis=1) for part in counts], axis=0)
    margins = Margins(totals, sum(len(block.terms) for block in blocks))

    def ratios(own: Table) -> Table:
        odds = multinomial(own, margins, alpha=_ALPHA) + complement(own, margins, alpha=_ALPHA)
        return np.abs(odds, out=own)

    return list(threads.map(ratios, counts))


def _kernel(
    blocks: Sequence[_Block], scales: Sequence[Table], threads: Executor
) -> Callable[[Table], Table]:
    """What `fit_svms` needs. Each block's `scales` are (n_terms, n_classes)."""
    pairs = list(zip(blocks, scales, strict=True))
    shared = [(block.matrix, scale) for block, scale in pairs if not block.is_unshared]
    own = sum(block.matrix.power(2).T @ scale for block, scale in pairs if block.is_unshared)

    def scores(shares: Table) -> Table:
        total: Table = own * shares
        for start in range(0, len(shared), _BLOCKS_AT_ONCE):
            some = shared[start : start + _BLOCKS_AT_ONCE]
            for part in threads.map(lambda pair: pair[0].T @ (pair[0] @ shares * pair[1]), some):
                total += part
        return total

    return scores
