"""The `paper` recipe: each class's top word N-grams, and Laplace estimates over all of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from newsbayes.features.selection import select_terms
from newsbayes.features.views import View
from newsbayes.features.vocabulary import Vocabulary
from newsbayes.features.weighting import inverse_frequencies
from newsbayes.models.recipes import PaperOptions, Recipe
from newsbayes.models.scorers.estimator import dense_counts
from newsbayes.models.scorers.naive_bayes import Floats, Margins, log_prior, multinomial


@dataclass(frozen=True)
class Paper:
    """The `Estimator` of `paper`, with one scorer. N-grams of all lengths compete for places."""

    idf: Sequence[NDArray[np.float32]]
    offsets: Floats
    counts: Sequence[sparse.csr_array]  # (n_terms, n_classes) a view
    margins: Margins

    scorers = ("multinomial",)
    shares = np.ones(1)

    @classmethod
    def of(cls, vocabularies: Sequence[Vocabulary], options: PaperOptions) -> Self:
        class_sizes = vocabularies[0].class_sizes
        matrices = [vocabulary.matrix("count") for vocabulary in vocabularies]
        counts = sparse.vstack(matrices, format="csr")
        selected = select_terms(
            counts,
            sparse.vstack([vocabulary.matrix("df") for vocabulary in vocabularies], format="csr"),
            class_sizes,
            per_class=options.terms_per_class,
            selector=options.selection,
        )
        by_view = np.split(selected, np.cumsum([len(v.keys) for v in vocabularies])[:-1])
        idf = [
            inverse_frequencies(vocabulary.df * chosen, vocabulary.articles, "paper")
            for vocabulary, chosen in zip(vocabularies, by_view, strict=True)
        ]
        margins = Margins(selected.astype(np.float64) @ counts, int(selected.sum()))
        return cls(idf, log_prior(class_sizes, alpha=1)[None, :], matrices, margins)

    def tables(self, view: int, terms: NDArray[np.intp]) -> Iterator[tuple[int, Floats]]:
        counts = dense_counts(self.counts[view], terms).astype(np.float64)
        table = multinomial(counts, self.margins, alpha=1)
        # The same posterior, from sums that are small enough for single precision.
        yield 0, table - table.mean(axis=0)


def estimate(recipe: Recipe, views: Sequence[View], vocabularies: Sequence[Vocabulary]) -> Paper:
    return Paper.of(vocabularies, recipe.paper)
