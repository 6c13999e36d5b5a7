"""The scorers of `bayes`: five readings of the same counts, in every view."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from newsbayes.features.counts import WEIGHT_UNIT
from newsbayes.features.views import View
from newsbayes.features.vocabulary import Vocabulary
from newsbayes.features.weighting import inverse_frequencies
from newsbayes.models.recipes import Recipe
from newsbayes.models.scorers.estimator import dense_counts
from newsbayes.models.scorers.naive_bayes import Floats, Margins, complement, multinomial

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


@dataclass(frozen=True)
class Stacked:
    """The `Estimator` of `bayes`. Each list has an entry a view."""

    scorers: Sequence[str]
    offsets: Floats
    shares: Floats
    idf: Sequence[NDArray[np.float32]]
    counts: Sequence[sparse.csr_array]  # (n_terms, n_classes) summed TF-IDF
    margins: Sequence[Margins]
    norms: Sequence[Floats]  # (n_classes,)

    def tables(self, view: int, terms: NDArray[np.intp]) -> Iterator[tuple[int, Floats]]:
        counts = dense_counts(self.counts[view], terms)
        return enumerate(
            readings(counts, self.margins[view], self.norms[view]), start=view * len(SMOOTHING)
        )


def estimate(recipe: Recipe, views: Sequence[View], vocabularies: Sequence[Vocabulary]) -> Stacked:
    idf = [inverse_frequencies(v.df, v.articles, "sublinear-l2") for v in vocabularies]
    counts = [
        vocabulary.matrix("weight", part / np.float32(WEIGHT_UNIT))
        for vocabulary, part in zip(vocabularies, idf, strict=True)
    ]
    scorers = [f"{view.name}/{reading}" for view in views for reading in SMOOTHING]
    return Stacked(
        scorers=scorers,
        offsets=np.zeros((len(scorers), len(vocabularies[0].class_sizes))),
        shares=np.repeat([_END_SHARE if view.is_end else 1 for view in views], len(SMOOTHING)),
        idf=idf,
        counts=counts,
        margins=[
            Margins(_class_sums(matrix, 1), int(np.count_nonzero(part)))
            for matrix, part in zip(counts, idf, strict=True)
        ],
        norms=[np.sqrt(_class_sums(matrix, 2)) for matrix in counts],
    )


def _class_sums(counts: sparse.csr_array, power: int) -> Floats:
    values = counts.data.astype(np.float64) ** power
    columns = sparse.csc_array((values, counts.indices, counts.indptr), counts.shape[::-1])
    return np.asarray(columns @ np.ones(counts.shape[0]))
