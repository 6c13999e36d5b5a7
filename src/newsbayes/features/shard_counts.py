"""Count a table of labelled tokens in every view."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from newsbayes.features.counts import Cells, add_cells, count_cells
from newsbayes.features.terms import TermFinder, batches
from newsbayes.features.views import View

SPELLINGS = pl.Schema({"key": pl.UInt64, "term": pl.String})


@dataclass(frozen=True)
class ViewCounts:
    cells: Cells
    spellings: pl.DataFrame  # sorted by key, which may stand more than once


def count_table(
    table: pl.DataFrame, views: Sequence[View], stop_words: tuple[str, ...], *, spell: bool
) -> dict[View, ViewCounts]:
    """`table` comes from `by_class`."""
    cells: dict[View, list[Cells]] = {view: [] for view in views}
    spellings = {view: [pl.DataFrame(schema=SPELLINGS)] for view in views}
    for batch in batches(table):
        finder = TermFinder(batch, stop_words)
        for view in views:
            terms = finder.find(view)
            cells[view].append(count_cells(terms, batch["class"].to_numpy()))
            if spell:
                columns = {"key": terms.keys, "term": finder.spell(view, terms.first)}
                spellings[view].append(pl.DataFrame(columns, schema=SPELLINGS))
    return {
        view: ViewCounts(add_cells(cells[view]), pl.concat(spellings[view]).sort("key"))
        for view in views
    }
