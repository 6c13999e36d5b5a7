"""Which objects of a JSON value are articles."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from newsbayes.ingest.columns import known_keys, name_key
from newsbayes.ingest.options import ReadOptions

_LIST_KEYS = frozenset(
    {"data", "items", "list", "result", "results", "articles", "news", "rows", "records", "entries"}
)
_PART_KEY = re.compile(
    "relat|recommend|comment|repl[yi]|ima?g|pic(?<!topic)|photo|video|media|url|link|tag|keyword"
    "|entit|author|user|section|paragraph|相关|推荐|评论|图|视频|段落",
    re.I,
)
_MAX_DEPTH = 8


class ArticleFinder:
    """Finds the objects that are articles, wherever a reply has put them."""

    def __init__(self, options: ReadOptions) -> None:
        self.is_text = _key_test(known_keys(options, ("title", "body")))
        self.is_body = _key_test(known_keys(options, ("body",)) - {"description", "desc"})
        self.is_title = _key_test(known_keys(options, ("title",)))
        self.is_label = _key_test(known_keys(options, ("label",)))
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
            return self._feed_rows(value, 0) or self._item_rows(value, 0)
        return self._item_rows(value, 0)

    def _feed_rows(self, value: dict[str, object], depth: int) -> list[dict[str, object]]:
        is_feed = any(key.lower() in _LIST_KEYS for key in value)
        return self._rows_inside(value, depth) if is_feed else []

    def _item_rows(self, item: object, depth: int) -> list[dict[str, object]]:
        if isinstance(item, list) and self.columns:
            return [dict(zip(self.columns, item, strict=False))]
        if isinstance(item, list) and any(isinstance(each, dict) for each in item):
            return self._rows_inside({"": item}, depth) or [{"value": item}]
        if not isinstance(item, dict):
            return [{"text" if isinstance(item, str) else "value": item}]
        if self._has(item, self.is_text):
            return self._wrapped_rows(item, depth) or [item]
        rows = self._rows_inside(item, depth) or [item]
        if len(rows) == 1 and any(rows[0] is value for value in item.values()):
            # {"label": ..., "article": {...}} is one row, with its label.
            return [{k: v for k, v in item.items() if v is not rows[0]} | rows[0]]
        return rows

    def _wrapped_rows(self, item: dict[str, object], depth: int) -> list[dict[str, object]]:
        """The articles of a reply or a channel whose own text is only "ok" or 今日要闻."""
        rows = self._rows_inside(dict(_lists_in(item, depth)), depth)
        if not rows or any(map(self.is_label, item)):
            return []
        titled = [any(map(self.is_title, row)) for row in rows]
        if any(map(self.is_title, item)) and not all(titled):
            return []  # an article, and its paragraphs
        if len(rows) == 1 and not (titled[0] and self._has(rows[0], self.is_body)):
            return []
        return rows if 2 * len(rows) * self._chars(item) < sum(map(self._chars, rows)) else []

    def _chars(self, item: dict[str, object]) -> int:
        return sum(len(v) for key, v in item.items() if isinstance(v, str) and self.is_text(key))

    def _rows_inside(self, wrapper: dict[str, object], depth: int) -> list[dict[str, object]]:
        rows: list[dict[str, object]] = []
        for value in wrapper.values() if depth < _MAX_DEPTH else ():
            if isinstance(value, dict):
                found = self._feed_rows(value, depth + 1) or self._item_rows(value, depth + 1)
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


def _lists_in(item: dict[str, object], depth: int) -> Iterator[tuple[str, object]]:
    """Its lists at any depth, by their path, but for those of an article's pictures and links."""
    for key, value in item.items():
        if isinstance(value, dict | list) and depth < _MAX_DEPTH and not _PART_KEY.search(key):
            inner = _lists_in(value, depth + 1) if isinstance(value, dict) else [("", value)]
            yield from ((f"{key}/{path}", found) for path, found in inner)


def _key_test(keys: frozenset[str]) -> Callable[[str], bool]:
    return lru_cache(maxsize=4096)(lambda name: name_key(name) in keys)
