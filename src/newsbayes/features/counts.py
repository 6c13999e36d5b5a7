"""Sums by term and class. They are integers, so they add and subtract exactly, in any order."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl
import scipy  # which loads `sparse` on first use: most commands never need it
from numpy.typing import NDArray

from newsbayes.features.keys import (
    CACHED_ITEMS,
    KEY_MASK,
    LOW_BITS,
    LOW_MASK,
    Hashes,
    run_bounds,
    run_edges,
)
from newsbayes.features.labels import Pairs, with_classes
from newsbayes.features.terms import Terms

# A cell is a term's key with a class's index in its low bits. Arrays of cells are sorted by it.
#   df      articles that hold the term, each under its main class alone
#   count   its occurrences
#   weight  its sublinear TF, L2-normalised over the article without IDF, in fixed point.
#           Normalising after IDF scores no better, and could not be summed shard by shard.
CELL = np.dtype([("cell", "<u8"), ("df", "<i8"), ("count", "<i8"), ("weight", "<i8")])
SUMS = ("df", "count", "weight")
WEIGHT_UNIT = 2**20
_FEW_RUNS = 8

Cells = NDArray[np.void]


def by_class(table: pl.DataFrame, classes: Sequence[str]) -> pl.DataFrame:
    """The table as `count_cells` needs it: in the order of `class`, its label's index."""
    return with_classes(table, classes).sort("class", maintain_order=True)


def count_cells(terms: Terms, classes: NDArray[np.integer], others: Pairs | None = None) -> Cells:
    """The sums of one batch, whose articles stand in the order of their `classes`."""
    matrix = terms.frequencies
    parts = []
    for sums in _sums_in_pieces(matrix, classes, article_norms(matrix), others):
        parts.append(cells := np.empty(len(sums.terms), CELL))
        cells["cell"] = terms.keys.take(sums.terms) | sums.classes.astype(np.uint64)
        for name in SUMS:
            cells[name] = sums.values[name]
    return join_cells(parts)


@dataclass(frozen=True)
class ClassSums:
    """The cells of a matrix's columns, in the order of their terms and then their classes."""

    terms: NDArray[np.integer]  # (n_cells,) columns
    classes: NDArray[np.integer]  # (n_cells,)
    values: Mapping[str, NDArray[np.integer]]  # (n_cells,) each of SUMS


def article_norms(frequencies: scipy.sparse.csc_array) -> NDArray[np.float64]:
    """(n_articles,) What each article's weights are divided by."""
    squares = _whole_sublinear(frequencies) ** 2
    sums = np.zeros(frequencies.shape[0])
    for start in range(0, frequencies.nnz, CACHED_ITEMS):
        piece = slice(start, start + CACHED_ITEMS)
        np.add.at(
            sums, frequencies.indices[piece], squares.take(frequencies.data[piece].astype(np.intp))
        )
    return np.sqrt(sums)


def class_sums(
    frequencies: scipy.sparse.csc_array,
    classes: NDArray[np.integer],
    norms: NDArray[np.float64],
    others: Pairs | None = None,
) -> ClassSums:
    """The sums of (n_articles, n_terms), whose articles stand in the order of their `classes`.

    An article counts once more for each of its `others`.
    """
    parts = list(_sums_in_pieces(frequencies, classes, norms, others))
    return ClassSums(
        np.concatenate([part.terms for part in parts]),
        np.concatenate([part.classes for part in parts]),
        {name: np.concatenate([part.values[name] for part in parts]) for name in SUMS},
    )


def _sums_in_pieces(
    frequencies: scipy.sparse.csc_array,
    classes: NDArray[np.integer],
    norms: NDArray[np.float64],
    others: Pairs | None,
) -> Iterator[ClassSums]:
    """Those of one range of columns after another, which stays in the processor's cache."""
    if (np.diff(classes) < 0).any():
        raise ValueError("articles must be sorted by class")
    is_main = None
    if others:
        classes = np.concatenate([classes, others[1]])
        order = np.argsort(classes, kind="stable")
        articles = np.concatenate([np.arange(len(norms)), others[0]])[order]
        is_main, classes, norms = order < len(norms), classes[order], norms[articles]
        frequencies = frequencies[articles].sorted_indices()
    sublinear, starts = _whole_sublinear(frequencies) * WEIGHT_UNIT, frequencies.indptr
    classes = classes.astype(np.int16 if classes.max(initial=0) < 2**15 else np.int32)
    cuts = np.searchsorted(starts, np.arange(CACHED_ITEMS, starts[-1], CACHED_ITEMS))
    for first, stop in pairwise([0, *cuts.tolist(), len(starts) - 1]):
        piece = slice(starts[first], starts[stop])
        counts = frequencies.data[piece].astype(np.intp)
        rows = frequencies.indices[piece].astype(np.intp)
        weights, of_class = sublinear.take(counts), classes.take(rows)
        weights /= norms.take(rows)
        opens_term = np.zeros(len(rows) + 1, np.bool_)
        opens_term[starts[first : stop + 1] - starts[first]] = True
        bounds = np.flatnonzero(opens_term | run_edges(of_class))
        terms = np.cumsum(opens_term.take(bounds[:-1]), dtype=np.int32)
        terms += first - 1
        df = np.diff(bounds) if is_main is None else sum_runs(is_main.take(rows), bounds)
        values: dict[str, NDArray[np.integer]] = {
            "df": df.astype(np.int32),
            "count": sum_runs(counts, bounds).astype(np.int32),
            "weight": sum_runs(np.rint(weights, out=weights).astype(np.int64), bounds),
        }
        yield ClassSums(terms, of_class.take(bounds[:-1]), values)


def _whole_sublinear(frequencies: scipy.sparse.csc_array) -> NDArray[np.float64]:
    """1 + log(count), in 1024ths, for each count up to the largest of these.

    It is a table of whole numbers, because a vectorised logarithm may round differently
    on another processor, and a cluster's workers must agree to the last bit.
    """
    logarithms = np.log(np.arange(1, int(frequencies.data.max(initial=0)) + 1))
    return np.append(0, np.rint((1 + logarithms) * 1024))


def add_cells(parts: Sequence[Cells]) -> Cells:
    """The sum of these, without the cells that cancel out."""
    if len(parts := [part for part in parts if len(part)]) == 1:
        return parts[0]
    rows = _rows(join_cells(parts))
    ids = np.ascontiguousarray(rows[:, 0]).view(np.uint64)
    order = _merged_order(ids, len(parts))
    edges = run_edges(ids.take(order))[:-1]
    # Most cells occur once. So each takes its first row, and only the repeats are added to that.
    sums = rows.take(order[edges], axis=0)
    repeats = np.flatnonzero(~edges)
    targets = repeats - np.arange(1, len(repeats) + 1)
    added = rows.take(order.take(repeats), axis=0)
    for column in range(1, rows.shape[1]):
        np.add.at(sums[:, column], targets, added[:, column])
    cells = sums.view(CELL).ravel()
    if cells["df"].all():
        return cells
    # In a difference, one article may leave a cell as another enters it with other counts.
    return select_cells(cells, (cells["df"] | cells["count"] | cells["weight"]) != 0)


def _merged_order(ids: Hashes, runs: int) -> NDArray[np.intp]:
    """What sorts these runs of ids. Over a narrow range of keys, an id has room for its place."""
    if runs > _FEW_RUNS:
        keys, classes = (ids - (ids.min() & KEY_MASK)) >> LOW_BITS, ids & LOW_MASK
        class_bits, place_bits = int(classes.max()).bit_length(), len(ids).bit_length()
        if int(keys.max()).bit_length() + class_bits + place_bits <= 64:
            packed = (keys << class_bits | classes) << place_bits
            packed |= np.arange(len(ids), dtype=np.uint64)
            packed.sort()
            return np.asarray(packed & (1 << place_bits) - 1).view(np.intp)
    return np.argsort(ids, kind="stable")  # which is quick to merge a few


def join_cells(parts: Sequence[Cells]) -> Cells:
    """These one after another."""
    return np.concatenate([_rows(np.empty(0, CELL)), *map(_rows, parts)]).view(CELL).ravel()


def _rows(cells: Cells) -> NDArray[np.int64]:
    """(n_cells, 4) NumPy copies records field by field, and rows several times as fast."""
    return np.ascontiguousarray(cells).view(np.int64).reshape(len(cells), CELL.itemsize // 8)


def recode(cells: Cells, class_indices: NDArray[np.integer], sign: int = 1) -> None:
    """In place: numbers the classes anew, keeping their order, and with -1 negates the sums."""
    ids = cells["cell"]
    if (class_indices != np.arange(len(class_indices))).any():
        cells["cell"] = ids & KEY_MASK | class_indices.astype(np.uint64)[ids & LOW_MASK]
    if sign < 0:
        for name in SUMS:
            cells[name] *= -1


def select_cells(cells: Cells, wanted: NDArray[np.bool_]) -> Cells:
    return np.compress(wanted, _rows(cells), axis=0).view(CELL).ravel()


def term_frequencies(cells: Cells) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """The bounds of each term's cells, and its document frequency over all classes."""
    bounds = run_bounds(cells["cell"] & KEY_MASK)
    return bounds, sum_runs(cells["df"], bounds)


def sum_runs(
    values: NDArray[np.integer | np.bool_], bounds: NDArray[np.integer]
) -> NDArray[np.int64]:
    totals = np.zeros(len(values) + 1, np.int64)
    np.cumsum(values, out=totals[1:])
    sums: NDArray[np.int64] = np.diff(totals.take(bounds))
    return sums
