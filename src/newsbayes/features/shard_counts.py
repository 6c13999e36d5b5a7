"""Count a table of labelled tokens in every view."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl
import pyarrow as pa

from newsbayes.features.counts import Cells, add_cells, count_cells
from newsbayes.features.terms import TermFinder, batches
from newsbayes.features.views import View

SPELLINGS = pa.schema({"key": pa.uint64(), "term": pa.string()})


@dataclass(frozen=True)
class ViewCounts:
    cells: Cells
    spellings: list[pa.RecordBatch]  # each sorted by key


def count_table(
    table: pl.DataFrame, views: Sequence[View], stop_words: tuple[str, ...], *, spell: bool
) -> dict[View, ViewCounts]:
    """`table` comes from `by_class`."""
    cells: dict[View, list[Cells]] = {view: [] for view in views}
    spellings: dict[View, list[pa.RecordBatch]] = {view: [] for view in views}
    for batch in batches(table):
        finder = TermFinder(batch, stop_words)
        for view in views:
            terms = finder.find(view)
            cells[view].append(count_cells(terms, batch["class"].to_numpy()))
            if spell:
                columns = [terms.keys, finder.spell(view, terms.first).to_arrow().cast(pa.string())]
                spellings[view].append(pa.record_batch(columns, schema=SPELLINGS))
    return {view: ViewCounts(add_cells(cells[view]), spellings[view]) for view in views}
