"""Rows on their way into the store, in batches on disk, so that a file of any size fits."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from newsbayes.fingerprint import article_id
from newsbayes.ingest.rows import Row

BATCH_ROWS = 50_000

STAGED = pl.Schema(
    {
        "sequence": pl.Int64(),
        "member": pl.String(),
        "position": pl.Int64(),
        "article_id": pl.String(),
        "title": pl.String(),
        "body": pl.String(),
        "source_id": pl.String(),
        "url": pl.String(),
        "published_at": pl.Datetime("us"),
        "label": pl.String(),
        "is_review": pl.Boolean(),
        "reason": pl.String(),
        "excerpt": pl.String(),
    }
)


class Staging:
    """A batch becomes one shard. A file that fails midway can still be taken out again."""

    def __init__(self, folder: Path, batch_chars: int) -> None:
        self._folder = folder
        self._batch_chars = batch_chars
        self._rows: list[tuple[object, ...]] = []
        self._chars = 0
        self._files: list[Path] = []
        self._dropped: list[int] = []

    def add(self, sequence: int, row: Row) -> None:
        excerpt = row_id = None
        title = body = ""
        if row.reason:
            excerpt = _excerpt(row)
        elif row.reviewed_id:
            row_id = row.reviewed_id
        else:
            title, body = row.title, row.body
            row_id = article_id(title, body)
        self._rows.append(
            (
                *(sequence, row.member, row.position, row_id, title, body),
                *(row.source_id, row.url, row.published_at, row.label),
                *(row.reviewed_id is not None, row.reason, excerpt),
            )
        )
        self._chars += len(title) + len(body)
        if self._chars >= self._batch_chars or len(self._rows) >= BATCH_ROWS:
            self._flush()

    def drop(self, sequence: int) -> None:
        self._dropped.append(sequence)

    def batches(self) -> Iterator[pl.DataFrame]:
        self._flush()
        for file in self._files:
            with file.open("rb") as stream:
                batch = pl.read_ipc(stream)
            yield batch.filter(~pl.col("sequence").is_in(self._dropped))

    def _flush(self) -> None:
        if self._rows:
            columns = dict(zip(STAGED, zip(*self._rows, strict=True), strict=True))
            self._folder.mkdir(exist_ok=True)
            self._files.append(self._folder / f"{len(self._files)}.arrow")
            pl.DataFrame(columns, schema=STAGED).write_ipc(self._files[-1])
            self._rows, self._chars = [], 0


def _excerpt(row: Row) -> str:
    """Enough to recognise a rejected row by; the whole of it is still in the user's file."""
    text = " | ".join(str(cell)[:200] for cell in row.cells.values() if cell is not None)
    return (text or row.title + row.body)[:1000].encode(errors="replace").decode()
