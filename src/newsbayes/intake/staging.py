"""Rows on their way into the store, in files on disk, so that an input of any size fits."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from newsbayes.fingerprint import article_id, row_key, url_hash
from newsbayes.formats.records.rows import Row
from newsbayes.i18n import _
from newsbayes.workspace.store.columns import ROWS
from newsbayes.workspace.store.packing import content_key, packed_cells
from newsbayes.workspace.store.tables import BATCH_ROWS

_LONG_CELLS = 1_000
_ARTICLE_ID = re.compile("[0-9a-f]{32}")
_ROW_BITS = 32

STAGED = pl.Schema(
    {
        **ROWS,
        "title": pl.String(),
        "body": pl.String(),
        "is_review": pl.Boolean(),
        "editor": pl.String(),
        "index": pl.Int64(),  # which gives the rows their order, whoever staged them
        "chars": pl.Int64(),
        "reason": pl.String(),
        "excerpt": pl.String(),
    }
)
"""Here only a row with a database's key has a `row_id`, which holds if the row is new."""


def first_index(sequence: int) -> int:
    """Where the `index` starts in the reading whose first batch this is."""
    return sequence << _ROW_BITS


@dataclass(frozen=True)
class StagedFile:
    path: Path
    first: int
    """The `index` of its first row."""


class Stager:
    """Writes rows, in the order of their `index`, to files of its own."""

    def __init__(self, folder: Path, batch_chars: int, erased: Collection[str]) -> None:
        self._erased = erased
        self._folder = folder
        self._batch_chars = batch_chars
        self._rows: list[tuple[object, ...]] = []
        self._chars = 0
        self._files: list[StagedFile] = []

    def add(self, index: int, sequence: int, row: Row, database: str | None = None) -> None:
        """Stages a row. In a `database` its id alone says which row it is."""
        row_id = key = excerpt = cells = title_cell = body_cell = None
        title, body, reason = "", "", row.reason
        article = None if reason else row.reviewed_id or article_id(row.title, row.body)
        erased = self._erased
        if erased and (article in erased or (row.url and url_hash(row.url) in erased)):
            reason = _("erased: this article was erased from the workspace")
        elif not article:
            excerpt = None if article_id("", text := _excerpt(row)) in erased else text
        elif row.reviewed_id:
            key, article = article, article if _ARTICLE_ID.fullmatch(article) else None
        else:
            title, body = row.title, row.body
            key = content_key(row.source_id, row.url, row.published_at, article)
            if database and row.source_id is not None:
                row_id = row_key(database, row.source_id)
            cells, title_cell, body_cell = packed_cells(row)
        chars = len(title) + len(body)
        if cells and len(cells) > len(body) + _LONG_CELLS:
            chars += len(cells) // 8  # a page's HTML beside a headline must fit in memory too
        self._rows.append(
            (
                *(row_id, article, sequence, row.member, row.position, row.source_id, row.url),
                *(row.published_at, row.label, cells, title_cell, body_cell),
                *("\0".join(row.labels) or None, key, title, body),
                *(row.reviewed_id is not None, row.editor, index, chars, reason, excerpt),
            )
        )
        self._chars += chars
        if self._chars >= self._batch_chars or len(self._rows) >= BATCH_ROWS:
            self._flush()

    def files(self) -> list[StagedFile]:
        """Those of all the rows so far."""
        self._flush()
        return self._files

    def _flush(self) -> None:
        if self._rows:
            columns = dict(zip(STAGED, zip(*self._rows, strict=True), strict=True))
            table = pl.DataFrame(columns, schema={**STAGED, "labels": pl.String})
            path = self._folder / f"{os.urandom(8).hex()}.arrow"  # a task may be run twice
            table.with_columns(pl.col("labels").str.split("\0")).write_ipc(path)
            self._files.append(StagedFile(path, table["index"][0]))
            self._rows, self._chars = [], 0


class Staging:
    """The rows in these files, but for the `dropped` batches, such as a file that failed midway."""

    def __init__(
        self, files: Iterable[StagedFile], dropped: Sequence[int], batch_chars: int
    ) -> None:
        self._files = sorted(files, key=lambda file: file.first)
        self._stays = ~pl.col("sequence").is_in(dropped)
        self._batch_chars = batch_chars

    def scan(self) -> pl.LazyFrame:
        """All the rows in no order, for a look at a few columns."""
        if not self._files:
            return pl.LazyFrame(schema=STAGED)
        paths = [file.path for file in self._files]
        return pl.scan_ipc(paths, glob=False, hive_partitioning=False).filter(self._stays)

    def batches(self) -> Iterator[pl.DataFrame]:
        """The rows in order, a shard's worth at a time, however the reading was divided."""
        unread, open_ = self._files[::-1], []
        for last in self._batch_ends():
            while unread and unread[-1].first <= last:
                with unread.pop().path.open("rb") as stream:
                    open_.append(pl.read_ipc(stream).filter(self._stays))
            cuts = [(rows, rows["index"].search_sorted(last, "right")) for rows in open_]
            yield pl.concat(rows[:cut] for rows, cut in cuts).sort("index")
            open_ = [rows[cut:] for rows, cut in cuts if cut < rows.height]

    def _batch_ends(self) -> Iterator[int]:
        """The `index` of each batch's last row."""
        sizes = self.scan().select("index", "chars").sort("index").collect()
        before, start = np.append(0, sizes["chars"].cum_sum()), 0
        while start < sizes.height:
            full = int(np.searchsorted(before, before[start] + self._batch_chars))
            start = min(full, start + BATCH_ROWS, sizes.height)
            yield sizes["index"][start - 1]


def _excerpt(row: Row) -> str:
    """Enough to recognise a rejected row by; the whole of it is still in the user's file."""
    text = " | ".join(str(cell)[:200] for cell in row.cells.values() if cell is not None)
    return (text or row.title + row.body)[:1000].encode(errors="replace").decode()
