"""Cells to titles, bodies, labels and ids, so that every format gives the same strings."""

import ast
import json
import re
import warnings
from decimal import Decimal

from newsbayes.formats.records.decoding import decode
from newsbayes.formats.records.garbage import is_garbage
from newsbayes.i18n import _
from newsbayes.text.markup import plain_text

_WORD = re.compile(r"[^\W_]")
_NULLS = frozenset(
    {"nan", "NaN", "None", "null", "NULL", "N/A", "n/a", "#N/A", "NA", "<NA>", "\\N"}
)
_NEEDS_CLEANING = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufeff<&]")
_COLOUR = re.compile("\x1b\\[[0-9;]*m")
_INVISIBLE = re.compile("{0}{0}*".format("[\x00-\x08\x0e-\x1f\ud800-\udfff\ufeff]"))  # + is slower
_LIST = re.compile(r"""\[\s*(?:[bu]?['"].*['"],?\s*)?\]""", re.S)
_ESCAPES = re.compile(r"(?:\\u[0-9a-fA-F]{4})+")
_PRINTED = re.compile(r"""\s*[bu](['"]).*\1\s*""", re.S)
_BYTE_ESCAPES = re.compile(r"(?:(?:\\x|%)[89a-fA-F][0-9a-fA-F]){2,}")
_MAX_LITERAL_CHARS = 2_000_000
_WHOLE_NUMBER = re.compile(r"-?\d+\.0+")


def text_of(cell: object) -> str:
    """A title or a body. The items of a list, real or printed, become its lines."""
    if not isinstance(cell, str):
        if isinstance(cell, list):
            return "\n".join(filter(None, map(text_of, cell)))
        cell = _printed(cell)
    if cell.isascii():
        cell = _unescaped(cell)
    if _NEEDS_CLEANING.search(cell):
        if (items := list_in(cell.strip())) is not None:
            return text_of(items)
        # Entities can spell control characters too, so these go both before and after.
        cell = _without_controls(cell)
        if (plain := plain_text(cell)) != cell:
            cell = plain_text(_without_controls(plain))
    cell = cell.strip()
    if " \n" in cell:
        cell = "\n".join([line.rstrip(" ") for line in cell.split("\n")])
    if len(cell) < 5 and cell in _NULLS:
        return ""
    if cell and cell[0] == "[" and (items := list_in(cell)) is not None:
        return text_of(items)
    return cell


def rejection(text: str, article_chars: int) -> str | None:
    """Why a title and a body, joined, make no article, or None if they make one."""
    if not text:
        return _("empty: no title and no body")
    if len(text) > article_chars:
        reason = _("too long: over {limit:,} characters (article_chars under [limits])")
        return reason.format(limit=article_chars)
    spelt_out = _BYTE_ESCAPES.findall(text) if "\\" in text or "%" in text else ()
    if spelt_out and 2 * sum(map(len, spelt_out)) > len(text):
        return _("garbage: bytes spelt out, as in b'\\xe4…' or %E4; decode them before saving")
    if is_garbage(text):
        return _("garbage: not readable Chinese; if the encoding is wrong, set it with --encoding")
    return None if _WORD.search(text) else _("nothing but punctuation")


def name_of(cell: object) -> str | None:
    """An id or a URL as it was written."""
    if type(cell) is int:
        return str(cell)
    if isinstance(cell, str) and cell[:1] == "[" and (items := list_in(cell)) is not None:
        cell = items
    if isinstance(cell, list):
        return ",".join(filter(None, map(name_of, cell))) or None
    text = cell if type(cell) is str else _printed(cell)
    if not text.isprintable():
        text = _without_controls(text)
    text = text.strip()
    return text if text and text not in _NULLS else None


def label_of(cell: object) -> str | None:
    """A label. A column of numbers with a gap in it is saved as 1.0, 2.0, which mean 1, 2."""
    label = name_of(_unescaped(cell) if isinstance(cell, str) else cell)
    if label and "." in label and _WHOLE_NUMBER.fullmatch(label):
        return label.partition(".")[0]
    return label


def python_literal(text: str) -> object:
    """The value that Python's str() printed as the text, or None."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.literal_eval(text) if len(text) < _MAX_LITERAL_CHARS else None
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return None


def _unescaped(text: str) -> str:
    """Chinese that was saved as Python's or JSON's escapes, unless the text only quotes some."""
    if not text.isascii() or text.startswith("["):
        return text
    if _PRINTED.fullmatch(text) and isinstance(value := python_literal(text.strip()), bytes | str):
        return decode(value) if isinstance(value, bytes) else value
    return _ESCAPES.sub(lambda run: json.loads(f'"{run[0]}"'), text)


def _without_controls(text: str) -> str:
    for line_end in ("\r\n", "\r", "\x0b", "\x0c"):
        text = text.replace(line_end, "\n") if line_end[0] in text else text
    return _INVISIBLE.sub("", _COLOUR.sub("", text) if "\x1b" in text else text)


def _printed(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(Decimal(repr(cell))))
    if isinstance(cell, bytes):
        return cell.decode("utf-8", "replace")
    if isinstance(cell, dict):
        # {"$oid": ...} from MongoDB, {"rendered": ...} from WordPress, {"id": 3, "name": "体育"}.
        if len(cell) == 1:
            return _printed(*cell.values())
        return _printed(cell.get("name") or cell.get("rendered")) or text_of([*cell.values()])
    return str(cell)


def list_in(text: str) -> list[object] | None:
    """The list of strings that the text prints, as crawlers save the result of an XPath."""
    if not text.startswith("[") or not _LIST.fullmatch(text):
        return None
    try:
        items = json.loads(text)
    except (ValueError, RecursionError):
        items = python_literal(text)
    if not isinstance(items, list):
        return None
    return [decode(item) if isinstance(item, bytes) else item for item in items]
