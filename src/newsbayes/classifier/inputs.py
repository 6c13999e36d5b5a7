"""Texts, labels and word lists, in the forms that scikit-learn's users give them."""

# ruff: noqa: N803  (scikit-learn calls the input X)

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from newsbayes.errors import UserError
from newsbayes.formats.records.decoding import read_text
from newsbayes.formats.records.values import text_of
from newsbayes.i18n import _
from newsbayes.text.class_names import class_names

Label = str | int
Form = Literal["single", "lists", "indicator"]
Words = Iterable[str] | str | os.PathLike[str]
"""The lines of a word list, or the path of its file."""


class InputError(UserError, ValueError):
    """A mistake in the data or the parameters. scikit-learn's users expect a ValueError."""


def strings_of(given: Iterable[str] | None) -> list[str]:
    return [given] if isinstance(given, str) else list(given or ())


def word_list(words: Words) -> str:
    if isinstance(words, str | os.PathLike):
        return read_text(Path(words).expanduser(), None)
    return "\n".join(words)


def _array(values: Any) -> NDArray[np.object_]:
    """Any list, array, series or table as an array of its Python values."""
    if hasattr(values, "to_list"):  # a series, whose gaps would turn its integers into floats
        values = values.to_list()
    elif (
        isinstance(values, Iterable)
        and not isinstance(values, str)
        and not hasattr(values, "shape")
    ):
        values = list(values)
    return np.asarray(values, dtype=object)


def _is_missing(value: object) -> bool:
    """None, NaN or pandas' NA, which is neither equal nor unequal to itself."""
    return value is None or not isinstance(same := value == value, bool | np.bool_) or not same


def articles_of(X: Any) -> list[tuple[str, str]]:
    """The title and body of each row, cleaned as an ingest cleans them."""
    table = _array(X)
    if table.ndim == 1:
        table = table[:, None]
    if isinstance(X, Mapping) or table.ndim != 2 or table.shape[1] not in (1, 2):
        raise InputError(
            _("X must be a list of texts, or two columns: title and body. For one, pass [text].")
        )
    rows = [[_text(cell) for cell in row] for row in table.tolist()]
    return [(row[0] if len(row) == 2 else "", row[-1]) for row in rows]


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return text_of(cell)
    if _is_missing(cell):
        return ""
    raise InputError(_("X must hold raw texts, and {value!r:.40} is none.").format(value=cell))


def label_rows(y: Any, count: int) -> tuple[list[list[Label]], Form]:
    """Each row's labels, and the form in which they came."""
    table = _array(y.toarray() if issparse(y) else y)
    if table.ndim not in (1, 2) or len(table) != count:
        message = _("y must hold one label for each of the {count:,} texts; its shape is {shape}.")
        raise InputError(message.format(count=count, shape=table.shape))
    is_wide = table.ndim == 2 and table.shape[1] > 1
    if is_wide and all(cell in (0, 1) for cell in table.flat):
        return [[int(place) for place in np.flatnonzero(row)] for row in table], "indicator"
    is_list = [isinstance(row, list | tuple | set | np.ndarray) for row in table]
    rows = (
        (sorted(row) if isinstance(row, set) else row) if is_listed else [row]
        for row, is_listed in zip(table, is_list, strict=True)
    )
    labels = [[label for label in map(label_of, row) if label is not None] for row in rows]
    return labels, "lists" if is_wide or (table.ndim == 1 and any(is_list)) else "single"


def audit_mask(audited: Any, count: int) -> list[bool]:
    column = np.zeros(count, np.bool_) if audited is None else np.array(_array(audited).tolist())
    if column.shape != (count,) or (count and column.dtype != np.bool_):
        message = _("`audited` must hold True or False for each of the {count:,} texts.")
        raise InputError(message.format(count=count))
    return list(column.tolist())


def label_of(value: object) -> Label | None:
    if isinstance(value, str):
        return str(value) if value.strip() else None
    if _is_missing(value):
        return None
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, Integral) or (isinstance(value, Real) and float(value).is_integer()):
        return int(value)  # type: ignore[call-overload,no-any-return]
    message = _("Unknown label type: {value!r:.40}. A label is a string, an integer or None.")
    raise InputError(message.format(value=value))


def numbered_classes(
    listed: Iterable[Label | None], labels: Iterable[Label | None]
) -> dict[Label | None, Label]:
    """The listed class for each label, where the classes have names and the labels are numbers.

    `cross_val_predict` numbers the labels in sorted order before it calls `fit`.
    """
    names = sorted(name for name in listed if isinstance(name, str))
    numbers = set(labels) - {None}
    if not names or not numbers or any(isinstance(number, str) for number in numbers):
        return {}
    if numbers != set(range(len(names))):
        message = _(
            "The labels are numbers, as cross_val_predict makes them, and `keywords` has names. "
            "They match only if `keywords` lists every class in y, and no other."
        )
        raise InputError(message)
    return dict(enumerate(names))


def named_labels(
    labels: Iterable[Label | None],
) -> tuple[dict[Label | None, str | None], dict[str | None, Label]]:
    """The model's name for each label, and for each name the label that was given most."""
    uses = Counter(label for label in labels if label is not None)
    if len({isinstance(label, str) for label in uses}) > 1:
        raise InputError(_("The labels mix strings and numbers. Use one kind, keywords included."))
    spelled = class_names({str(label): count for label, count in uses.items()}, {})
    names: dict[Label | None, str | None] = {label: spelled[str(label)] for label in uses}
    return names, {names[label]: label for label, count in reversed(uses.most_common())}
