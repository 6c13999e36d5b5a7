"""Workbooks, and the HTML and XML that back offices save as workbooks: a table a visible sheet."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import IO, TextIO

from lxml import html
from lxml.etree import _Element
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from newsbayes.formats.delimited import read_delimited
from newsbayes.formats.records.columns import assign_roles, known_keys, name_key
from newsbayes.formats.records.decoding import read_head, read_lines
from newsbayes.formats.records.faults import ContentError, LimitError, check_size
from newsbayes.formats.records.growing import Progress
from newsbayes.formats.records.notices import Note
from newsbayes.formats.records.options import Limits, ReadOptions
from newsbayes.formats.records.tables import (
    HEAD_ROWS,
    REPEATED_HEADER,
    Header,
    Part,
    Record,
    Table,
    header_of_review,
    read_header,
)
from newsbayes.formats.xml_records import parse_xml
from newsbayes.i18n import _, mark
from newsbayes.text.spreadsheets import CHOICES_SHEET, GUIDE_SHEETS, continued_column

_Grid = list[list[object]]

_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_OFFICE = "urn:schemas-microsoft-com:office:spreadsheet"
_COLUMN = re.compile(rb' r="([A-Z]{1,3})\d')
_ROW = re.compile(rb' r="(\d+)"')
_MAX_CELLS = 12_000_000


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return not _WORKBOOK_PARTS.isdisjoint(map(_with_slashes, archive.namelist()))


def checked_workbook(archive: zipfile.ZipFile, stream: IO[bytes], limits: Limits) -> IO[bytes]:
    """The workbook as calamine can open it. Refuses one whose cells would not fit in memory."""
    names = [name for name in archive.namelist() if "/media/" not in _with_slashes(name)]
    unpacked_bytes = sum(archive.getinfo(name).file_size for name in names)
    check_size(unpacked_bytes, limits.document_bytes, "document_bytes")
    for name in names:
        if not _with_slashes(name).startswith("xl/worksheets/"):
            continue
        sheet = archive.read(name)
        columns = {match[1] for match in _COLUMN.finditer(sheet)}
        last = max(columns, key=lambda letters: (len(letters), letters), default=b"A")
        width = sum((letter - 64) * 26**i for i, letter in enumerate(reversed(last)))
        height = max(map(int, _ROW.findall(sheet)), default=1)
        _check_cells(width * height, f"{last.decode()}{height}")
    if not any("\\" in name for name in names):
        return stream
    # Some .NET libraries write Windows paths into the zip, which Excel forgives.
    with zipfile.ZipFile(mended := io.BytesIO(), "w") as copy:
        for name in names:
            copy.writestr(_with_slashes(name), archive.read(name))
    return mended


def read_workbook(stream: IO[bytes], options: ReadOptions) -> Iterator[Part]:
    stream.seek(0)
    with CalamineWorkbook.from_filelike(stream) as workbook:
        sheets = [s for s in workbook.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        hidden = [sheet.name for sheet in sheets if sheet.visible != SheetVisibleEnum.Visible]
        ours = [CHOICES_SHEET, *GUIDE_SHEETS.values()] if CHOICES_SHEET in hidden else []
        offered = workbook.get_sheet_by_name(CHOICES_SHEET).to_python() if ours else None
        classes = None if offered is None else frozenset(str(row[0]) for row in offered)
        shown = [sheet.name for sheet in sheets if sheet.name not in hidden + ours]
        is_alone = not any(workbook.get_sheet_by_name(name).height for name in shown[1:])
        for name in shown:
            grid = _grid(workbook.get_sheet_by_name(name))
            yield from _sheet(name, grid, options, is_alone, classes)
    if left_out := [name for name in hidden if name not in ours]:
        sentence = _("These hidden sheets were left out: {sheets}. Unhide any that holds news.")
        yield None, Note("hidden_sheets", sentence.format(sheets=", ".join(left_out)))


def is_xml_workbook(text: TextIO) -> bool:
    text.seek(0)
    return bool(re.search(rf"<(\w+:)?Workbook\s[^>]*{_OFFICE}", text.read(2_000)))


def read_text_workbook(text: TextIO, options: ReadOptions) -> Iterator[Part]:
    """What Excel shows of XML Spreadsheet 2003, an HTML table or tab-separated lines."""
    head = read_head(text)
    if not "".join(head).lstrip().startswith("<"):
        yield None, read_delimited(head, read_lines(text), options, Progress())
        return
    is_xml = is_xml_workbook(text)
    text.seek(0)
    document = text.read().removeprefix("\ufeff")
    grids = dict(_xml_grids(document) if is_xml else _html_grids(document, options))
    if not grids:
        raise ContentError(_("The file holds no table. Open it in Excel, and save it as .xlsx."))
    for name, grid in grids.items():
        yield from _sheet(
            name if is_xml or len(grids) > 1 else None, grid, options, len(grids) == 1
        )


def _sheet(
    name: str | None,
    grid: _Grid,
    options: ReadOptions,
    is_alone: bool,
    classes: frozenset[str] | None = None,
) -> Iterator[Part]:
    """The sheet's table or its fault. `classes` is given where the workbook is a review."""
    if not grid:
        return
    try:
        head = grid[:HEAD_ROWS]
        is_review = classes is not None
        header = (
            header_of_review(head, options) if is_review else read_header(head, options, is_alone)
        )
    except ContentError as error:
        yield name, error
    else:
        roles = assign_roles(header.names, options)
        records = _records(grid, header)
        yield name, Table(mark("workbook"), records, roles, classes=classes or frozenset())


def _with_slashes(name: str) -> str:
    return name.replace("\\", "/")


def _check_cells(cells: int, last: str) -> None:
    """A sheet is held as a rectangle of all its cells."""
    if cells > _MAX_CELLS:
        raise LimitError(
            _(
                "A sheet reaches to cell {cell}, which makes over {limit:,} cells. "
                "Delete unused rows and columns, or save it as CSV."
            ).format(cell=last, limit=_MAX_CELLS)
        )


def _html_grids(document: str, options: ReadOptions) -> Iterator[tuple[str, _Grid]]:
    root = html.document_fromstring(document.encode(), html.HTMLParser(encoding="utf-8"))
    for end in root.iter("br", "p", "div", "tr", "td", "th"):
        end.tail = (" " if end.tag in ("td", "th") else "\n") + (end.tail or "")
    texts = known_keys(options, ("title", "body"))
    rows: dict[_Element, list[list[_Element]]] = {table: [] for table in root.iter("table")}
    for row in root.iter("tr"):
        if (table := next(row.iterancestors("table"), None)) is not None:
            rows[table].append(list(row.iterchildren("td", "th")))

    def rank(table: _Element) -> tuple[bool, int]:
        head = (c for row in rows[table][:HEAD_ROWS] for c in row if c.find(".//table") is None)
        return any(name_key(_text(cell)) in texts for cell in head), sum(map(len, rows[table]))

    # A table around others either lays out the page, or has the news and a table in some cell.
    ranks = {table: rank(table) for table in rows}
    taken: set[_Element] = set()
    for table, own in ranks.items():
        inner = (ranks[each] for each in table.iterdescendants("table"))
        if taken.isdisjoint(table.iterancestors("table")) and (
            own[0] or all(each < own for each in inner)
        ):
            taken.add(table)
            yield f"table {len(taken)}", _html_grid(rows[table])


def _html_grid(rows: list[list[_Element]]) -> _Grid:
    sheet = _Sheet()
    for y, row in enumerate(rows):
        x = 0
        for cell in row:
            down, across = (_number(cell.get(span)) or 1 for span in ("rowspan", "colspan"))
            x = sheet.put(y, x, _text(cell), down, across)
    return sheet.grid()


def _text(cell: _Element) -> str:
    return "".join(map(str, cell.itertext())).strip()


def _xml_grids(document: str) -> Iterator[tuple[str, _Grid]]:
    def number(element: _Element, name: str) -> int:
        return _number(element.get(f"{{{_OFFICE}}}{name}"))

    for worksheet in parse_xml(document).iter("{*}Worksheet"):
        sheet, y = _Sheet(), -1
        for row in worksheet.iter("{*}Row"):
            y, x = max(y + 1, number(row, "Index") - 1), 0
            for cell in row.iterchildren("{*}Cell"):
                text = "".join(
                    str(part) for d in cell.iterchildren("{*}Data") for part in d.itertext()
                )
                down, across = (1 + number(cell, span) for span in ("MergeDown", "MergeAcross"))
                x = sheet.put(y, max(x, number(cell, "Index") - 1), text, down, across)
        yield worksheet.get(f"{{{_OFFICE}}}Name", ""), sheet.grid()


def _number(attribute: str | None) -> int:
    return int(attribute) if attribute and attribute.strip().isdecimal() else 0


class _Sheet:
    """Cells placed as markup places them, around those that span rows or columns."""

    def __init__(self) -> None:
        self._cells: dict[tuple[int, int], str] = {}
        self._height = self._width = self._last_row = 0

    def put(self, y: int, x: int, text: str, down: int, across: int) -> int:
        """Places a cell at the first free column from x, and returns the column after it."""
        while (y, x) in self._cells:
            x += 1
        self._height, self._width = max(self._height, y + down), max(self._width, x + across)
        _check_cells(self._height * self._width, f"R{self._height}C{self._width}")
        self._last_row = y
        for below in range(y, y + down):
            self._cells |= {(below, right): "" for right in range(x + 1, x + across)}
            self._cells[below, x] = text if across == 1 or below == y else ""
        return x + across

    def grid(self) -> _Grid:
        rows = range(self._last_row + 1 if self._cells else 0)
        return [[self._cells.get((y, x), "") for x in range(self._width)] for y in rows]


def _grid(sheet: CalamineSheet) -> list[list[object]]:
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
        if all(cell == "" for cell in row):
            continue
        cells = dict(zip(names, map(_typed, row), strict=False))
        for name, column in continuations:
            if (more := cells.pop(name)) is not None:
                cells[column] = f"{cells[column]}{more}"
        yield position, cells, REPEATED_HEADER if above and row == grid[above - 1] else None


def _typed(cell: object) -> object:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return None if cell == "" else cell
