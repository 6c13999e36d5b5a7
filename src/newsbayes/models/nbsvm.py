"""The extra scorer of `nbsvm`: a linear SVM a class, on features scaled by naive Bayes.

After Wang and Manning (2012). The combiner, not a fixed share, blends it with naive Bayes.
"""

import warnings
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from newsbayes.features.views import View
from newsbayes.features.weighting import Vectors
from newsbayes.models.estimator import Estimator
from newsbayes.models.naive_bayes import Floats, Margins, complement, multinomial

_ALPHA = 0.1
_COST = 0.3
_WHOLE, _END = 0.7, 0.35  # the length of a view of the whole text, and of one of its ends


class WithSvm:
    """An `Estimator`: the scorers of `base`, and one more, fitted on these articles."""

    def __init__(
        self,
        base: Estimator,
        views: Sequence[View],
        vectors: Sequence[Vectors],
        classes: NDArray[np.integer],
    ) -> None:
        lengths = [_END if view.is_end else _WHOLE for view in views]
        blocks = [v.matrix * length for v, length in zip(vectors, lengths, strict=True)]
        weights, intercepts = _fit(sparse.hstack(blocks, "csr"), classes, base.offsets.shape[1])
        by_view = np.split(weights, np.cumsum([block.shape[1] for block in blocks])[:-1], axis=1)
        self._weights = [part * length for part, length in zip(by_view, lengths, strict=True)]
        self._base = base
        self.scorers = [*base.scorers, "svm"]
        self.offsets = np.vstack([base.offsets, intercepts])
        self.shares = np.append(base.shares, base.shares.sum() / 2)
        self.idf = base.idf

    def tables(self, view: int, terms: NDArray[np.intp]) -> Iterator[tuple[int, Floats]]:
        yield from self._base.tables(view, terms)
        yield len(self.scorers) - 1, self._weights[view][:, terms]


def _fit(
    matrix: sparse.csr_array, classes: NDArray[np.integer], n_classes: int
) -> tuple[NDArray[np.float32], Floats]:
    """Weights (n_classes, n_terms) and intercepts (n_classes,)."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    matrix.eliminate_zeros()
    weights = np.zeros((n_classes, matrix.shape[1]), np.float32)
    intercepts = np.full(n_classes, -1.0)
    if not matrix.nnz:
        return weights, intercepts
    counts = np.ascontiguousarray((matrix.T @ np.eye(n_classes, dtype=np.float32)[classes]).T)
    margins = Margins(counts.sum(axis=1), int(np.count_nonzero(counts.sum(axis=0))))
    ratios = multinomial(counts, margins, alpha=_ALPHA) + complement(counts, margins, alpha=_ALPHA)
    indices, indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    # One class after another: liblinear's random numbers are shared by all threads.
    for index, ratio in enumerate(np.sqrt(np.abs(ratios), dtype=np.float64)):
        members = classes == index
        if members.any() and not members.all():
            scaled = sparse.csr_array((matrix.data * ratio[indices], indices, indptr), matrix.shape)
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                svm = LinearSVC(C=_COST, tol=0.1, dual=True, random_state=0).fit(scaled, members)
            weights[index], intercepts[index] = svm.coef_[0] * ratio, svm.intercept_[0]
    return weights, intercepts
