"""How a file would be read, for `ingest --dry-run`."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import asdict
from datetime import datetime
from itertools import islice
from pathlib import Path

from pydantic import BaseModel

from newsbayes.formats.files import SourceFile
from newsbayes.formats.records.columns import assign_roles, excerpt
from newsbayes.formats.records.faults import FileError
from newsbayes.formats.records.notices import Notice, summarise
from newsbayes.formats.records.options import Limits, ReadOptions
from newsbayes.formats.records.tables import Table
from newsbayes.sources.reading import read_rows

CHECKED_ROWS = 2_000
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
    """What the first rows of a file show, or the error. An archive is told by its first table."""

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
    """How the file's first rows are read. Nothing is stored."""
    result = Preview(path=file.path)
    tables: list[Table] = []
    columns: dict[str, None] = {}
    notices: list[Notice] = []

    def shorten(table: Table) -> None:
        """Ends the table where the preview ends, so that its notices are given."""
        tables.append(table)
        table.records = islice(table.records, max(0, CHECKED_ROWS - result.rows_checked))

    try:
        with closing(read_rows(file, options, limits, notices=notices, on_table=shorten)) as rows:
            for row in rows:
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
        return Preview(path=file.path, error=str(error))
    result.notices = list(summarise(notices, known_classes))
    if tables:
        roles = asdict(tables[0].roles or assign_roles(list(columns), options))
        used = {name for names in roles.values() for name in names}
        result.format, result.encoding = tables[0].format, tables[0].encoding
        result.roles = {role: " or ".join(names) for role, names in roles.items() if names}
        result.unused_columns = [name for name in columns if name not in used]
    return result
