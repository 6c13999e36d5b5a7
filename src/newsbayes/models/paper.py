"""The `paper` recipe: each class's top word N-grams, and Laplace estimates over all of them."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from newsbayes.features.selection import select_terms
from newsbayes.features.vocabulary import Vocabulary
from newsbayes.features.weighting import inverse_frequencies
from newsbayes.models.estimator import dense_counts
from newsbayes.models.naive_bayes import Floats, Margins, log_prior, multinomial
from newsbayes.models.recipes import PaperOptions


class Paper:
    """An `Estimator` with one scorer. N-grams of every length compete for the same places."""

    scorers = ("multinomial",)
    shares = np.ones(1)

    def __init__(self, vocabularies: Sequence[Vocabulary], options: PaperOptions) -> None:
        class_sizes = vocabularies[0].class_sizes
        self._counts = [vocabulary.matrix("count") for vocabulary in vocabularies]
        counts = sparse.vstack(self._counts, format="csr")
        selected = select_terms(
            counts,
            sparse.vstack([vocabulary.matrix("df") for vocabulary in vocabularies], format="csr"),
            class_sizes,
            per_class=options.terms_per_class,
            selector=options.selection,
        )
        by_view = np.split(selected, np.cumsum([len(v.keys) for v in vocabularies])[:-1])
        self.idf = [
            inverse_frequencies(vocabulary.df * chosen, vocabulary.articles, "paper")
            for vocabulary, chosen in zip(vocabularies, by_view, strict=True)
        ]
        self.offsets = log_prior(class_sizes, alpha=1)[None, :]
        self._margins = Margins(selected.astype(np.float64) @ counts, int(selected.sum()))

    def tables(self, view: int, terms: NDArray[np.intp]) -> Iterator[tuple[int, Floats]]:
        counts = dense_counts(self._counts[view], terms).astype(np.float64)
        table = multinomial(counts, self._margins, alpha=1)
        # The same posterior, from sums that are small enough for single precision.
        yield 0, table - table.mean(axis=0)
