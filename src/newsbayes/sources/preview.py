"""How a file would be read, for `ingest --dry-run`."""

from collections.abc import Callable, Iterable
from dataclasses import asdict
from datetime import datetime
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from newsbayes.formats.files import SourceFile
from newsbayes.formats.records.columns import excerpt
from newsbayes.formats.records.faults import FileError
from newsbayes.formats.records.notices import Notice, summarise
from newsbayes.formats.records.options import Limits, ReadOptions
from newsbayes.formats.records.rows import Row
from newsbayes.formats.records.tables import Table
from newsbayes.sources.reading import read_rows

_SHOWN_FILES = 20
_SHOWN_ROWS = 3


class PreviewRow(BaseModel):
    """The start of a row's values."""

    position: int
    member: str | None
    title: str
    body: str
    label: str | None
    source_id: str | None
    url: str | None
    published_at: datetime | None
    reason: str | None


class Preview(BaseModel):
    """What a file gives, or the error. An archive is told by its first table."""

    path: Path
    format: str | None = None
    encoding: str | None = None
    roles: dict[str, str] = {}
    unused_columns: list[str] = []
    rows: list[PreviewRow] = []
    rows_checked: int = 0
    rejected: int = 0
    labelled: int = 0
    notices: list[Notice] = []
    error: str | None = None


def preview(
    file: SourceFile, options: ReadOptions, limits: Limits, known_classes: Iterable[str] = ()
) -> Preview:
    """How the file is read. Nothing is stored."""
    return previews([(file, options)], limits, known_classes)[0]


def previews(
    files: Iterable[tuple[SourceFile, ReadOptions]],
    limits: Limits,
    known_classes: Iterable[str] = (),
) -> list[Preview]:
    """The first files, and any other that an ingest would have something to say about."""
    read = [
        preview_rows(file.path, partial(read_rows, file, options, limits))
        for file, options in files
    ]
    told = summarise((notice for result in read for notice in result.notices), known_classes)
    for result in read:
        about = {(notice.file, notice.kind, notice.column) for notice in result.notices}
        result.notices = [n for n in told if (n.file, n.kind, n.column) in about]
    later = read[_SHOWN_FILES:]
    return read[:_SHOWN_FILES] + [one for one in later if one.error or one.rejected or one.notices]


def preview_rows(path: Path, read: Callable[..., Iterable[Row]]) -> Preview:
    """What `read` gives. It takes `notices` and `on_table`, as `read_rows` does."""
    result = Preview(path=path)
    tables: list[Table] = []
    columns: dict[str, None] = {}
    try:
        for row in read(notices=result.notices, on_table=tables.append):
            del tables[2:]
            result.rows_checked += 1
            result.rejected += row.reason is not None
            result.labelled += row.reason is None and row.label is not None
            if len(tables) == 1:
                columns |= dict.fromkeys(row.cells)
            if len(result.rows) < _SHOWN_ROWS:
                values = {name: getattr(row, name) for name in PreviewRow.model_fields}
                values |= {"title": excerpt(row.title, 40), "body": excerpt(row.body, 40)}
                result.rows.append(PreviewRow(**values))
    except FileError as error:
        return Preview(path=path, error=str(error))
    if tables:
        used = tables[0].used
        result.format, result.encoding = tables[0].format, tables[0].encoding
        result.roles = {role: " or ".join(names) for role, names in asdict(used).items() if names}
        result.unused_columns = [name for name in columns if name not in used.taken]
    return result
