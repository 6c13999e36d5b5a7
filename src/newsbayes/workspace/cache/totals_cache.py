"""The files that hold an archive's counts, under a fingerprint of its tokens and views.

parts/NAME/            one batch's counts, until they are merged
VIEW/runs/NAME.cells   cells that add up to the view's totals; a run is never changed
VIEW/GENERATION/       the vocabulary, and which runs and histogram go with it
GENERATION.parquet     the labels that were counted; writing it commits the generation
latest.parquet         the labels of the latest training, whether or not it needed totals
sample/                see sample_terms.py
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes import atomic
from newsbayes.features.counts import Cells
from newsbayes.features.keys import Hashes
from newsbayes.features.pruning import DfHistogram
from newsbayes.features.terms import Spellings, spell_lines
from newsbayes.features.views import View
from newsbayes.fingerprint import fingerprint
from newsbayes.workspace.cache.cell_streams import (
    CellReader,
    CellWriter,
    reading_cells,
    writing_cells,
)
from newsbayes.workspace.cache.files import (
    DamagedCache,
    narrow,
    read_arrays,
    read_table,
    write_arrays,
    write_table,
)
from newsbayes.workspace.cache.token_cache import TokenCache

COUNTED = pl.Schema({"article_id": pl.String, "label": pl.String, "chars": pl.UInt32})

_LAYOUT = 3  # of the files here; a new number leaves the old ones to be cleared
_GENERATION = "[0-9a-f]" * 16


@dataclass(frozen=True)
class PartView:
    """One batch's counts in one view."""

    cells: Cells
    keys: Hashes  # (n_terms,)
    first: NDArray[np.int32]  # (n_terms,) where to spell each from


@dataclass(frozen=True)
class State:
    """What a view's totals consist of, besides the vocabulary."""

    runs: tuple[str, ...]  # the oldest first
    histogram: DfHistogram
    min_df: int


@dataclass(frozen=True)
class TotalsCache:
    """The counts that these views and stop words give some tokens."""

    tokens: TokenCache
    views: tuple[View, ...]
    stop_words: str  # on one line: Prefect would walk through a tuple at every task

    @property
    def folder(self) -> Path:
        views = [view.name for view in self.views]
        name = fingerprint(_LAYOUT, self.tokens.folder.name, views, self.stop_words)
        return self.tokens.workspace.cache / "counts" / name

    def has_part(self, name: str) -> bool:
        return self._part(name).exists()

    def save_part(
        self,
        name: str,
        classes: Sequence[str],
        views: Mapping[View, PartView],
        spellings: Spellings,
    ) -> None:
        arrays = {name: narrow(values) for name, values in vars(spellings).items()}
        with atomic.publishing(self._part(name), flush=False) as draft:
            draft.mkdir()
            for view, counts in views.items():
                with writing_cells(draft / f"{view.name}.cells", classes) as file:
                    file.write(counts.cells)
                arrays[f"{view.name}.keys"] = counts.keys
                if view.unit == "char":  # which is spelled without reading the batch's text
                    letters = [arrays["chars"][at:].take(counts.first) for at in range(view.n)]
                    arrays[f"{view.name}.letters"] = np.stack(letters, axis=1)
                else:
                    arrays[f"{view.name}.first"] = narrow(counts.first)
            write_arrays(draft / "spellings.npz", arrays)

    def part_cells(self, name: str, view: View) -> AbstractContextManager[CellReader]:
        return reading_cells(self._part(name) / f"{view.name}.cells")

    def part_keys(self, name: str, view: View) -> Hashes:
        return read_arrays(self._part(name) / "spellings.npz", f"{view.name}.keys")[0]

    def part_terms(self, name: str, view: View, rows: NDArray[np.intp]) -> pl.Series:
        """These of `part_keys` as text."""
        path = self._part(name) / "spellings.npz"
        if view.unit == "char":
            return spell_lines(read_arrays(path, f"{view.name}.letters")[0].take(rows, axis=0))
        names = ("chars", "word_starts", "word_lengths", f"{view.name}.first")
        *text, first = read_arrays(path, *names)
        return Spellings(*text).spell(view, first.take(rows))

    def run_cells(self, view: View, name: str) -> AbstractContextManager[CellReader]:
        return reading_cells(self._run(view, name))

    @contextmanager
    def new_run(self, view: View, name: str, classes: Sequence[str]) -> Iterator[CellWriter]:
        with (
            atomic.publishing(self._run(view, name), flush=False) as draft,
            writing_cells(draft, classes) as file,
        ):
            yield file

    def save_view(
        self,
        view: View,
        generation: str,
        state: State,
        classes: Sequence[str],
        cells: Cells,
        spellings: pl.DataFrame,
    ) -> None:
        """`cells` are the vocabulary's, and `spellings` has its `key` and `term`."""
        folder = self.folder / view.name / generation
        atomic.remove(folder)  # left by a run that did not finish, perhaps from other runs
        with atomic.publishing(folder, flush=False) as draft:
            draft.mkdir()
            with writing_cells(draft / "kept.cells", classes) as file:
                file.write(cells)
            write_table(spellings, draft / "spellings.parquet")
            numbers = np.array([state.min_df, state.histogram.total_df])
            runs, terms = np.array(state.runs, str), np.trim_zeros(state.histogram.terms, "b")
            write_arrays(draft / "state.npz", {"runs": runs, "terms": terms, "numbers": numbers})

    def state(self, view: View, generation: str) -> State:
        path = self.folder / view.name / generation / "state.npz"
        runs, terms, (min_df, total_df) = read_arrays(path, "runs", "terms", "numbers")
        histogram = DfHistogram(total_df=int(total_df))
        histogram.terms[: len(terms)] = terms
        return State(tuple(runs.tolist()), histogram, int(min_df))

    def kept_cells(self, view: View, generation: str) -> AbstractContextManager[CellReader]:
        return reading_cells(self.folder / view.name / generation / "kept.cells")

    def kept_spellings(self, view: View, generation: str) -> pl.DataFrame:
        path = self.folder / view.name / generation / "spellings.parquet"
        return read_table(path, ["key", "term"])

    def committed(self) -> tuple[str | None, pl.DataFrame]:
        """The generation that counts, if any, and its articles, with the columns of COUNTED."""
        for path in sorted(self.folder.glob(f"{_GENERATION}.parquet")):
            return path.stem, read_table(path, COUNTED.names())
        return None, pl.DataFrame(schema=COUNTED)

    def commit(self, generation: str, counted: pl.DataFrame) -> None:
        """Makes this the generation that counts, and deletes all that it does not need."""
        marker = self.folder / f"{generation}.parquet"
        write_table(counted.select(COUNTED.names()), marker)
        _remove_except(self.folder.glob(f"{_GENERATION}.parquet"), {marker.name})
        _remove_except(self.folder.glob(f"{atomic.UNFINISHED}*"), set())
        atomic.remove(self.folder / "parts")
        for view in self.views:
            folder, runs = self.folder / view.name, self.state(view, generation).runs
            _remove_except(folder.glob("*"), {generation, "runs"})
            _remove_except(folder.glob("runs/*"), {self._run(view, run).name for run in runs})

    def clear(self) -> None:
        """Deletes the totals."""
        _remove_except(self.folder.glob(f"{_GENERATION}.parquet"), set())
        _remove_except(self.folder.glob("*"), {"latest.parquet"})

    def latest_labels(self) -> pl.DataFrame:
        """`article_id` and `label` as `save_latest_labels` last had them, or no rows."""
        with suppress(DamagedCache):
            return read_table(self.folder / "latest.parquet", ["article_id", "label"])
        return pl.DataFrame(schema=COUNTED).drop("chars")

    def save_latest_labels(self, labels: pl.DataFrame) -> None:
        write_table(labels.select("article_id", "label"), self.folder / "latest.parquet")

    def drop_others(self) -> None:
        """Deletes the counts of other tokens, views or stop words, and those of older releases."""
        _remove_except(self.folder.parent.glob("*"), {self.folder.name})

    def _part(self, name: str) -> Path:
        return self.folder / "parts" / name

    def _run(self, view: View, name: str) -> Path:
        return self.folder / view.name / "runs" / f"{name}.cells"


def _remove_except(paths: Iterator[Path], names: set[str]) -> None:
    for path in list(paths):
        if path.name not in names:
            atomic.remove(path)
