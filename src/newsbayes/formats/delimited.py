"""CSV and its relatives."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import astuple
from itertools import islice
from typing import Any

from newsbayes.formats.records.columns import Roles, assign_roles, known_keys, name_key
from newsbayes.formats.records.decoding import RECORD_CHARS, is_cut
from newsbayes.formats.records.faults import ContentError
from newsbayes.formats.records.growing import Progress
from newsbayes.formats.records.options import ReadOptions
from newsbayes.formats.records.tables import (
    CUT_OFF,
    HEAD_ROWS,
    REPEATED_HEADER,
    Record,
    Table,
    find_header,
    read_header,
    usual_width,
)
from newsbayes.i18n import _, mark
from newsbayes.text.markup import plain_text
from newsbayes.text.spreadsheets import unguarded

_SEPARATORS = {
    "\t": "TSV",
    ",": "CSV",
    ";": mark("CSV with semicolons"),
    "|": mark("CSV with bars"),
    "\x01": mark("CSV with Ctrl-A"),
}
_DEFAULTS = ReadOptions()
_USUAL_NAMES = known_keys(_DEFAULTS)
_TOUTIAO = "_!_"
_LONGEST_UNFINISHED_ROW = 20
_MOST_LABELS = 1_000
# MySQL's INTO OUTFILE and its client write these, and \N for NULL.
_ESCAPE = re.compile(r"\\(.)", re.S)
_STRAY_ESCAPE = re.compile(r'\\["\n]')
_MEANINGS = {"N": "", "0": "", "r": "", "t": "\\\t", "n": "\\\n"}
_TOKEN = re.compile(r"\w{1,4}|[!-~]+")


def has_header(head: list[str], options: ReadOptions) -> bool:
    """Whether the first lines of a .txt hold a table's header, and not just a line saying 正文."""
    text = known_keys(options, ("title", "body"))
    for separator in _SEPARATORS:
        if not any(separator in line for line in head):
            continue
        rows = [row for _end, row in _head_rows(head, separator)]
        index = find_header(rows, options)
        if index is None or not any(name_key(cell) in text for cell in rows[index]):
            continue
        # "&nbsp;正文" is no header, though it splits at a semicolon.
        names = [cell for cell in rows[index] if not cell.strip().startswith("&")]
        if len(names) == len(rows[index]) > 1 and usual_width(rows[index:]) > 1:
            return True
    return False


def looks_like_table(head: list[str], is_in_class: bool) -> bool:
    """Whether a .txt without a header has even rows, unlike the paragraphs of an article."""
    if all(_TOUTIAO in line for line in head[:3]):
        return True
    lines = [plain_text(line).lstrip() for line in head]  # &nbsp; is no field
    for separator in _SEPARATORS:
        is_escaped = _has_escapes(lines, separator)
        rows = [row for _end, row in _head_rows(lines, separator, is_escaped) if row]
        width = usual_width(rows)
        even = [row for row in rows if len(row) == width]
        if width < 2 or len(even) < max(2, 0.7 * len(rows)):
            continue
        if separator in "\t\x01":
            return True
        if is_in_class:
            continue
        # Prose has commas too, but its lines do not all start or end with an id or a label.
        if len(even) > 2 and any(
            all(_TOKEN.fullmatch(row[end]) for row in even) for end in (0, -1)
        ):
            return True
    return False


def read_delimited(
    head: list[str], lines: Iterator[str], options: ReadOptions, progress: Progress
) -> Table:
    """The table in the lines, whose first ones are also given as the head."""
    is_toutiao = all(_TOUTIAO in line for line in head[:3])
    head = [line.replace(_TOUTIAO, "\t") for line in head] if is_toutiao else head
    separator = max(_SEPARATORS, key=lambda candidate: _fit(head, candidate, options))
    is_escaped = _has_escapes(head, separator) if not options.escapes else options.escapes != "none"
    progress.guesses |= {"escapes": "backslash"} if is_escaped else {}
    rows = _head_rows(head, separator, is_escaped)
    header = read_header([row for _end, row in rows], options)
    above = header.rows_above_data
    progress.separator = _TOUTIAO if is_toutiao else separator
    progress.names = tuple(header.names)
    # Excel takes a first line such as sep=; for an instruction, and does not show it.
    progress.position = above - (above > 1 and head[0].lower().startswith("sep="))
    data = islice(lines, rows[above - 1][0] if above else 0, None)
    return read_rows_below_header(data, options, progress, [row for _end, row in rows[above:]])


def read_rows_below_header(
    lines: Iterator[str], options: ReadOptions, progress: Progress, head: Iterable[list[str]] = ()
) -> Table:
    """The table whose separator, names and position so far are those of `progress`."""
    names, separator = list(progress.names), progress.separator or ","
    if separator == _TOUTIAO:  # csv takes one character only
        separator, lines = "\t", (line.replace(_TOUTIAO, "\t") for line in lines)
    roles = assign_roles(names, options)
    labels = _Labels(names.index(roles.label[0]) if set(roles.label[:1]) & {*names} else None)
    for row in head:
        if len(row) == len(names):
            labels.meet(row)
    records = _records(_Feed(lines), separator, roles, labels, progress)
    form = _SEPARATORS[separator] if len(names) > 1 else "CSV"
    return Table(form, records, roles, progress=progress)


def _reader(lines: Iterable[str], separator: str, is_escaped: bool, is_strict: bool = False) -> Any:
    csv.field_size_limit(RECORD_CHARS)
    if is_escaped:
        lines = (_ESCAPE.sub(lambda found: _MEANINGS.get(found[1], found[0]), n) for n in lines)
    escape = "\\" if is_escaped else None
    return csv.reader(
        lines, delimiter=separator, escapechar=escape, strict=is_strict, skipinitialspace=True
    )


def _has_escapes(head: list[str], separator: str) -> bool:
    """Whether every backslash is one of MySQL's escapes, and the rows are the better for them."""
    text = "".join(head)
    escaped = set(_ESCAPE.findall(text))
    telling = {"N", '"', "\n", separator} | set("n" * (separator == "\t" and "['" not in text))
    if not escaped & telling or not escaped <= {*telling, *_MEANINGS, "\\"}:
        return False
    # Any other writer doubles the quotes inside a cell.
    if re.search(f'[^{separator}\n]""|""[^{separator}\n]', _ESCAPE.sub("_", text)):
        return False
    try:
        rows = [row for row in islice(_reader(head, separator, True, True), HEAD_ROWS) if row]
    except csv.Error:
        return len(head) > HEAD_ROWS  # the head may end inside a cell
    return len({len(row) for row in rows[:-1] or rows}) == 1


def _head_rows(
    head: list[str], separator: str, is_escaped: bool = False
) -> list[tuple[int, list[str]]]:
    """The first rows, each with the number of the line that it ends on."""
    reader = _reader(head, separator, is_escaped)
    return [(reader.line_num, row) for row in islice(reader, HEAD_ROWS)]


def _fit(head: list[str], separator: str, options: ReadOptions) -> tuple[int, int, float]:
    """How well a separator explains the lines: by the names it finds, then by even rows."""
    rows = [row for _end, row in _head_rows(head, separator) if row]
    index = find_header(rows, options)
    if index is not None:
        known = known_keys(options)
        names = sum(name_key(cell) in known for cell in rows[index])
        return names, len(rows[index]), separator == ","
    width = usual_width(rows)
    evenness = sum(len(row) == width for row in rows) / len(rows) if width > 1 else 0
    return 0, width == len(options.columns or ()), round(evenness, 1)


class _Feed:
    """Lines for the csv module that remembers those of the current row and can take some back."""

    def __init__(self, lines: Iterator[str]) -> None:
        self.lines = lines
        self.taken: list[str] = []
        self.returned: deque[str] = deque()
        self.is_exhausted = False
        self.reread_chars = 0

    def __iter__(self) -> Iterator[str]:
        taken, returned, lines = self.taken, self.returned, self.lines
        self.is_exhausted = False
        chars = 0
        while (line := returned.popleft() if returned else next(lines, None)) is not None:
            chars = chars + len(line) if taken else 0
            taken.append(line)
            if chars > RECORD_CHARS:
                raise csv.Error
            yield line
        self.is_exhausted = True

    def keep_first_line(self, position: int) -> None:
        rest = self.taken[1:]
        del self.taken[1:]
        self.returned.extendleft(reversed(rest))
        # Quotes that reopen on every line would have each row read to the end of the file.
        self.reread_chars += sum(map(len, rest)) + 100 * len(rest)
        if self.reread_chars > 8 * RECORD_CHARS + 5_000 * position:
            raise ContentError(
                _(
                    "The quotes do not pair up, from row {row} on. "
                    "Save the file again with a CSV library, or as JSON Lines."
                ).format(row=position)
            )


class _Labels:
    """The labels met so far. Two stray quotes make valid CSV, and only these can tell."""

    def __init__(self, column: int | None) -> None:
        self._column = column
        self._met: set[str] = set()

    def meet(self, row: list[str]) -> None:
        if self._column is not None and row[self._column] and len(self._met) < _MOST_LABELS:
            self._met.add(row[self._column])

    def is_a_row_each(self, lines: list[str], separator: str, width: int) -> bool:
        rows = (line.rstrip("\n").split(separator) for line in lines if line.strip())
        return self._column is not None and all(
            len(row) == width and row[self._column] in self._met for row in rows
        )


def _records(
    feed: _Feed, separator: str, roles: Roles, labels: _Labels, progress: Progress
) -> Iterator[Record]:
    """The rows, numbered as a spreadsheet shows them: a cell of several lines is in one row."""
    names = list(progress.names)
    width = len(names)
    used = {name.partition(".")[0] for name in roles.taken} | roles.taken
    places = [place for place, name in enumerate(names, 1) if name in used]
    needed = places[-1] if roles.has_text else width
    is_escaped = "escapes" in progress.guesses
    taken = feed.taken
    reader = None
    while True:
        progress.position += bool(taken)
        position = progress.position + 1
        taken.clear()
        reader = reader or _reader(feed, separator, is_escaped, is_strict=True)
        try:
            row = next(reader, None)
            if row is None:
                return
            # Several lines that do not make a row were joined by a stray quote, or were cut off.
            is_whole = len(row) >= needed or taken[-1][-1] != "\n"
            is_sound = len(taken) == 1 or (
                is_whole
                and not any(row[width:])
                and not labels.is_a_row_each(taken, separator, width)
            )
        except csv.Error:
            is_sound, row = False, []
            may_go_on = not progress.is_settled and (
                width == 1 or len(taken) <= _LONGEST_UNFINISHED_ROW
            )
            if feed.is_exhausted and (may_go_on or not _is_stray_quote(taken, separator, width)):
                progress.unfinished_lines = len(taken)
                if progress.is_settled:
                    yield position, {names[0]: "".join(taken)}, CUT_OFF
                return
        if not is_sound:
            feed.keep_first_line(position)
            reader = None
            row = _split_loosely(taken[0].rstrip("\n"), separator, width)
        fault = None
        if len(row) != width:
            if not taken[0].strip():
                continue
            if width == 1:
                row = [taken[0].rstrip("\n")]
            elif len(row) < width and taken[-1][-1] != "\n":
                fault = CUT_OFF
            elif len(row) < needed or any(cell.strip() for cell in row[width:]):
                fault = _("broken: {cells} cells for {width} columns; check its quotes").format(
                    cells=len(row), width=width
                )
                row[width - 1 :] = [separator.join(row[width - 1 :])]
            row = (row + [""] * width)[:width]
        elif row == names or _is_header(row, names, position):
            fault = REPEATED_HEADER
        else:
            labels.meet(row)
        if (fault or not is_sound) and not is_escaped and _STRAY_ESCAPE.search(taken[0]):
            fault = _("broken: has backslash escapes; read the file with --escapes backslash")
        if is_cut(taken[-1]):
            fault = CUT_OFF
        if len(taken) > 1 or "'" in taken[0]:
            row = [unguarded(cell) for cell in row]
        yield position, dict(zip(names, row, strict=True)), fault
        if fault is CUT_OFF:
            progress.unfinished_lines = len(taken)
            return


def _is_header(row: list[str], names: list[str], position: int) -> bool:
    """Whether this is the header of a file that was joined on, which must mean the same."""
    if len(row) < 2 or len(row[0]) > 20 or len(row[-1]) > 20 or row[0] == row[1]:
        return False
    if row[0].isdecimal() or not all(name_key(cell) in _USUAL_NAMES for cell in row):
        return False
    is_same = _places(row) == _places(names)
    if not is_same and all(assign_roles(cells, _DEFAULTS).label for cells in (row, names)):
        raise ContentError(
            _("Row {row} is another header, with other columns. Save each table as a file.").format(
                row=position
            )
        )
    return is_same


def _places(names: list[str]) -> list[list[int]]:
    return [[*map(names.index, role)] for role in astuple(assign_roles(names, _DEFAULTS))]


def _is_stray_quote(lines: list[str], separator: str, width: int) -> bool:
    """Whether a quote still open at the end of the file swallowed whole rows, or was cut off."""
    if len(lines) == 1 or width == 1:
        return lines[-1].endswith("\n")
    filled = [line for line in lines if line.strip()]
    return 2 * sum(line.count(separator) == width - 1 for line in filled) > len(filled)


def _split_loosely(line: str, separator: str, width: int) -> list[str]:
    """The cells of a line whose writer did not escape its quotes."""
    pieces = line.split(separator)
    if len(pieces) > width:
        sep = re.escape(separator)
        # A quoted cell runs to the first quote before a separator, but never past another opening.
        cell = rf'(?:^|{sep})("(?:(?!{sep}").)*?"(?={sep}|$)|[^{sep}]*)'
        pieces = re.findall(cell, line)
    return [
        piece[1:-1].replace('""', '"') if len(piece) > 1 and piece[0] == piece[-1] == '"' else piece
        for piece in pieces
    ]
