"""Merge the shards' counts of one view, and prune them into its vocabulary.

A night starts from the last totals: it adds the shards that are new or relabelled, and subtracts
those that are gone. It streams through the keys range by range, so rare terms cost disk, not
memory.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray
from pydantic import BaseModel

from newsbayes import atomic
from newsbayes.features.counts import Cells, add_cells, recode, sum_runs
from newsbayes.features.keys import KEY_MASK, locate, run_bounds
from newsbayes.features.pruning import Pruner
from newsbayes.features.shard_counts import SPELLINGS
from newsbayes.features.views import View
from newsbayes.features.vocabulary import Vocabulary
from newsbayes.fingerprint import fingerprint
from newsbayes.store.cell_files import RANGES, read_bounds, read_cells, write_cells
from newsbayes.store.count_cache import (
    CountCache,
    read_classes,
    read_spellings,
    write_classes,
    write_spellings,
)

_CELLS_AT_ONCE = 500_000


class _State(BaseModel):
    parts: list[str]
    min_df: int
    unseen_share: float


@dataclass(frozen=True)
class Totals:
    """One view's sums over these parts of a count cache."""

    cache: CountCache
    view: View
    parts: str  # their names on one line
    limit: int  # the most terms to keep

    @property
    def folder(self) -> Path:
        return self.cache.folder / self.view.name / fingerprint(self.parts, self.limit)

    def merge(self) -> None:
        parts = self.parts.split()
        classes = sorted({name for part in parts for name in read_classes(self.cache.part(part))})
        earlier = sorted(self.folder.parent.glob("[0-9a-f]*"))
        plans = [self._sources(base) for base in (None, *earlier)]
        sources = min((plan for plan in plans if all(f.exists() for f, _ in plan)), key=len)
        pruner = Pruner(self.limit)
        with atomic.publishing(self.folder) as draft:
            draft.mkdir()
            write_classes(draft, classes)
            write_cells(draft / self._cells_name, self._sums(sources, classes, pruner))
            kept = pruner.cells()
            write_cells(draft / "kept.cells", [kept])
            newest_first = [*earlier, *map(self.cache.part, reversed(parts))]
            write_spellings(draft, self.view, [self._spell(kept, newest_first)])
            state = _State(parts=parts, min_df=pruner.min_df, unseen_share=pruner.unseen_share())
            (draft / "state.json").write_text(state.model_dump_json())

    def vocabulary(self, class_sizes: NDArray[np.int64]) -> Vocabulary:
        cells = read_cells(self.folder / "kept.cells")
        return Vocabulary.of(cells, class_sizes, _read_state(self.folder).min_df)

    def terms(self, vocabulary: Vocabulary) -> pl.DataFrame:
        """A row a kept term: view, term, df, count and key."""
        (spellings,) = read_spellings(self.folder, self.view)
        return pl.select(
            view=pl.lit(self.view.name, pl.Categorical),
            term=pl.Series(spellings["term"]),
            df=vocabulary.df,
            count=sum_runs(vocabulary.sums["count"], vocabulary.bounds),
            key=vocabulary.keys,
        )

    def unseen_share(self) -> float:
        return _read_state(self.folder).unseen_share

    @property
    def _cells_name(self) -> str:
        return f"{self.view.name}.cells"

    def _sources(self, base: Path | None) -> list[tuple[Path, int]]:
        """The folders to add (1) and to subtract (-1), starting from earlier totals or none."""
        wanted = set(self.parts.split())
        held = set(_read_state(base).parts) if base else set()
        return [
            *([(base, 1)] if base else []),
            *((self.cache.part(part), 1) for part in sorted(wanted - held)),
            *((self.cache.part(part), -1) for part in sorted(held - wanted)),
        ]

    def _sums(
        self, sources: Sequence[tuple[Path, int]], classes: list[str], pruner: Pruner
    ) -> Iterator[Cells]:
        own_classes = [read_classes(folder) for folder, _ in sources]
        union = sorted({name for names in own_classes for name in names})
        # A class that is gone has no cells left after the sum, so its new index is never used.
        to_final = _places(union, classes)
        to_union = [_places(names, union) for names in own_classes]
        bounds = [read_bounds(folder / self._cells_name) for folder, _ in sources]
        total = sum(int(part[-1]) for part in bounds)
        # With very many sources, small steps would spend their time on opening files.
        at_once = max(_CELLS_AT_ONCE, 1_000 * len(sources))
        step = max(1, RANGES * at_once // max(total, 1))
        for start in range(0, RANGES, step):
            pieces = []
            for (folder, sign), at, indices in zip(sources, bounds, to_union, strict=True):
                stop = at[min(start + step, RANGES)]
                pieces.append(read_cells(folder / self._cells_name, at[start], stop))
                recode(pieces[-1], indices, sign)
            cells = add_cells(pieces)
            recode(cells, to_final)
            pruner.add(cells)
            yield cells

    def _spell(self, cells: Cells, folders: Sequence[Path]) -> pa.RecordBatch:
        """Reads the folders' spellings only until every term has one; a night needs a few."""
        keys = cells["cell"] & KEY_MASK
        keys = keys.take(run_bounds(keys)[:-1])
        waiting = np.arange(len(keys))
        places, terms = [waiting[:0]], [pa.array([], pa.string())]
        for batch in (batch for folder in folders for batch in read_spellings(folder, self.view)):
            rows, known = locate(batch["key"].to_numpy(), keys.take(waiting))
            places.append(waiting[known])
            terms.append(batch["term"].take(rows[known]))
            if not len(waiting := waiting[~known]):
                break
        order = np.argsort(np.concatenate(places), kind="stable")
        return pa.record_batch([keys, pa.concat_arrays(terms).take(order)], schema=SPELLINGS)


def _places(names: list[str], among: list[str]) -> NDArray[np.int64]:
    index = {name: place for place, name in enumerate(among)}
    return np.array([index.get(name, 0) for name in names], np.int64)


def _read_state(folder: Path) -> _State:
    return _State.model_validate_json((folder / "state.json").read_bytes())
