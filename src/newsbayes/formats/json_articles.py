"""Which objects of a JSON value are articles."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import cast

from newsbayes.formats.records.columns import excerpt, known_keys, name_key, named_columns
from newsbayes.formats.records.fields import GROUP, Lifted, field, follow, own_cells
from newsbayes.formats.records.notices import Note
from newsbayes.formats.records.options import ReadOptions
from newsbayes.i18n import ngettext

_LIST_KEYS = frozenset(
    {"data", "items", "list", "result", "results", "articles", "news", "rows", "records", "entries"}
)
_PART_KEY = re.compile(
    "relat|recommend|comment|repl[yi]|ima?g|pic(?<!topic)|photo|video|media|url|link|tag|keyword"
    "|entit|author|user|section|paragraph|相关|推荐|评论|图|视频|段落",
    re.I,
)
_ASIDE_KEY = re.compile("suggest|quer[yi]|account|user|author|comment|relat|^ads?$|banner", re.I)
_WORD = 7
_BRIEF = 20
_ENOUGH = 100
_CONTAINERS = frozenset({dict, list})
# Search engines and annotation tools quote the article in these.
_QUOTING_KEYS = frozenset({"highlight", "annotations", "completions", "predictions", "drafts"})
_GROUP_KEYS = frozenset({"categories", "classes", "channels"})
_GROUP_NAME = re.compile(r"(?=.*[^\W\d_])(?!.*\d{3}).{1,24}")  # a letter, and no long number
_STEP = "\0"  # between the keys of a path; a class's name may hold a slash or a dot
_EMPTY: tuple[object, ...] = (None, "", [])
_MAX_DEPTH = 8


class _Kind:
    """The objects of a value that stand under one key, and have their text in the same fields."""

    def __init__(self, place: str, texts: list[str]) -> None:
        self.place, self.texts = place, texts
        self.is_aside = bool(_ASIDE_KEY.search(place))
        self.keys: set[str] = set()
        self.rows = self.chars = 0

    def add(self, row: dict[str, object], chars: int) -> None:
        self.keys.update(row)
        self.rows, self.chars = self.rows + 1, self.chars + chars


class ArticleFinder:
    """A search for the objects that are articles, wherever a reply has put them."""

    def __init__(self, options: ReadOptions) -> None:
        self.is_text = _key_test(known_keys(options, ("title", "body")))
        self.is_body = _key_test(known_keys(options, ("body",)) - {"description", "desc"})
        self.is_title = _key_test(known_keys(options, ("title",)))
        self.is_label = _key_test(known_keys(options, ("label",)))
        chosen = options.label_column
        self.is_chosen = _key_test(frozenset({name_key(chosen)})) if chosen else self.is_label
        self.wants_keys = name_key(chosen or "") == name_key(GROUP)
        self.columns = options.columns
        self.notes: list[Note] = []
        """Kept up as values are searched."""
        self._usual: _Kind | None = None
        self._left_out, self._example = 0, ""
        paths = {role: name for role, name in named_columns(options).items() if "." in name}
        self.paths = [name.split(".") for name in paths.values()]
        self.text_paths = [paths[role].split(".") for role in ("title", "body") if role in paths]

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
        """The records in a document, or in the value on a line, without what stands beside them."""
        rows = self._objects_in(value)
        if (
            self.text_paths
            or self.wants_keys
            or (self._usual and len(rows) == 1 and rows[0] is value)
        ):
            return rows
        is_even = not self._usual and all(row.keys() == rows[0].keys() for row in rows)
        keys = {} if is_even else dict(_keys_above(value, "", 0))
        kinds: dict[tuple[str, ...], _Kind] = {}
        kind_of = []
        for row in rows[:_ENOUGH] if is_even else rows:
            texts = sorted(filter(self.is_text, row))
            place = keys.get(id(own_cells(row)), "")
            kind_of.append(kind := kinds.setdefault((place, *texts), _Kind(place, texts)))
            kind.add(row, self._chars(row))
        known = filter(None, (self._usual, *kinds.values()))
        self._usual = usual = max(known, key=lambda k: (not k.is_aside, k.chars), default=None)
        aside = {id(kind) for kind in kinds.values() if usual and self._is_beside(kind, usual)}
        if not aside:
            return rows
        for row, kind in zip(rows, kind_of, strict=True):
            if id(kind) in aside:
                self._leave_out(row[kind.texts[0]])
        return [row for row, kind in zip(rows, kind_of, strict=True) if id(kind) not in aside]

    def _is_beside(self, kind: "_Kind", usual: "_Kind") -> bool:
        """Whether objects are a reply's suggestions or accounts, given what its records are."""
        if not kind.texts or kind.keys == usual.keys:
            return False
        if kind.is_aside:
            return not usual.is_aside
        if kind.place != usual.place and kind.chars / kind.rows < _WORD < usual.chars / usual.rows:
            return True
        lead = [*filter(self.is_title, usual.texts)] or usual.texts
        is_foreign = 3 * len(kind.keys & usual.keys) < 2 * len(kind.keys)
        is_brief = kind.chars / kind.rows < max(_BRIEF, usual.chars / usual.rows / 4)
        return is_foreign and is_brief and kind.keys.isdisjoint(lead)

    def _leave_out(self, text: object) -> None:
        self._left_out += 1
        self._example = self._example or excerpt(text)
        sentence = ngettext(
            "{count:,} object, “{example}”, is unlike the records and was left out. To read such "
            "objects, give the path to their text with --body-column.",
            "{count:,} objects such as “{example}” are unlike the records and were left out. To "
            "read them, give the path to their text with --body-column.",
            self._left_out,
        ).format(count=self._left_out, example=self._example)
        self.notes[:] = [Note("side_items", sentence, "--body-column")]

    def _objects_in(self, value: object) -> list[dict[str, object]]:
        if isinstance(value, list):
            return [row for item in value for row in self._item_rows(item, 0)]
        if isinstance(value, dict):
            if not self.text_paths and _CONTAINERS.isdisjoint(map(type, value.values())):
                return [value]
            if not self._has(value, self.is_body):
                # A feed has a title beside its items; an article's pictures have titles too.
                return self._feed_rows(value, 0) or self._item_rows(value, 0)
        return self._item_rows(value, 0)

    def _named_rows(self, item: dict[str, object], depth: int) -> list[dict[str, object]]:
        """The item if the user's path to the text starts here, or the items of a list on it."""
        path = self.text_paths[0]
        if all(follow(item, each) is None for each in self.text_paths):
            return []
        # One article has one title, and a path to many starts at the top of a reply.
        for end in range(1, len(path)) if not (depth or any(map(self.is_text, item))) else ():
            items = follow(item, path[:end])
            is_many = isinstance(items, list) and not path[end].isdecimal()
            if is_many and all(each[:end] == path[:end] for each in self.paths):
                rows: list[dict[str, object]] = [
                    Lifted(row | {".".join(p): follow(row, p[end:]) for p in self.paths}, row)
                    for row in cast(list[object], items)
                    if isinstance(row, dict)
                ]
                return self._in_group(rows, item)
        inner = follow(item, path[:1])
        return [_lifted(item, inner) if isinstance(inner, dict) else item]

    def _feed_rows(self, value: dict[str, object], depth: int) -> list[dict[str, object]]:
        if self.text_paths and (rows := self._named_rows(value, depth)):
            return rows
        # The data of an annotation tool's task is one article, whose label stands beside it.
        is_feed = any(
            key.lower() in _LIST_KEYS
            and not (isinstance(inner, dict) and self._has(inner, self.is_body))
            for key, inner in value.items()
        )
        return self._in_group(self._rows_inside(value, depth), value) if is_feed else []

    def _item_rows(self, item: object, depth: int) -> list[dict[str, object]]:
        if isinstance(item, list) and self.columns:
            return [dict(zip(self.columns, item, strict=False))]
        if isinstance(item, list) and any(isinstance(each, dict) for each in item):
            return self._rows_inside({"": item}, depth) or [{"value": item}]
        if not isinstance(item, dict):
            return [{"text" if isinstance(item, str) else "value": item}]
        if self.text_paths and (rows := self._named_rows(item, depth)):
            return rows
        if self._has(item, self.is_text):
            return self._wrapped_rows(item, depth) or [item]
        rows = self._rows_inside(item, depth) or [item]
        if len(rows) == 1 and any(rows[0] is value for value in item.values()):
            # {"label": ..., "article": {...}} is one row, with its label.
            return [_lifted(item, rows[0])]
        return rows if rows[0] is item else self._in_group(rows, item)

    def _in_group(
        self, rows: list[dict[str, object]], group: dict[str, object]
    ) -> list[dict[str, object]]:
        """The rows, with the group's label for those that have none of their own."""
        labels = {k: cell for k, cell in group.items() if self.is_chosen(k) and _is_flat(cell)}
        if not labels:
            return rows
        return [
            row
            if any(self.is_chosen(key) and cell not in _EMPTY for key, cell in row.items())
            else _with_labels(row, labels)
            for row in rows
        ]

    def _in_named_group(
        self, rows: list[dict[str, object]], key: str, group: object
    ) -> list[dict[str, object]]:
        """The same for <category name="体育">, where the key says what the name is."""
        is_class = self.is_label(key) or key.lower() in _GROUP_KEYS
        if not (is_class and isinstance(group, dict)) or any(row is group for row in rows):
            return rows
        return self._in_group(rows, {key if self.is_label(key) else "category": group.get("name")})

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
        groups: dict[str, list[dict[str, object]]] = {}
        for key, value in wrapper.items() if depth < _MAX_DEPTH else ():
            if key.partition(_STEP)[0] in _QUOTING_KEYS:
                continue
            if isinstance(value, dict):
                found = self._feed_rows(value, depth + 1) or self._item_rows(value, depth + 1)
                found = self._in_named_group(found, key, value)
            elif isinstance(value, list) and any(isinstance(item, dict) for item in value):
                found = [
                    row
                    for item in value
                    for row in self._in_named_group(self._item_rows(item, depth + 1), key, item)
                ]
            else:
                continue
            if any(self._has(row, self.is_text) or self._is_named(row) for row in found):
                groups[key] = found
        names = {key: _list_name(key, wrapper[key]) for key in groups}
        if self.wants_keys or (len(names) > 1 and all(map(_could_be_class, names.values()))):
            return [_under_key(row, names[key]) for key, rows in groups.items() for row in rows]
        return [row for rows in groups.values() for row in rows]

    def _is_named(self, row: dict[str, object]) -> bool:
        return any(field(row, ".".join(path)) is not None for path in self.text_paths)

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


def _keys_above(value: object, key: str, depth: int) -> Iterator[tuple[int, str]]:
    """The identity of each object in the value, with the key that it stands under."""
    if isinstance(value, dict) and depth < 2 * _MAX_DEPTH:
        yield id(value), key
        for name, inner in value.items():
            yield from _keys_above(inner, name, depth + 1) if type(inner) in _CONTAINERS else ()
    elif isinstance(value, list) and depth < 2 * _MAX_DEPTH:
        for inner in value:
            yield from _keys_above(inner, key, depth + 1)


def _lifted(item: dict[str, object], inner: dict[str, object]) -> Lifted:
    """The item with the inner object's fields. They take the object's place."""
    return Lifted({key: value for key, value in item.items() if value is not inner} | inner, item)


def _is_flat(cell: object) -> bool:
    """Whether it could be a label: a value, a list of values, or a name with its id."""
    if isinstance(cell, dict):
        return "name" in cell and _CONTAINERS.isdisjoint(map(type, cell.values()))
    items = cell if isinstance(cell, list) else [cell]
    return cell not in _EMPTY and _CONTAINERS.isdisjoint(map(type, items))


def _with_labels(row: dict[str, object], labels: dict[str, object]) -> Lifted:
    lifted = Lifted(row | labels, own_cells(row))
    lifted.group_column = next(iter(labels))
    return lifted


def _list_name(path: str, value: object) -> str:
    """The last key of the path, or "" if it leads to no list."""
    return path.removesuffix(_STEP).rpartition(_STEP)[2] if isinstance(value, list) else ""


def _could_be_class(key: str) -> bool:
    """Whether the key of a list is no date, id or part of a reply, and so is worth a notice."""
    return bool(_GROUP_NAME.fullmatch(key)) and key.lower() not in _LIST_KEYS


def _under_key(row: dict[str, object], key: str) -> dict[str, object]:
    """The row with the key as a column, which is its label only if the user says so."""
    if GROUP in row or not key:
        return row
    lifted = Lifted(row | {GROUP: key}, own_cells(row))
    lifted.group_column = row.group_column if isinstance(row, Lifted) else None
    return lifted


def _lists_in(item: dict[str, object], depth: int) -> Iterator[tuple[str, object]]:
    """Its lists at any depth, by their path, but for those of an article's pictures and links."""
    for key, value in item.items():
        if isinstance(value, dict | list) and depth < _MAX_DEPTH and not _PART_KEY.search(key):
            inner = _lists_in(value, depth + 1) if isinstance(value, dict) else [("", value)]
            yield from ((f"{key}{_STEP}{path}", found) for path, found in inner)


def _key_test(keys: frozenset[str]) -> Callable[[str], bool]:
    return lru_cache(maxsize=4096)(lambda name: name_key(name) in keys)
