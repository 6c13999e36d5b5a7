"""Keep a view's most widespread terms, as its cells stream past in the order of their keys."""

import numpy as np

from newsbayes.features.counts import CELL, Cells, select_cells, term_frequencies

_MOST_WEIGHTS = 20_000_000  # terms times classes in one view
_HIGHEST_DF = 100_000  # the histogram's last bin


def most_terms(terms_per_view: int, n_classes: int) -> int:
    return min(terms_per_view, _MOST_WEIGHTS // n_classes)


class Pruner:
    """`min_df` is the lowest document frequency at which no more than `limit` terms are left."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._histogram = np.zeros(_HIGHEST_DF + 1, np.int64)
        self._total_df = 0
        self._kept: list[Cells] = [np.empty(0, CELL)]
        self.min_df = 1

    def add(self, cells: Cells) -> None:
        """A term's cells must arrive together."""
        bounds, df = term_frequencies(cells)
        self._histogram += np.bincount(np.minimum(df, _HIGHEST_DF), minlength=_HIGHEST_DF + 1)
        self._total_df += int(df.sum())
        at_least = np.cumsum(self._histogram[::-1])[::-1]
        min_df = max(1, int(np.count_nonzero(at_least > self._limit)))
        if min_df > self.min_df:
            self.min_df = min_df
            self._kept = [self._prune(part) for part in self._kept]
        self._kept.append(select_cells(cells, np.repeat(df >= min_df, np.diff(bounds))))

    def cells(self) -> Cells:
        return np.concatenate([part.view(np.uint8) for part in self._kept]).view(CELL)

    def unseen_share(self) -> float:
        """The share of a new article's terms that will not be among those kept.

        Good and Turing's estimate: each training article in turn plays the new one.
        """
        rare = self._histogram[: self.min_df + 1]
        return float(rare @ np.arange(len(rare))) / max(self._total_df, 1)

    def _prune(self, cells: Cells) -> Cells:
        bounds, df = term_frequencies(cells)
        return select_cells(cells, np.repeat(df >= self.min_df, np.diff(bounds)))
