"""One view's counts as matrices, and articles as rows over its terms."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import scipy  # which loads `sparse` on first use: most commands never need it
from numpy.typing import NDArray

from newsbayes.features.counts import CELL, SUMS, Cells, select_cells, sum_runs
from newsbayes.features.keys import KEY_MASK, LOW_MASK, Hashes, locate, run_bounds
from newsbayes.features.terms import Terms

SUM_TYPES = {"df": np.int32, "count": np.int64, "weight": np.int64}


@dataclass(frozen=True)
class Vocabulary:
    """The terms that at least `min_df` training articles hold, and their sums by class."""

    keys: Hashes  # (n_terms,) sorted
    bounds: NDArray[np.int32]  # (n_terms + 1,) into the cells
    ids: Hashes  # (n_cells,) sorted
    classes: NDArray[np.int32]  # (n_cells,)
    sums: Mapping[str, NDArray[np.integer]]  # (n_cells,) each of SUMS
    class_sizes: NDArray[np.int64]  # (n_classes,) articles, each under its main class
    min_df: int

    @classmethod
    def of(cls, cells: Cells, class_sizes: NDArray[np.int64], min_df: int = 1) -> Self:
        ids = np.ascontiguousarray(cells["cell"])
        keys = ids & KEY_MASK
        bounds = run_bounds(keys).astype(np.int32)
        sums = {name: cells[name].astype(SUM_TYPES[name]) for name in SUMS}
        classes = (ids & LOW_MASK).astype(np.int32)
        return cls(keys.take(bounds[:-1]), bounds, ids, classes, sums, class_sizes, min_df)

    @property
    def articles(self) -> int:
        return int(self.class_sizes.sum())

    @property
    def cells(self) -> Cells:
        """What `of` was given."""
        cells = np.empty(len(self.ids), CELL)
        cells["cell"] = self.ids
        for name in SUMS:
            cells[name] = self.sums[name]
        return cells

    @cached_property
    def df(self) -> NDArray[np.int64]:
        """(n_terms,) Zero for a term that has fallen below `min_df` in `without`."""
        df = sum_runs(self.sums["df"], self.bounds)
        df *= df >= self.min_df
        return df

    def matrix(self, name: str, scale: NDArray[np.number] | None = None) -> scipy.sparse.csr_array:
        """(n_terms, n_classes) of "df", "count" or "weight", each row times its `scale`.

        Without a scale, a term whose `df` is zero has nothing and the others are as counted.
        """
        factors = np.repeat(self.df > 0 if scale is None else scale, np.diff(self.bounds))
        values = self.sums[name].astype(np.int64 if scale is None else scale.dtype)
        values *= factors
        shape = (len(self.keys), len(self.class_sizes))
        return scipy.sparse.csr_array((values, self.classes, self.bounds), shape=shape)

    def without(self, held_out: Sequence[Cells], class_sizes: NDArray[np.int64]) -> Self:
        """As if these articles had never been counted. The terms keep their places."""
        sums = {name: values.copy() for name, values in self.sums.items()}
        for part in held_out:
            places, found = locate(self.ids, np.ascontiguousarray(part["cell"]))
            part, places = select_cells(part, found), places[found]
            for name, values in sums.items():
                np.subtract.at(values, places, part[name].astype(values.dtype))
        return replace(self, sums=sums, class_sizes=self.class_sizes - class_sizes)


@dataclass(frozen=True)
class Bags:
    """Articles as term frequencies over a vocabulary."""

    frequencies: scipy.sparse.csr_array  # (n_articles, n_terms)
    outside: NDArray[np.float64]  # (n_articles,) the squared sublinear TF of all other terms

    @classmethod
    def of(cls, terms: Terms, keys: Hashes) -> Self:
        places, found = locate(keys, terms.keys)
        known, outside = split_columns(terms.frequencies, found)
        return cls.from_columns(known, places[found], len(keys), outside)

    @classmethod
    def from_columns(
        cls,
        known: scipy.sparse.csc_array,
        places: NDArray[np.integer],
        n_terms: int,
        outside: NDArray[np.float64],
    ) -> Self:
        """From the columns of the terms that stand at these places of the vocabulary."""
        rows = known.tocsr()
        columns = places.astype(np.int32).take(rows.indices)
        shape = (rows.shape[0], n_terms)
        return cls(scipy.sparse.csr_array((rows.data, columns, rows.indptr), shape=shape), outside)

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        frequencies = scipy.sparse.vstack([part.frequencies for part in parts], format="csr")
        return cls(frequencies, np.concatenate([part.outside for part in parts]))


def split_columns(
    frequencies: scipy.sparse.csc_array, wanted: NDArray[np.bool_]
) -> tuple[scipy.sparse.csc_array, NDArray[np.float64]]:
    """The wanted columns, and each article's squared sublinear TF over all the others."""
    if wanted.all():
        return frequencies, np.zeros(frequencies.shape[0])
    others = frequencies[:, np.flatnonzero(~wanted)]
    outside = np.bincount(others.indices, sublinear(others.data) ** 2, others.shape[0])
    return frequencies[:, np.flatnonzero(wanted)], outside.astype(np.float64)


def sublinear(frequencies: NDArray[np.float32]) -> NDArray[np.float32]:
    weights: NDArray[np.float32] = np.log(frequencies)
    weights += 1
    return weights
