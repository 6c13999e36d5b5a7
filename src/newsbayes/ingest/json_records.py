"""JSON: an array, an array inside an API reply, or one value a line."""

import json
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import TextIO

from newsbayes.ingest.columns import check_columns, known_keys, name_key
from newsbayes.ingest.faults import ContentError, check_size
from newsbayes.ingest.lines import read_lines
from newsbayes.ingest.options import Limits, ReadOptions
from newsbayes.ingest.tables import CUT_OFF, Record, Table
from newsbayes.ingest.values import python_literal

_DECODER = json.JSONDecoder(strict=False)
_OBJECT = re.compile(r"""\[?\{\s*["']""")
_NO_VALUE = re.compile(r"[\[\], ]*+")
_SPACE = re.compile(r"[\s\ufeff\x1a]*")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_LIST_KEYS = frozenset(
    {"data", "items", "list", "result", "results", "articles", "news", "rows", "records", "entries"}
)
_MAX_DEPTH = 8
_KEPT_CHARS = 100_000
_MAX_RECORDS_WITHOUT_TEXT = 1_000


def read_json(
    is_lines: bool, text: TextIO, size_bytes: int, options: ReadOptions, limits: Limits
) -> Table:
    if is_lines:
        return Table("JSON Lines", _checked(_line_records(text, options), options))
    check_size("as one JSON document, it is", size_bytes, limits.document_bytes, "document_bytes")
    return Table("JSON", _checked(_document_records(text, options), options))


def has_a_value_a_line(head: list[str], is_named_so: bool) -> bool:
    """True of Scrapy's arrays too, which thus survive being cut off or appended to."""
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


def _decode_line(line: str, start: int) -> tuple[object, int]:
    try:
        return _decode(line, start)
    except ValueError:
        # Many crawlers write str(item) where they mean json.dumps(item).
        item = python_literal(line) if start == 0 and line.endswith("}") else None
        if not isinstance(item, dict):
            raise
        return _decode(json.dumps(item, default=str, skipkeys=True))[0], len(line)


def _line_records(text: TextIO, options: ReadOptions) -> Iterator[Record]:
    finder = _ArticleFinder(options)
    for position, line in enumerate(read_lines(text), 1):
        values = line.strip()
        end = int(values.startswith("[{") and not values.endswith("]"))
        # A crawler that forgets the line ends leaves several values on a line.
        while not _NO_VALUE.fullmatch(values, end):
            try:
                value, end = _decode_line(values, end)
            except (ValueError, TypeError, RecursionError):
                fault = "broken: not valid JSON" if line.endswith("\n") else CUT_OFF
                yield position, {"line": values[end : end + _KEPT_CHARS]}, fault
                break
            # On a line, an array of plain values is one row's cells, not several articles.
            is_row = isinstance(value, list) and not any(isinstance(v, dict) for v in value)
            for cells in finder.rows_in([value] if is_row else value):
                yield position, cells, None
            while values.startswith((",", " ", "\t"), end):
                end += 1


def _document_records(text: TextIO, options: ReadOptions) -> Iterator[Record]:
    finder = _ArticleFinder(options)
    text.seek(0)
    document = text.read()
    position = end = 0
    while space := _SPACE.match(document, end):
        if space.end() == len(document):
            return
        try:
            value, end = _decode(document, space.end())
        except json.JSONDecodeError as error:
            raise ContentError(
                f"it is not valid JSON at line {error.lineno}, column {error.colno} "
                f"({error.msg.removesuffix(' at')}). Mend that place, or export it again."
            ) from None
        except RecursionError:
            raise ContentError(
                "its JSON is nested too deeply. Save the articles as a flat array."
            ) from None
        for cells in finder.rows_in(finder.by_row(value)):
            position += 1
            yield position, cells, None


class _ArticleFinder:
    """Finds the objects that are articles, wherever a reply has put them."""

    def __init__(self, options: ReadOptions) -> None:
        self.is_text = _key_test(known_keys(options, ("title", "body")))
        self.is_body = _key_test(known_keys(options, ("body",)) - {"description", "desc"})
        self.columns = options.columns

    def by_row(self, document: object) -> object:
        """A table that pandas saved by column, or as names and rows, as an array of objects."""
        match document:
            case {"columns": [*names], "data": [[*_], *_] as rows}:
                return [dict(zip(map(str, names), row, strict=False)) for row in rows]
            case dict() if any(map(self.is_text, document)):
                columns = [
                    dict(enumerate(column)) if isinstance(column, list) else column
                    for column in document.values()
                ]
                first = columns[0]
                is_even = all(isinstance(c, dict) and c.keys() == first.keys() for c in columns)
                if is_even and not any(isinstance(cell, dict | list) for cell in first.values()):
                    return [
                        dict(zip(document, (c[i] for c in columns), strict=True)) for i in first
                    ]
        return document

    def rows_in(self, value: object) -> list[dict[str, object]]:
        if isinstance(value, list):
            return [row for item in value for row in self._item_rows(item, 0)]
        if isinstance(value, dict) and not self._has(value, self.is_body):
            # A feed has a title of its own beside its items; an article's pictures have titles too.
            is_feed = any(key.lower() in _LIST_KEYS for key in value)
            if is_feed and (rows := self._rows_inside(value, 0)):
                return rows
        return self._item_rows(value, 0)

    def _item_rows(self, item: object, depth: int) -> list[dict[str, object]]:
        if isinstance(item, list) and self.columns:
            return [dict(zip(self.columns, item, strict=False))]
        if isinstance(item, list) and any(isinstance(each, dict) for each in item):
            return self._rows_inside({"": item}, depth) or [{"value": item}]
        if not isinstance(item, dict):
            return [{"text" if isinstance(item, str) else "value": item}]
        if self._has(item, self.is_text):
            return [item]
        rows = self._rows_inside(item, depth) or [item]
        if len(rows) == 1 and any(rows[0] is value for value in item.values()):
            # {"label": ..., "article": {...}} is one row, with its label.
            return [{k: v for k, v in item.items() if v is not rows[0]} | rows[0]]
        return rows

    def _rows_inside(self, wrapper: dict[str, object], depth: int) -> list[dict[str, object]]:
        rows: list[dict[str, object]] = []
        for value in wrapper.values() if depth < _MAX_DEPTH else ():
            if isinstance(value, dict):
                is_feed = any(key.lower() in _LIST_KEYS for key in value)
                inner = self._rows_inside(value, depth + 1) if is_feed else []
                found = inner or self._item_rows(value, depth + 1)
            elif isinstance(value, list) and any(isinstance(item, dict) for item in value):
                found = [row for item in value for row in self._item_rows(item, depth + 1)]
            else:
                continue
            if any(self._has(row, self.is_text) for row in found):
                rows += found
        return rows

    def _has(self, item: dict[str, object], is_wanted: Callable[[str], bool]) -> bool:
        """Whether a wanted key holds text, and not further articles as "content" may."""
        for key, value in item.items():
            if is_wanted(key):
                if isinstance(value, list):
                    value = value[0] if value else ""
                if not isinstance(value, dict) or not any(
                    self.is_text(name) or isinstance(inner, dict | list)
                    for name, inner in value.items()
                ):
                    return True
        return False


def _key_test(keys: frozenset[str]) -> Callable[[str], bool]:
    return lru_cache(maxsize=4096)(lambda name: name_key(name) in keys)


def _checked(records: Iterator[Record], options: ReadOptions) -> Iterator[Record]:
    """Checks the columns last, because a key may first appear in the last record."""
    sample: dict[str, object] = {}
    text_keys = known_keys(options, ("title", "body"))
    has_broken = False
    for count, record in enumerate(records, 1):
        _, cells, fault = record
        if fault:
            has_broken = True
        elif len(sample) < 10_000 and not cells.keys() <= sample.keys():
            sample |= {key: value for key, value in cells.items() if key not in sample}
        if count == _MAX_RECORDS_WITHOUT_TEXT and text_keys.isdisjoint(map(name_key, sample)):
            check_columns(sample, options)
        yield record
    if sample:
        check_columns(sample, options)
    elif has_broken:
        raise ContentError("none of its lines is valid JSON. Write it with a JSON library.")
