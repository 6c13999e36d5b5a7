"""The extra scorer of `nbsvm`: a linear SVM a class, on features scaled by naive Bayes.

After Wang and Manning (2012). The combiner, not a fixed share, blends it with naive Bayes.
"""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from newsbayes.features.views import View
from newsbayes.features.weighting import Vectors
from newsbayes.models.scorers.estimator import Estimator
from newsbayes.models.scorers.naive_bayes import Floats, Margins, complement, multinomial

_ALPHA = 0.1
_COST = 0.3
_WORTH_PROCESSES = 20_000_000  # entries times classes; less is done before they have started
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


def with_svm(
    base: Estimator,
    views: Sequence[View],
    vectors: list[Vectors],
    members: NDArray[np.bool_],
    workers: int,
) -> SvmEstimator:
    """The estimator, with an SVM that is fitted on these articles. It empties `vectors`."""
    lengths = [_END if view.is_end else _WHOLE for view in views]
    blocks = [v.matrix * length for v, length in zip(vectors, lengths, strict=True)]
    vectors.clear()
    ends = np.cumsum([block.shape[1] for block in blocks])
    matrix = sparse.hstack(blocks, "csr")
    del blocks
    weights, intercepts = _fit(matrix, members, workers)
    by_view = zip(np.split(weights, ends[:-1], axis=1), lengths, strict=True)
    return SvmEstimator(base, [part * length for part, length in by_view], intercepts)


def _fit(
    matrix: sparse.csr_array, members: NDArray[np.bool_], workers: int
) -> tuple[NDArray[np.float32], Floats]:
    """Weights (n_classes, n_terms) and intercepts (n_classes,). The matrix is used up."""
    from joblib import Parallel, delayed

    matrix.eliminate_zeros()
    n_articles, n_classes = members.shape
    weights = np.zeros((n_classes, matrix.shape[1]), np.float32)
    intercepts = np.full(n_classes, -1.0)
    sizes = members.sum(axis=0)
    learned = np.flatnonzero((sizes > 0) & (sizes < n_articles)).tolist()
    if not matrix.nnz or not learned:
        return weights, intercepts
    counts = np.ascontiguousarray((matrix.T @ members.astype(np.float32)).T)
    margins = Margins(counts.sum(axis=1), int(np.count_nonzero(counts.sum(axis=0))))
    ratios = multinomial(counts, margins, alpha=_ALPHA) + complement(counts, margins, alpha=_ALPHA)
    del counts
    # Keys scatter the common terms over memory. Side by side, their weights stay in the cache.
    order = np.argsort(-np.bincount(matrix.indices, minlength=matrix.shape[1]), kind="stable")
    ratios = np.sqrt(np.abs(ratios.take(order, axis=1)), dtype=np.float64)
    matrix.indices = indices = np.argsort(order).astype(np.int32).take(matrix.indices)
    indptr = matrix.indptr.astype(np.int32, copy=False)

    # Processes, since threads would share liblinear's random numbers. They map the same arrays.
    jobs = workers if matrix.nnz * len(learned) > _WORTH_PROCESSES else 1
    fitted = Parallel(jobs, return_as="generator")(
        delayed(_fit_class)(matrix.data, indices, indptr, ratios[index], members[:, index])
        for index in learned
    )
    for index, found in zip(learned, fitted, strict=True):
        weights[index, order], intercepts[index] = found
    return weights, intercepts


def _fit_class(
    values: Floats,
    indices: NDArray[np.int32],
    indptr: NDArray[np.int32],
    ratios: Floats,
    is_member: NDArray[np.bool_],
) -> tuple[NDArray[np.float32], float]:
    """One class's weights and intercept, from a matrix whose columns `ratios` scale."""
    from sklearn import config_context
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    scaled = np.asarray(ratios).take(indices)
    scaled *= values
    features = sparse.csr_array((scaled, indices, indptr), (len(is_member), len(ratios)))
    with (
        config_context(assume_finite=True),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        svm = LinearSVC(C=_COST, tol=0.1, dual=True, random_state=0).fit(features, is_member)
    return np.asarray(svm.coef_[0] * ratios, np.float32), float(svm.intercept_[0])
