"""Merge counted parts into one view's totals, and bring its vocabulary up to date.

The totals are a few sorted runs that add up. The parts become a new run; in the older runs only
the parts' rare terms are looked up, to see whether they have grown common. A run is rewritten only
once as much has been added after it as it holds. All of it streams through the keys range by
range, so rare terms cost disk, not memory.
"""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np
import polars as pl

from newsbayes.features.counts import Cells, add_cells, recode, select_cells, term_frequencies
from newsbayes.features.keys import KEY_MASK, Hashes, locate, run_bounds
from newsbayes.features.pruning import DfHistogram, Pruner
from newsbayes.features.views import View
from newsbayes.fingerprint import fingerprint
from newsbayes.workspace.cache.cell_streams import CellReader
from newsbayes.workspace.cache.files import DamagedCache
from newsbayes.workspace.cache.totals_cache import State, TotalsCache

_BYTES_AT_ONCE = 2_000_000  # of all the files that are read
_BYTES_OF_EACH = 60_000  # with many files, smaller steps would spend their time on calls


@dataclass(frozen=True)
class Merge:
    """The way from one generation of a view's totals, or from none, to the next."""

    view: View
    base: str | None
    generation: str
    parts: str  # their names on one line
    classes: tuple[str, ...]  # of the new generation, sorted
    limit: int  # the most terms to keep


def merge(item: Merge, cache: TotalsCache) -> None:
    """Raises DamagedCache if the totals are of no use, and everything must be counted again."""
    view, names = item.view, item.parts.split()
    before = cache.state(view, item.base) if item.base else State((), DfHistogram(), 1)
    histogram, pruner = before.histogram, Pruner(item.limit, before.min_df)
    with ExitStack() as files:
        parts = [files.enter_context(cache.part_cells(name, view)) for name in names]
        runs = [files.enter_context(cache.run_cells(view, name)) for name in before.runs]
        kept = [files.enter_context(cache.kept_cells(view, item.base))] if item.base else []
        readers = [*parts, *runs, *kept]
        classes = sorted({name for reader in readers for name in reader.classes})
        staying = _staying(runs, sum(part.size_bytes for part in parts))
        run_name = fingerprint(item.base, item.generation, before.runs)
        new_run = files.enter_context(cache.new_run(view, run_name, classes))

        def take(among: Sequence[CellReader], last: np.uint64, only: Hashes | None = None) -> Cells:
            return add_cells([_recoded(r.take(last, only), r.classes, classes) for r in among])

        for last in _steps(readers):
            change, common = take(parts, last), take(kept, last)
            absorbed = take(runs[staying:], last)
            new_run.write(add_cells([absorbed, change]))
            old = common
            if runs:
                rare = _keys(change)
                rare = rare[~locate(_keys(common), rare)[1]]
                earlier = select_cells(absorbed, locate(rare, absorbed["cell"] & KEY_MASK)[1])
                old = add_cells([common, earlier, take(runs[:staying], last, rare)])
            new = add_cells([old, change])
            histogram.add(term_frequencies(old)[1], -1)
            histogram.add(pruner.add(new))

    min_df = histogram.min_df(item.limit)
    if min_df < before.min_df:
        # Terms that no part holds would join the vocabulary, and only the texts can spell them.
        raise DamagedCache(view.name)
    pruner.raise_to(min_df)
    # A class that is gone has no cells left after the sum.
    cells = _recoded(pruner.cells(), classes, item.classes)
    state = State((*before.runs[:staying], run_name), histogram, min_df)
    spellings = _spell(_keys(cells), item, cache)
    cache.save_view(view, item.generation, state, item.classes, cells, spellings)


def _staying(runs: Sequence[CellReader], new_bytes: int) -> int:
    """How many of the oldest runs stay as they are. The others are joined with the new one."""
    count = len(runs)
    while count and runs[count - 1].size_bytes <= new_bytes:
        count -= 1
        new_bytes += runs[count].size_bytes
    return count


def _steps(readers: Sequence[CellReader]) -> Iterable[np.uint64]:
    """The last id of each of some equal ranges. Keys are hashes, so each holds about as many."""
    at_once = max(_BYTES_AT_ONCE, _BYTES_OF_EACH * len(readers))
    count = 1 + sum(reader.size_bytes for reader in readers) // at_once
    return (np.uint64((step << 64) // count - 1) | ~KEY_MASK for step in range(1, count + 1))


def _recoded(cells: Cells, classes: Sequence[str], new_classes: Sequence[str]) -> Cells:
    if list(classes) != list(new_classes):
        index = {name: place for place, name in enumerate(new_classes)}
        recode(cells, np.array([index.get(name, 0) for name in classes], np.int64))
    return cells


def _keys(cells: Cells) -> Hashes:
    keys = cells["cell"] & KEY_MASK
    return np.asarray(keys.take(run_bounds(keys)[:-1]))


def _spell(keys: Hashes, item: Merge, cache: TotalsCache) -> pl.DataFrame:
    """`key` and `term`. A term was in the last vocabulary, or one of the parts holds it."""
    found = [pl.DataFrame(schema={"key": pl.UInt64, "term": pl.String})]
    if item.base:
        earlier = cache.kept_spellings(item.view, item.base)
        rows, is_known = locate(earlier["key"].to_numpy(), keys)
        found.append(earlier[rows[is_known]])
        keys = keys[~is_known]
    for name in item.parts.split():
        if not len(keys):
            break
        rows, is_known = locate(cache.part_keys(name, item.view), keys)
        if is_known.any():
            terms = cache.part_terms(name, item.view, rows[is_known])
            found.append(pl.DataFrame({"key": keys[is_known], "term": terms}))
            keys = keys[~is_known]
    return pl.concat(found).sort("key")
