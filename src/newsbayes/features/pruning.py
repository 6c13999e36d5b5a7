"""Keep a view's most widespread terms: those that at least `min_df` articles hold."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from newsbayes.features.counts import Cells, join_cells, select_cells, term_frequencies

_MOST_WEIGHTS = 20_000_000  # terms times classes in one view
_HIGHEST_DF = 100_000  # the histogram's last bin


def most_terms(terms_per_view: int, n_classes: int) -> int:
    return min(terms_per_view, _MOST_WEIGHTS // max(n_classes, 1))


@dataclass
class DfHistogram:
    """How many terms have each document frequency."""

    terms: NDArray[np.int64] = field(default_factory=lambda: np.zeros(_HIGHEST_DF + 1, np.int64))
    total_df: int = 0

    def add(self, df: NDArray[np.integer], sign: int = 1) -> None:
        """Enters terms of these frequencies or, with -1, takes them out."""
        found = np.bincount(np.minimum(df, _HIGHEST_DF))
        self.terms[: len(found)] += sign * found
        self.total_df += sign * int(df.sum())

    def min_df(self, limit: int) -> int:
        """The lowest document frequency at which no more than `limit` terms are left."""
        at_least = np.cumsum(self.terms[::-1])
        return max(1, int(np.count_nonzero(at_least > limit)))

    def unseen_share(self, min_df: int) -> float:
        """The share of a new article's terms that will not be among those kept.

        Good and Turing's estimate: each training article in turn plays the new one.
        """
        rare = self.terms[: min_df + 1]
        return float(rare @ np.arange(len(rare))) / max(self.total_df, 1)


class Pruner:
    """Holds no more than `limit` terms, as cells stream past in the order of their keys."""

    def __init__(self, limit: int, min_df: int = 1) -> None:
        self._limit, self.min_df = limit, min_df
        self.histogram = DfHistogram()
        self._kept: list[Cells] = []

    def add(self, cells: Cells) -> NDArray[np.int64]:
        """The document frequency of each term in these cells, which must hold all of a term's."""
        bounds, df = term_frequencies(cells)
        self.histogram.add(df)
        self.raise_to(self.histogram.min_df(self._limit))
        self._kept.append(_widespread(cells, bounds, df >= self.min_df))
        return df

    def raise_to(self, min_df: int) -> None:
        if min_df > self.min_df:
            self.min_df = min_df
            found = ((part, *term_frequencies(part)) for part in self._kept)
            self._kept = [_widespread(part, bounds, df >= min_df) for part, bounds, df in found]

    def cells(self) -> Cells:
        return join_cells(self._kept)

    def unseen_share(self) -> float:
        return self.histogram.unseen_share(self.min_df)


def _widespread(cells: Cells, bounds: NDArray[np.intp], is_kept: NDArray[np.bool_]) -> Cells:
    return cells if is_kept.all() else select_cells(cells, np.repeat(is_kept, np.diff(bounds)))
