"""Cells to labels: plain, listed, weighted, annotated, or confirmed in a review."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from newsbayes.formats.records.fields import follow
from newsbayes.formats.records.values import label_of, list_in, python_literal
from newsbayes.text.markup import plain_text

_BETWEEN_LABELS = re.compile("[,，;；|｜、\n]")
_QUOTED = r"""u?(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
# Python's lists, tuples and sets, and NumPy's arrays, which have no commas.
_QUOTED_ITEMS = re.compile(rf"[\[({{]\s*(?:(?:np\.str_\()?{_QUOTED}\)??[\s,]*)+[\])}}]")
# As PostgreSQL, Java and Go print them.
_BARE_ITEMS = re.compile(r"\[[^\[\]]*\]|\{[^{}]*\}|\([^(),]*,[^()]*\)|\(\)")
_BETWEEN_ITEMS = re.compile(_BETWEEN_LABELS.pattern + r"|(?<=[\d.一-龥])\s+(?=[\d一-龥])")
_SHARE = re.compile(r"0(\.\d*)?|1(\.0*)?|\d(\.\d+)?e-\d+|true|false", re.I)
_NAME_KEYS = ("name", "label", "category", "term", "title", "text", "value", "choices", "rendered")
_ID_KEY = re.compile(r"\$.*|(.*_|c|cate?|class|category|type|channel)?(id|code|index)", re.I)
_WEIGHT = re.compile(r"\d{1,9}(\.\d+)?")
_YES = frozenset(
    {"✓", "✔", "√", "☑", "✅", "v", "y", "yes", "true", "ok", "right", "correct"}
    | {"是", "对", "對", "正确", "正確", "确认", "確認", "已确认", "无误"}
)


class VectorError(Exception):
    """A cell such as [0, 1, 0], which marks a class by its place and does not name it."""


def labels_of(cell: object, is_whole: bool = False) -> tuple[str, ...]:
    """The distinct labels in a cell, the chief one first. A text `is_whole` despite its commas."""
    if isinstance(cell, str):
        return _labels_in_text(cell, is_whole)
    if isinstance(cell, dict):
        return labels_of(_names_in(cell), True)
    if isinstance(cell, list):
        # A list within the list is a span of text, such as [0, 2, "ORG"], which is no class.
        items = [item for item in cell if not isinstance(item, list)]
        _check_named(items)
        return tuple(dict.fromkeys(label for item in items for label in labels_of(item, True)))
    label = label_of(cell)
    return (label,) if label else ()


def annotated_labels(annotations: object) -> tuple[str, ...]:
    """The classes that people chose in a task of Label Studio."""
    if not isinstance(annotations, list):
        return ()
    done = [each for each in annotations if not follow(each, ["was_cancelled"])]
    paths = follow(done, ["result", "value", "taxonomy"])
    deepest = [follow(path, [str(len(path) - 1)]) for path in paths] if type(paths) is list else []
    return labels_of(follow(done, ["result", "value", "choices"]) or deepest)


def is_confirmed(cell: object) -> bool | None:
    """Whether a reviewer marked the row as right, or None for a mark that does not say so."""
    mark = unicodedata.normalize("NFKC", label_of(cell) or "").casefold().strip("\ufe0f")
    if mark in ("", "false"):  # an empty check box
        return False
    # Dragging a 1 down a column counts 1, 2, 3.
    return mark in _YES or (mark.isdecimal() and bool(mark.strip("0"))) or None


@lru_cache(maxsize=1024)
def _labels_in_text(text: str, is_whole: bool) -> tuple[str, ...]:
    text = text.strip()
    if text.startswith(("[", "{", "(")):
        if _QUOTED_ITEMS.fullmatch(text):
            # JSON's escapes differ from Python's, and Python joins strings that no comma parts.
            quoted = re.findall(_QUOTED, text)
            items = list_in(text) or []
            return labels_of(items if len(items) == len(quoted) else [*map(python_literal, quoted)])
        if isinstance(printed := list_in(text) or python_literal(text), list | dict):
            return labels_of(printed)
        if not is_whole and _BARE_ITEMS.fullmatch(text):
            bare = _BETWEEN_ITEMS.split(plain_text(text[1:-1]))
            return labels_of([item.strip().strip("'\"") for item in bare])
    text = plain_text(text)  # the ; of &amp; parts no labels
    parts = [text] if is_whole else _BETWEEN_LABELS.split(text)
    _check_named(parts)
    return tuple(dict.fromkeys(filter(None, map(label_of, parts))))


def _check_named(items: Sequence[object]) -> None:
    if len(items) > 1 and all(_SHARE.fullmatch(str(item).strip()) for item in items):
        raise VectorError


def _names_in(cell: dict[object, object]) -> object:
    """The name in {"id": 3, "name": "体育"}, or those in {"体育": 0.9, "财经": 0.1} by weight."""
    named = (cell[key] for key in _NAME_KEYS if cell.get(key) is not None)
    if (name := next(named, None)) is not None:
        return name
    weights = {
        key: float(weight)
        for key, weight in cell.items()
        if isinstance(weight, int | float)
        or (isinstance(weight, str) and _WEIGHT.fullmatch(weight))
        if not _ID_KEY.fullmatch(str(key))
    }
    # Parquet gives each object the keys of all, with nulls.
    values = [value for value in cell.values() if value is not None]
    if len(weights) < len(values):
        texts = [value for value in values if isinstance(value, str)]
        return texts or values
    return sorted((key for key in weights if weights[key] > 0), key=lambda key: -weights[key])
