"""Sums by term and class. They are integers, so they add and subtract exactly, in any order."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes.features.keys import KEY_MASK, LOW_MASK, run_bounds
from newsbayes.features.terms import Terms

# A cell is a term's key with a class's index in its low bits. Arrays of cells are sorted by it.
#   df      articles that hold the term
#   count   its occurrences
#   weight  its sublinear TF, L2-normalised over the article without IDF, in fixed point.
#           Normalising after IDF scores no better, and could not be summed shard by shard.
CELL = np.dtype([("cell", "<u8"), ("df", "<i4"), ("count", "<i8"), ("weight", "<i8")])
SUMS = ("df", "count", "weight")
WEIGHT_UNIT = 2**20

Cells = NDArray[np.void]


def by_class(table: pl.DataFrame, classes: Sequence[str]) -> pl.DataFrame:
    """The table as `count_cells` needs it: in the order of `class`, its label's index."""
    index = pl.col("label").cast(pl.Enum(classes)).to_physical().cast(pl.Int64)
    return table.with_columns(index.alias("class")).sort("class", maintain_order=True)


def count_cells(terms: Terms, classes: NDArray[np.integer]) -> Cells:
    """The sums of one batch, whose articles stand in the order of their `classes`."""
    if (np.diff(classes) < 0).any():
        raise ValueError("articles must be sorted by class")
    matrix = terms.frequencies
    counts, rows = matrix.data.astype(np.int64), matrix.indices.astype(np.intp)
    # A table of whole numbers, because a vectorised logarithm may round differently on another
    # processor, and a cluster's workers must agree to the last bit.
    sublinear = np.rint((1 + np.log(np.arange(1, counts.max(initial=0) + 1))) * 1024).take(
        counts - 1
    )
    norms = np.sqrt(np.bincount(rows, sublinear * sublinear, len(classes)))
    sublinear *= WEIGHT_UNIT
    sublinear /= norms.take(rows)
    ids = np.repeat(terms.keys, np.diff(matrix.indptr))
    ids |= classes.astype(np.uint64).take(rows)
    bounds = run_bounds(ids)
    cells = np.empty(len(bounds) - 1, CELL)
    cells["cell"] = ids.take(bounds[:-1])
    cells["df"] = np.diff(bounds)
    cells["count"] = sum_runs(counts, bounds)
    cells["weight"] = sum_runs(np.rint(sublinear).astype(np.int64), bounds)
    return cells


def add_cells(parts: Sequence[Cells]) -> Cells:
    """The sum of these, without the cells that cancel out."""
    if len(parts) == 1:
        return parts[0]
    ids = np.concatenate([np.empty(0, np.uint64), *(part["cell"] for part in parts)])
    order = np.argsort(ids, kind="stable")  # which merges sorted runs in linear time
    ids = ids.take(order)
    bounds = run_bounds(ids)
    cells = np.empty(len(bounds) - 1, CELL)
    cells["cell"] = ids.take(bounds[:-1])
    for name in SUMS:
        values = np.concatenate([np.empty(0, np.int64), *(part[name] for part in parts)])
        cells[name] = sum_runs(values.take(order), bounds)
    return cells if cells["df"].all() else select_cells(cells, cells["df"] != 0)


def recode(cells: Cells, class_indices: NDArray[np.integer], sign: int = 1) -> None:
    """In place: numbers the classes anew, keeping their order, and with -1 negates the sums."""
    ids = cells["cell"]
    if (class_indices != np.arange(len(class_indices))).any():
        cells["cell"] = ids & KEY_MASK | class_indices.astype(np.uint64)[ids & LOW_MASK]
    if sign < 0:
        for name in SUMS:
            cells[name] *= -1


def select_cells(cells: Cells, wanted: NDArray[np.bool_]) -> Cells:
    """As `cells[wanted]`, which copies records field by field and is several times slower."""
    return np.asarray(np.compress(wanted, cells.view(f"V{CELL.itemsize}")).view(CELL))


def term_frequencies(cells: Cells) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """The bounds of each term's cells, and its document frequency over all classes."""
    bounds = run_bounds(cells["cell"] & KEY_MASK)
    return bounds, sum_runs(cells["df"], bounds)


def sum_runs(values: NDArray[np.integer], bounds: NDArray[np.integer]) -> NDArray[np.int64]:
    totals = np.zeros(len(values) + 1, np.int64)
    np.cumsum(values, out=totals[1:])
    sums: NDArray[np.int64] = np.diff(totals.take(bounds))
    return sums
