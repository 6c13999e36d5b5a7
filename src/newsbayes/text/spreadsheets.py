"""What our exports do to text for Excel's sake, and how the readers undo it."""

import re

FORMULA_START = r"^('*[=+\-@\t\r\n])"
"""Quotes are part of the pattern so that adding one can always be undone."""
_GUARDED = re.compile("'" + FORMULA_START.removeprefix("^"))
_CONTINUATION = re.compile(r"(.*) \(continued \d+\)")


def unguarded(cell: str) -> str:
    return cell[1:] if _GUARDED.match(cell) else cell


def continuation_name(column: str, number: int) -> str:
    """The name of a column that holds what does not fit into a cell of another."""
    return f"{column} (continued {number})"


def continued_column(name: str) -> str | None:
    match = _CONTINUATION.fullmatch(name)
    return match[1] if match else None
