"""Excel and OpenDocument workbooks: a table a visible sheet."""

import re
import zipfile
from collections.abc import Iterator
from typing import IO, TYPE_CHECKING

from newsbayes.ingest.columns import assign_roles
from newsbayes.ingest.faults import ContentError, LimitError, check_size
from newsbayes.ingest.options import Limits, ReadOptions
from newsbayes.ingest.tables import HEAD_ROWS, Header, Record, Table, read_header
from newsbayes.text.spreadsheets import continued_column

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

_COLUMN = re.compile(rb' r="([A-Z]{1,3})\d')
_ROW = re.compile(rb' r="(\d+)"')
_MAX_CELLS = 12_000_000


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return not {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}.isdisjoint(archive.namelist())


def check_workbook(archive: zipfile.ZipFile, limits: Limits) -> None:
    """Refuses what would not fit in memory, where a sheet is a rectangle of all its cells."""
    unpacked_bytes = sum(
        member.file_size for member in archive.infolist() if "/media/" not in member.filename
    )
    check_size("unpacked, the workbook is", unpacked_bytes, limits.document_bytes, "document_bytes")
    for name in archive.namelist():
        if not name.startswith("xl/worksheets/"):
            continue
        sheet = archive.read(name)
        columns = {match[1] for match in _COLUMN.finditer(sheet)}
        last = max(columns, key=lambda letters: (len(letters), letters), default=b"A")
        width = sum((letter - 64) * 26**i for i, letter in enumerate(reversed(last)))
        height = max(map(int, _ROW.findall(sheet)), default=1)
        if width * height > _MAX_CELLS:
            raise LimitError(
                f"a sheet reaches to cell {last.decode()}{height}, which makes over "
                f"{_MAX_CELLS:,} cells. Delete unused rows and columns, or save it as CSV."
            )


def read_workbook(
    stream: IO[bytes], options: ReadOptions
) -> Iterator[Table | tuple[str, ContentError]]:
    """Each sheet's table, or its name and why it is none."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    stream.seek(0)
    with CalamineWorkbook.from_filelike(stream) as workbook:
        for about in workbook.sheets_metadata:
            if about.visible != SheetVisibleEnum.Visible or about.typ != SheetTypeEnum.WorkSheet:
                continue
            grid = _grid(workbook.get_sheet_by_name(about.name))
            if not grid:
                continue
            try:
                header = read_header(grid[:HEAD_ROWS], options)
            except ContentError as error:
                yield about.name, error
            else:
                roles = assign_roles(header.names, options)
                yield Table("workbook", _records(grid, header), roles, sheet=about.name)


def _grid(sheet: "CalamineSheet") -> list[list[object]]:
    grid: list[list[object]] = [[*row] for row in sheet.to_python(skip_empty_area=False)]
    # A category merged down over its articles belongs to each of them.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        if left == right and top < len(grid) and left < len(grid[top]):
            for row in grid[top + 1 : bottom + 1]:
                row[left] = grid[top][left]
    return grid


def _records(grid: list[list[object]], header: Header) -> Iterator[Record]:
    names, above = header.names, header.rows_above_data
    continuations = [(n, column) for n in names if (column := continued_column(n)) in names]
    for position, row in enumerate(grid[above:], above + 1):
        cells = dict(zip(names, map(_typed, row), strict=False))
        for name, column in continuations:
            if (more := cells.pop(name)) is not None:
                cells[column] = f"{cells[column]}{more}"
        yield position, cells, "repeats the header" if above and row == grid[above - 1] else None


def _typed(cell: object) -> object:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return None if cell == "" else cell
