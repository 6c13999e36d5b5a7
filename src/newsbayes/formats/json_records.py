"""JSON: an array, an array inside an API reply, or one value a line."""

import json
import re
from collections.abc import Iterator
from typing import TextIO

from newsbayes.formats.json_articles import ArticleFinder
from newsbayes.formats.records.decoding import decode, read_lines
from newsbayes.formats.records.faults import ContentError, check_size
from newsbayes.formats.records.growing import Progress
from newsbayes.formats.records.options import Limits, ReadOptions
from newsbayes.formats.records.tables import CUT_OFF, Record, Table, checked
from newsbayes.formats.records.values import python_literal
from newsbayes.i18n import _, mark

_DECODER = json.JSONDecoder(strict=False)
_FIRST_KEY = r"""\{\s*(["']|_id:)"""
_OBJECT = re.compile(rf"\[?{_FIRST_KEY}")
DOCUMENT_START = re.compile(
    rf"\s*(/[*/].*\s*)?(?P<callback>[\w.$]+\(\s*)?(?=(\[\s*)?{_FIRST_KEY})", re.A
)
_NOT_IN_JSON = re.compile(
    r""""(?:[^"\\]++|\\.)*+"?|[bu]?'(?:[^'\\]++|\\.)*+'?|/\*[^*]*+\*/|//[^\n]*"""
    r"|\b(?:True|False|None)\b|,(?=\s*[\]}])"
    r"|\bdatetime\.date(?:time)?\((?P<moment>\d+(?:, \d+){2,6})\)"
    r"|\b(?:new )?[A-Z]\w{1,20}\((?P<wrapped>[^()]++)\)|\b(?P<key>[^\W\d]\w*+)(?=\s*:)",
    re.S,
)
_PYTHON_ESCAPE = re.compile(r"\\[xU']")
_SPACE = re.compile(r"[\s,\ufeff\x1a]*")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_KEPT_CHARS = 100_000
_NOT_JSON = mark("broken: not valid JSON")


def read_json_lines(text: TextIO, options: ReadOptions, progress: Progress) -> Table:
    """The values a line. Past a bookmark, the columns have been checked already."""
    finder = ArticleFinder(options)
    records = _line_records(text, finder, progress)
    records = records if progress.position else checked(records, options)
    return Table("JSON Lines", records, notes=finder.notes, progress=progress)


def read_json(text: TextIO, size_bytes: int, options: ReadOptions, limits: Limits) -> Table:
    check_size(size_bytes, limits.document_bytes, "document_bytes")
    # Whole and at once, so that in an archive a fault costs this member alone.
    finder = ArticleFinder(options)
    records = list(checked(_document_records(text, finder), options))
    return Table("JSON", iter(records), notes=finder.notes)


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


def _as_json(text: str) -> str:
    """What Python and MongoDB's shells print, as JSON with the same lines. JSON stays as it is."""

    def respelled(found: re.Match[str]) -> str:
        if found["moment"]:
            return '"{}-{}-{} {}:{}:{}"'.format(*found["moment"].split(", "), 0, 0, 0)
        if found["wrapped"]:
            return f"[{inner}]" if "," in (inner := _as_json(found["wrapped"])) else inner
        if found["key"]:
            return f'"{found["key"]}"'
        if found[0].startswith(("/", ",")):
            return "\n" * found[0].count("\n")
        if found[0].startswith('"') and not _PYTHON_ESCAPE.search(found[0]):
            return found[0]
        value = python_literal(found[0])
        text = decode(value) if isinstance(value, bytes) else value
        return found[0] if text is None and found[0] != "None" else json.dumps(text)

    return _NOT_IN_JSON.sub(respelled, text)


def _values(text: str) -> Iterator[object]:
    """The values one after another, as a crawler that forgets the line ends leaves them."""
    end, is_respelled = 0, False
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        try:
            value, end = _decode(text, space.end())
        except json.JSONDecodeError:
            if is_respelled:
                raise
            text, is_respelled = text[:end] + _as_json(text[end:]), True
        else:
            yield value


def _line_records(text: TextIO, finder: ArticleFinder, progress: Progress) -> Iterator[Record]:
    for position, line in enumerate(read_lines(text), progress.position + 1):
        progress.position = position
        # Scrapy's array has a bracket or a comma around the value on a line.
        values = line.strip().removesuffix(",")
        if values.startswith("[{") and not values.endswith("]"):
            values = values[1:]
        elif values.startswith(("{", "]")) or values == "[":
            values = values.rstrip("[], ")
        try:
            for value in _values(values):
                # On a line, an array of plain values is one row's cells, not several articles.
                is_row = isinstance(value, list) and not any(isinstance(v, dict) for v in value)
                for cells in finder.rows_in([value] if is_row and value else value):
                    yield position, cells, None
        except (json.JSONDecodeError, RecursionError):
            fault = _NOT_JSON if line.endswith("\n") else CUT_OFF
            if fault is CUT_OFF:
                progress.position, progress.unfinished_lines = position - 1, 1
            yield position, {"line": line.strip()[:_KEPT_CHARS]}, fault


def _document_records(text: TextIO, finder: ArticleFinder) -> Iterator[Record]:
    text.seek(0)
    document = text.read().removeprefix("\ufeff").rstrip()
    if (start := DOCUMENT_START.match(document)) and start["callback"]:  # JSONP
        document = document[start.end() :].rstrip("); ")
    try:
        rows = [row for value in _values(document) for row in finder.rows_in(finder.by_row(value))]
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
    return ((position, cells, None) for position, cells in enumerate(rows, 1))
