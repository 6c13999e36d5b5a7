"""A row as it is stored: its key, and its own columns without the text that its article has."""

import json
from typing import Any

import polars as pl

from newsbayes.fingerprint import row_key
from newsbayes.formats.records.rows import Row
from newsbayes.text.json_text import cells_json

_Pieces = list[str | list[int]]
"""A cell as its own strings, and the [start, end] of those that the article's text has."""

_LONG_CHARS = 60
_LINE_CHARS = 8
_MOST_MISSES = 50


def content_key(source_id: object, url: object, published_at: object, article: str) -> str:
    """What a row is known by. The text is part of it, since ids may start again at 1."""
    return row_key(source_id or url or published_at, article)


def _forms(pairs: pl.Series) -> pl.Series:
    forms = [int(row_key(*row)[:16], 16) for row in pairs.struct.unnest().iter_rows()]
    return pl.Series(forms, dtype=pl.UInt64)


ROW_FORM = (
    pl.struct("key", "cells").map_batches(_forms, pl.UInt64, is_elementwise=True).alias("form")
)
"""A number for a row's `key` and `cells`, by which one that was pruned is known again."""


def unpacked_cells(
    packed: str, title_cell: str | None, body_cell: str | None, title: str, body: str
) -> dict[str, object]:
    cells: dict[str, Any] = json.loads(packed)
    # A title alone and the same text as a body alone are one article.
    if title_cell is not None:
        cells[title_cell] = _joined(cells[title_cell], title or body)
    if body_cell is not None:
        cells[body_cell] = _joined(cells[body_cell], body or title)
    return cells


def packed_cells(row: Row) -> tuple[str, str | None, str | None]:
    """The row's own columns as JSON without the article's text, and the two that held that text.

    Such a column is null if it equals the text. If the text was cleaned, it is a list of pieces.
    """
    cells = dict(row.cells)
    title_cell = body_cell = None
    for name, cell in row.cells.items():
        if cell and isinstance(cell, str):
            if body_cell is None and cell == row.body:
                body_cell, cells[name] = name, None
            elif title_cell is None and cell == row.title:
                title_cell, cells[name] = name, None
    if body_cell is None and len(row.body) >= _LONG_CHARS:
        texts = {name: cell for name, cell in cells.items() if isinstance(cell, str)}
        if texts:
            body_cell = max(texts, key=lambda name: len(texts[name]))
            cells[body_cell] = _pieces(texts[body_cell], row.body)
    # JSON's escapes can spell half of a character, which no UTF-8 file can hold.
    return cells_json(cells).encode(errors="backslashreplace").decode(), title_cell, body_cell


def _pieces(cell: str, text: str) -> _Pieces:
    """The cell, with each line of the text that it holds replaced by that line's place."""
    if (found := cell.find(text)) >= 0:
        return [cell[:found], [0, len(text)], cell[found + len(text) :]]
    pieces: _Pieces = []
    at = start = misses = 0
    for whole_line in text.split("\n"):
        line = whole_line.lstrip()
        end = start + len(whole_line)
        start = end + 1
        # Each line that is not found costs a search to the cell's end.
        if len(line) >= _LINE_CHARS and misses < _MOST_MISSES:
            if (found := cell.find(line, at)) < 0:
                misses += 1
            else:
                pieces += [cell[at:found], [end - len(line), end]]
                at = found + len(line)
    return [*pieces, cell[at:]]


def _joined(pieces: _Pieces | None, text: str) -> str:
    if pieces is None:
        return text
    return "".join(p if isinstance(p, str) else text[p[0] : p[1]] for p in pieces)
