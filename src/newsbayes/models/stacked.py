"""The scorers of `bayes`: five readings of the same counts, in every view."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from newsbayes.features.counts import WEIGHT_UNIT
from newsbayes.features.views import View
from newsbayes.features.vocabulary import Vocabulary
from newsbayes.features.weighting import inverse_frequencies
from newsbayes.models.estimator import dense_counts
from newsbayes.models.naive_bayes import Floats, Margins, complement, multinomial

# The readings smooth from hardly at all to heavily. How much of each a model takes is the
# combiner's choice, so the smoothing in effect comes from the training data.
SMOOTHING = {"multinomial": 0.1, "complement": 3.0, "share": 0.3, "root": 0.0, "centroid": 0.0}

_END_SHARE = 0.3  # of a view of the text's ends, beside one of the whole text


def readings(counts: Floats, margins: Margins, class_norms: Floats) -> Iterator[Floats]:
    """In the order of SMOOTHING; each is (n_classes, n_terms), as `counts` is."""
    evidence = multinomial(counts, margins, alpha=SMOOTHING["multinomial"])
    evidence -= evidence.mean(axis=0)
    # Multinomial, with each term trusted as far as it points to one class. Naive Bayes otherwise
    # counts a thousand correlated, vague terms as a thousand witnesses.
    odds = np.exp(evidence)
    yield evidence * (odds.max(axis=0) / odds.sum(axis=0))
    yield complement(counts, margins, alpha=SMOOTHING["complement"])
    # P(c | v) - P(c). Unlike a logarithm it is bounded, so one term cannot veto a class.
    totals = np.maximum(margins.class_totals, 1e-6).astype(counts.dtype)[:, None]
    term_totals = counts.sum(axis=0)
    yield (counts - term_totals * (totals / totals.sum())) / (term_totals + SMOOTHING["share"])
    # The square root of P(v | c): the class's centroid under the Hellinger distance.
    yield np.sqrt(counts / totals)
    # And its centroid under the cosine, which is the best of these on very little data.
    yield counts / np.maximum(class_norms, 1e-6).astype(counts.dtype)[:, None]


class Stacked:
    """An `Estimator`."""

    def __init__(self, views: Sequence[View], vocabularies: Sequence[Vocabulary]) -> None:
        self.scorers = [f"{view.name}/{reading}" for view in views for reading in SMOOTHING]
        self.offsets = np.zeros((len(self.scorers), len(vocabularies[0].class_sizes)))
        self.idf = [inverse_frequencies(v.df, v.articles, "sublinear-l2") for v in vocabularies]
        self._counts = [
            vocabulary.matrix("weight", idf / np.float32(WEIGHT_UNIT))
            for vocabulary, idf in zip(vocabularies, self.idf, strict=True)
        ]
        self.shares = np.repeat(
            [_END_SHARE if view.is_end else 1 for view in views], len(SMOOTHING)
        )
        self._norms = [np.sqrt(_class_sums(counts, 2)) for counts in self._counts]
        self._margins = [
            Margins(
                _class_sums(counts, 1),
                int(np.count_nonzero(idf)),
            )
            for counts, idf in zip(self._counts, self.idf, strict=True)
        ]

    def tables(self, view: int, terms: NDArray[np.intp]) -> Iterator[tuple[int, Floats]]:
        counts = dense_counts(self._counts[view], terms)
        return enumerate(
            readings(counts, self._margins[view], self._norms[view]), start=view * len(SMOOTHING)
        )


def _class_sums(counts: sparse.csr_array, power: int) -> Floats:
    values = counts.data.astype(np.float64) ** power
    columns = sparse.csc_array((values, counts.indices, counts.indptr), counts.shape[::-1])
    return np.asarray(columns @ np.ones(counts.shape[0]))
