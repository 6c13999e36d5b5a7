"""The pool's terms, and a table over them as part of a linear model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from newsbayes.features.keys import Hashes, locate
from newsbayes.features.terms import TermFinder, batches
from newsbayes.features.views import WORDS, View
from newsbayes.features.vocabulary import Bags
from newsbayes.features.weighting import inverse_frequencies, weigh
from newsbayes.models.linear import LinearModel, ViewWeights
from newsbayes.models.unlabelled.soft_counts import Table

# The views that the pool is read in, and how many terms of an article's opening. The rest of a
# long article costs time and tells no more of its subject.
_OPENINGS = {
    WORDS: 150,
    View(unit="char"): 300,
    View(unit="char", n=2): 300,
    View(unit="char", n=2, first=5): 5,
}
PLAIN_VIEWS = tuple(view for view in _OPENINGS if not view.is_end)
MOST_TERMS = 200_000  # of a view
_END_LENGTH = 0.4  # of a view of the text's first few characters, beside the others' unit length


def _opening(view: View) -> View:
    return view.model_copy(update={"first": _OPENINGS[view]})


@dataclass(frozen=True)
class PoolView:
    view: View
    keys: Hashes  # (n_terms,) sorted
    df: NDArray[np.int64]
    idf: NDArray[np.float32]

    @property
    def opening(self) -> View:
        """The view as it was read."""
        return _opening(self.view)

    @property
    def length(self) -> float:
        return _END_LENGTH if self.view.is_end else 1


@dataclass(frozen=True)
class PoolTerms:
    """The terms of some articles. A table over them has each view's rows in turn."""

    views: Sequence[PoolView]
    vectors: sparse.csr_array  # (n_articles, n_terms)
    words: pl.Series  # the first view's terms, spelled

    @classmethod
    def of(
        cls,
        tokens: pl.DataFrame,
        views: Sequence[View],
        stop_words: tuple[str, ...],
        limit: int = MOST_TERMS,
    ) -> Self:
        """Of those of the views that the pool is read in, with at most `limit` terms each."""
        finders = [TermFinder(batch, stop_words) for batch in batches(tokens)]
        found, blocks, words = [], [], pl.Series(dtype=pl.String)
        for view in (view for view in views if view in _OPENINGS):
            opening = _opening(view)
            parts = [finder.find(opening) for finder in finders]
            keys, firsts, places = np.unique(
                np.concatenate([part.keys for part in parts]),
                return_index=True,
                return_inverse=True,
            )
            own_df = np.concatenate([np.diff(part.frequencies.indptr) for part in parts])
            df = np.bincount(places, own_df).astype(np.int64)
            kept = df > (np.sort(df)[-limit - 1] if len(df) > limit else 0)
            idf = inverse_frequencies(df[kept], tokens.height, "sublinear-l2")
            found.append(PoolView(view, keys[kept], df[kept], idf))
            if view == WORDS:
                spelled = (f.spell(opening, p.first) for f, p in zip(finders, parts, strict=True))
                words = pl.concat(spelled).gather(firsts[kept])
            bags = Bags.stack([Bags.of(part, found[-1].keys) for part in parts])
            blocks.append(weigh(bags, idf, tokens.height, "sublinear-l2").matrix * found[-1].length)
        return cls(found, sparse.hstack(blocks, "csr", np.float32), words)

    @property
    def df(self) -> NDArray[np.int64]:
        return np.concatenate([part.df for part in self.views])

    @cached_property
    def _bounds(self) -> NDArray[np.int64]:
        return np.cumsum([len(part.keys) for part in self.views])[:-1]

    def by_view(self, table: Table) -> list[Table]:
        return np.split(table, self._bounds)

    def as_weights(self, table: Table) -> list[ViewWeights]:
        """The table as a model of its own, which reads the same openings."""
        pairs = zip(self.views, self.by_view(table), strict=True)
        return [ViewWeights(part.opening, part.keys, part.idf, rows) for part, rows in pairs]

    def telling_words(self, counts: Table, top: int) -> list[tuple[str, ...]]:
        """For each class of these counts, the common words that most belong to it, best first."""
        counts = self.by_view(counts)[0]
        shares = counts / (counts.sum(axis=1, keepdims=True) + 1)
        is_readable = self.words.str.contains(r"^\p{L}{2,}$").to_numpy()
        worth = shares**3 * (np.sqrt(self.views[0].df) * is_readable)[:, None]
        worth *= shares == shares.max(axis=1, keepdims=True)
        best = np.argsort(-worth.T, kind="stable")[:, :top]
        pairs = zip(best, worth.T, strict=True)
        return [tuple(self.words.gather(rows[values[rows] > 0])) for rows, values in pairs]

    def added_to(self, model: LinearModel, table: Table) -> LinearModel:
        """The model, with the pool's scores under this table added to its own.

        A model weighs a term that it lacks as the rarest. The pool's terms keep that weight, so
        that the model's own scores stay exactly what they were, and their rows make up for it.
        """
        rarest = np.float32(1 + np.log1p(model.articles))
        views = {part.view: part for part in model.views}
        for pooled, rows in zip(self.views, self.by_view(table), strict=True):
            own = views[pooled.view]
            is_known = locate(own.keys, pooled.keys)[1]
            at = np.searchsorted(own.keys, pooled.keys[~is_known])
            keys = np.insert(own.keys, at, pooled.keys[~is_known])
            idf = np.insert(own.idf, at, 0)
            weights = np.insert(own.weights * (own.idf > 0)[:, None], at, 0, axis=0)
            places = np.searchsorted(keys, pooled.keys)
            idf[places] = np.where(idf[places] > 0, idf[places], rarest)
            lengths = [np.sqrt(pooled.df @ part**2) + 1e-9 for part in (idf[places], pooled.idf)]
            weights[places] += (
                rows * (pooled.idf / idf[places] * lengths[0] / lengths[1])[:, None] * pooled.length
            )
            views[pooled.view] = ViewWeights(pooled.view, keys, idf, weights)
        return replace(model, views=list(views.values()))
