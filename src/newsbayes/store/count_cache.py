"""Each shard's counts, kept under a fingerprint of its tokens, the views and its labels."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import polars as pl
import pyarrow as pa

from newsbayes import atomic
from newsbayes.features.counts import by_class
from newsbayes.features.shard_counts import SPELLINGS, count_table
from newsbayes.features.views import View
from newsbayes.fingerprint import fingerprint
from newsbayes.store.cell_files import write_cells
from newsbayes.store.token_cache import TokenCache

_LAYOUT = 1  # of the files here; a new number leaves the old ones to be cleared


@dataclass(frozen=True)
class LabelledShard:
    shard: str
    labels: pl.DataFrame  # article_id and label, in the order of the ids
    part: str  # the name of its counts

    @classmethod
    def of(cls, shard: str, labels: pl.DataFrame) -> Self:
        labels = labels.select("article_id", "label")
        return cls(shard, labels, f"{shard}-{labels_fingerprint(labels)}")


@dataclass(frozen=True)
class CountCache:
    tokens: TokenCache
    views: tuple[View, ...]
    stop_words: str  # on one line: Prefect would walk through a tuple at every task

    @property
    def folder(self) -> Path:
        views = [view.name for view in self.views]
        name = fingerprint(_LAYOUT, self.tokens.folder.name, views, self.stop_words)
        return self.tokens.workspace.cache / "counts" / name

    def part(self, name: str) -> Path:
        return self.folder / "shards" / name

    def fill(self, shard: LabelledShard) -> int:
        """Counts a shard's labelled articles, and returns their number."""
        classes = shard.labels["label"].unique().sort().to_list()
        table = by_class(self.tokens.read(shard.shard).join(shard.labels, on="article_id"), classes)
        counts = count_table(table, self.views, tuple(self.stop_words.split()), spell=True)
        with atomic.publishing(self.part(shard.part)) as draft:
            draft.mkdir()
            write_classes(draft, classes)
            for view, counted in counts.items():
                write_cells(draft / f"{view.name}.cells", [counted.cells])
                write_spellings(draft, view, counted.spellings)
        return table.height


def labels_fingerprint(labels: pl.DataFrame) -> str:
    """Of `article_id` and `label`, in the order of the ids."""
    lines = pl.concat_str("article_id", "label").str.join("\n")
    return fingerprint([piece.select(lines).item() for piece in labels.iter_slices(1_000_000)])


def write_spellings(folder: Path, view: View, batches: list[pa.RecordBatch]) -> None:
    with pa.ipc.new_stream(str(folder / f"{view.name}.arrows"), SPELLINGS) as stream:
        for batch in batches:
            stream.write(batch)


def read_spellings(folder: Path, view: View) -> Iterator[pa.RecordBatch]:
    with pa.memory_map(str(folder / f"{view.name}.arrows")) as file:
        yield from pa.ipc.open_stream(file)


def write_classes(folder: Path, classes: list[str]) -> None:
    """The names that the class indices in a folder's cells stand for, sorted."""
    (folder / "classes.json").write_text(json.dumps(classes))


def read_classes(folder: Path) -> list[str]:
    classes: list[str] = json.loads((folder / "classes.json").read_text())
    return classes
