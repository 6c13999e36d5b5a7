"""Cells to labels: plain, listed, weighted, annotated, or confirmed in a review."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from newsbayes.formats.records.fields import Lifted, follow, own_cells
from newsbayes.formats.records.values import label_of, list_in, python_literal
from newsbayes.text.markup import plain_text

ANSWER = "annotations."
"""What the column of an annotation tool's question starts with."""
_ANSWER_KEYS = frozenset({"choices", "taxonomy", "label"})
# doccano writes 体育#财经, but C#开发 is one class. PaddleNLP writes levels as 体育##国内.
_BETWEEN_LABELS = re.compile(r"[,，;；|｜、\n]|(?<!#)(?<!\b[A-Za-z])#(?!#)")
_QUOTED = r"""[bu]?(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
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
        if "start" in cell or "start_offset" in cell:  # a span of the text
            return ()
        if isinstance(paths := cell.get("taxonomy"), list):
            levels = (path if isinstance(path, list) else [path] for path in paths)
            return labels_of(["/".join(map(str, path)) for path in levels])
        return labels_of(_names_in(cell), True)
    if isinstance(cell, list):
        # A list within the list is a span of text, such as [0, 2, "ORG"], which is no class.
        items = [item for item in cell if not isinstance(item, list)]
        _check_named(items)
        return tuple(dict.fromkeys(label for item in items for label in labels_of(item, True)))
    label = label_of(cell)
    return (label,) if label else ()


def with_answers(cells: dict[str, object]) -> dict[str, object]:
    """The record with a column for each question that was answered in an annotation tool."""
    annotations = cells.get("annotations") or cells.get("completions")
    if not isinstance(annotations, list):
        return cells
    answers: dict[str, list[str]] = {}
    for annotation in annotations:
        if not isinstance(annotation, dict) or annotation.get("was_cancelled"):
            continue
        # Label Studio has a result for each question, and doccano an annotation for each class.
        results = annotation.get("result", [{"value": annotation}])
        for result in results if isinstance(results, list) else ():
            value = follow(result, ["value"])
            if isinstance(value, dict) and not _ANSWER_KEYS.isdisjoint(value):
                question = f"{ANSWER}{result.get('from_name', 'label')}"
                answers.setdefault(question, []).extend(labels_of(value))
    lifted = Lifted(cells | answers, own_cells(cells))
    lifted.group_column = cells.group_column if isinstance(cells, Lifted) else None
    return lifted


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
    return tuple(dict.fromkeys(name.replace("##", "/") for name in map(label_of, parts) if name))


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
