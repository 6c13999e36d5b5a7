"""One view's counts as matrices, and articles as rows over its terms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from newsbayes.features.counts import SUMS, Cells, select_cells, sum_runs
from newsbayes.features.keys import KEY_MASK, LOW_MASK, Hashes, locate, run_bounds
from newsbayes.features.terms import Terms


@dataclass(frozen=True)
class Vocabulary:
    """The terms that at least `min_df` training articles hold, and their sums by class."""

    keys: Hashes  # (n_terms,) sorted
    cells: Cells
    bounds: NDArray[np.intp]  # (n_terms + 1,) into cells
    class_sizes: NDArray[np.int64]  # (n_classes,) articles
    min_df: int

    @classmethod
    def of(cls, cells: Cells, class_sizes: NDArray[np.int64], min_df: int = 1) -> Self:
        keys = cells["cell"] & KEY_MASK
        bounds = run_bounds(keys)
        return cls(keys[bounds[:-1]], cells, bounds, class_sizes, min_df)

    @property
    def articles(self) -> int:
        return int(self.class_sizes.sum())

    @cached_property
    def df(self) -> NDArray[np.int64]:
        """(n_terms,) Zero for a term that has fallen below `min_df` in `without`."""
        df = sum_runs(self.cells["df"], self.bounds)
        df[df < self.min_df] = 0
        return df

    def matrix(self, name: str) -> sparse.csr_array:
        """(n_terms, n_classes) of "df", "count" or "weight". A term whose `df` is zero has none."""
        sums = self.cells[name] * np.repeat(self.df > 0, np.diff(self.bounds))
        classes = (self.cells["cell"] & LOW_MASK).astype(np.int32)
        shape = (len(self.keys), len(self.class_sizes))
        return sparse.csr_array((sums, classes, self.bounds.astype(np.int32)), shape=shape)

    def without(self, held_out: Sequence[Cells], class_sizes: NDArray[np.int64]) -> Self:
        """As if these articles had never been counted. The terms keep their places."""
        cells = self.cells.view(np.uint8).copy().view(self.cells.dtype)
        ids = np.ascontiguousarray(cells["cell"])
        for part in held_out:
            places, found = locate(ids, np.ascontiguousarray(part["cell"]))
            part, places = select_cells(part, found), places[found]
            for name in SUMS:
                cells[name][places] -= part[name]
        return replace(self, cells=cells, class_sizes=self.class_sizes - class_sizes)


@dataclass(frozen=True)
class Bags:
    """Articles as term frequencies over a vocabulary."""

    frequencies: sparse.csr_array  # (n_articles, n_terms)
    outside: NDArray[np.float64]  # (n_articles,) the squared sublinear TF of all other terms

    @classmethod
    def of(cls, terms: Terms, keys: Hashes) -> Self:
        places, found = locate(keys, terms.keys)
        others = terms.frequencies[:, np.flatnonzero(~found)]
        squares = sublinear(others.data) ** 2
        outside = np.bincount(others.indices, squares, others.shape[0]).astype(np.float64)
        known = terms.frequencies[:, np.flatnonzero(found)].tocsr()
        columns = places[found].astype(np.int32)[known.indices]
        shape = (known.shape[0], len(keys))
        return cls(sparse.csr_array((known.data, columns, known.indptr), shape=shape), outside)

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        frequencies = sparse.vstack([part.frequencies for part in parts], format="csr")
        return cls(frequencies, np.concatenate([part.outside for part in parts]))


def sublinear(frequencies: NDArray[np.float32]) -> NDArray[np.float32]:
    weights: NDArray[np.float32] = np.log(frequencies)
    weights += 1
    return weights
