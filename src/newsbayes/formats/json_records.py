"""JSON: an array, an array inside an API reply, or one value a line."""

import json
import re
from collections.abc import Iterator
from typing import TextIO

from newsbayes.formats.json_articles import ArticleFinder
from newsbayes.formats.records.decoding import read_lines
from newsbayes.formats.records.faults import ContentError, check_size
from newsbayes.formats.records.growing import Progress
from newsbayes.formats.records.options import Limits, ReadOptions
from newsbayes.formats.records.tables import CUT_OFF, Record, Table, checked
from newsbayes.formats.records.values import python_literal
from newsbayes.i18n import _, mark

_DECODER = json.JSONDecoder(strict=False)
_OBJECT = re.compile(r"""\[?\{\s*["']""")
DOCUMENT_START = re.compile(r"""\s*(?P<callback>[\w.$]+\(\s*)?(?=(\[\s*)?\{\s*["'])""", re.A)
_NO_VALUE = re.compile(r"[\[\], ]*+")
_SPACE = re.compile(r"[\s\ufeff\x1a]*")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_KEPT_CHARS = 100_000
_NOT_JSON = mark("broken: not valid JSON")


def read_json_lines(text: TextIO, options: ReadOptions, progress: Progress) -> Table:
    """The values a line. Past a bookmark, the columns have been checked already."""
    records = _line_records(text, options, progress)
    records = records if progress.position else checked(records, options)
    return Table("JSON Lines", records, progress=progress)


def read_json(text: TextIO, size_bytes: int, options: ReadOptions, limits: Limits) -> Table:
    check_size(size_bytes, limits.document_bytes, "document_bytes")
    # Whole and at once, so that in an archive a fault costs this member alone.
    return Table("JSON", iter(list(checked(_document_records(text, options), options))))


def has_a_value_a_line(head: list[str], is_named_so: bool) -> bool:
    """Whether these are JSON Lines. Scrapy's arrays count, and so survive a cut or an append."""
    lines = [bare for line in head if (bare := line.strip()).strip("[],")]
    if not lines or lines[0].endswith(("[", "{")):
        return False
    whole = sum(bool(_OBJECT.match(line)) and line.rstrip(",]").endswith("}") for line in lines)
    return is_named_so or (len(lines) > 1 and 2 * whole >= len(lines))


def _decode(text: str, start: int = 0) -> tuple[object, int]:
    value, end = _DECODER.raw_decode(text, start)
    if _SURROGATE.search(text, start, end):
        # Half an emoji is valid JSON, but no file can store it.
        value = json.loads(json.dumps(value, ensure_ascii=False).encode("utf-8", "ignore"))
    return value, end


def _decode_loosely(text: str, start: int) -> tuple[object, int]:
    try:
        return _decode(text, start)
    except ValueError:
        # Many crawlers write str(item) where they mean json.dumps(item).
        item = python_literal(text) if start == 0 and text.endswith(("}", "}]")) else None
        if not isinstance(item, dict | list):
            raise
        return _decode(json.dumps(item, default=str, skipkeys=True))[0], len(text)


def _line_records(text: TextIO, options: ReadOptions, progress: Progress) -> Iterator[Record]:
    finder = ArticleFinder(options)
    for position, line in enumerate(read_lines(text), progress.position + 1):
        progress.position = position
        values = line.strip()
        end = int(values.startswith("[{") and not values.endswith("]"))
        # A crawler that forgets the line ends leaves several values on a line.
        while end < len(values) and not _NO_VALUE.fullmatch(values, end):
            try:
                value, end = _decode_loosely(values, end)
            except (ValueError, TypeError, RecursionError):
                fault = _NOT_JSON if line.endswith("\n") else CUT_OFF
                if fault is CUT_OFF:
                    progress.position, progress.unfinished_lines = position - 1, 1
                yield position, {"line": values[end : end + _KEPT_CHARS]}, fault
                break
            # On a line, an array of plain values is one row's cells, not several articles.
            is_row = isinstance(value, list) and not any(isinstance(v, dict) for v in value)
            for cells in finder.rows_in([value] if is_row else value):
                yield position, cells, None
            while values.startswith((",", " ", "\t"), end):
                end += 1


def _document_records(text: TextIO, options: ReadOptions) -> Iterator[Record]:
    finder = ArticleFinder(options)
    text.seek(0)
    document = text.read().removeprefix("\ufeff").rstrip()
    if (start := DOCUMENT_START.match(document)) and start["callback"]:  # JSONP
        document = document[start.end() :].rstrip("); ")
    position = end = 0
    while space := _SPACE.match(document, end):
        if space.end() == len(document):
            return
        try:
            value, end = _decode_loosely(document, space.end())
        except json.JSONDecodeError as error:
            raise ContentError(
                _(
                    "The JSON is not valid at line {line}, column {column} ({cause}). "
                    "Mend that place, or export it again."
                ).format(line=error.lineno, column=error.colno, cause=error.msg.removesuffix(" at"))
            ) from None
        except RecursionError:
            raise ContentError(
                _("The JSON is nested too deeply. Save the articles as a flat array.")
            ) from None
        for cells in finder.rows_in(finder.by_row(value)):
            position += 1
            yield position, cells, None
