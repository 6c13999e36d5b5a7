"""Rows on their way into the store, in batches on disk, so that a file of any size fits."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

import polars as pl

from newsbayes.fingerprint import article_id, row_key, url_hash
from newsbayes.formats.records.rows import Row
from newsbayes.i18n import _
from newsbayes.workspace.store.columns import ROWS
from newsbayes.workspace.store.packing import content_key, packed_cells
from newsbayes.workspace.store.tables import BATCH_ROWS

_LONG_CELLS = 1_000
_ARTICLE_ID = re.compile("[0-9a-f]{32}")

STAGED = pl.Schema(
    {
        **ROWS,
        "title": pl.String(),
        "body": pl.String(),
        "is_review": pl.Boolean(),
        "editor": pl.String(),
        "index": pl.Int64(),
        "reason": pl.String(),
        "excerpt": pl.String(),
    }
)
"""Here only a row with a database's key has a `row_id`, which holds if the row is new."""


class Staging:
    """A batch becomes one shard. A file that fails midway can still be taken out again."""

    def __init__(self, folder: Path, batch_chars: int, erased: Collection[str]) -> None:
        self._erased = erased
        self._folder = folder
        self._batch_chars = batch_chars
        self._rows: list[tuple[object, ...]] = []
        self._chars = self._count = 0
        self._files: list[Path] = []
        self._dropped: list[int] = []

    def add(self, sequence: int, row: Row, database: str | None = None) -> None:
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
        self._count += 1
        self._rows.append(
            (
                *(row_id, article, sequence, row.member, row.position, row.source_id, row.url),
                *(row.published_at, row.label, cells, title_cell, body_cell),
                *("\0".join(row.labels) or None, key, title, body),
                *(row.reviewed_id is not None, row.editor, self._count, reason, excerpt),
            )
        )
        self._chars += len(title) + len(body)
        if self._chars >= self._batch_chars or len(self._rows) >= BATCH_ROWS:
            self._flush()
        elif cells and len(cells) > len(body) + _LONG_CELLS:
            self._chars += len(cells) // 8  # a page's HTML beside a headline must fit in memory too

    def drop(self, sequence: int) -> None:
        self._dropped.append(sequence)

    def scan(self) -> pl.LazyFrame:
        """All the rows, for a look at a few columns."""
        self._flush()
        if not self._files:
            return pl.LazyFrame(schema=STAGED)
        staged = pl.scan_ipc(self._files, glob=False, hive_partitioning=False)
        return staged.filter(~pl.col("sequence").is_in(self._dropped))

    def batches(self) -> Iterator[pl.DataFrame]:
        self._flush()
        for file in self._files:
            with file.open("rb") as stream:
                batch = pl.read_ipc(stream)
            yield batch.filter(~pl.col("sequence").is_in(self._dropped))

    def _flush(self) -> None:
        if self._rows:
            columns = dict(zip(STAGED, zip(*self._rows, strict=True), strict=True))
            self._files.append(self._folder / f"{len(self._files)}.arrow")
            table = pl.DataFrame(columns, schema={**STAGED, "labels": pl.String})
            table.with_columns(pl.col("labels").str.split("\0")).write_ipc(self._files[-1])
            self._rows, self._chars = [], 0


def _excerpt(row: Row) -> str:
    """Enough to recognise a rejected row by; the whole of it is still in the user's file."""
    text = " | ".join(str(cell)[:200] for cell in row.cells.values() if cell is not None)
    return (text or row.title + row.body)[:1000].encode(errors="replace").decode()
