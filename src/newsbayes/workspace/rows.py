"""The crawled rows: which article each points to, and the columns that it came with."""

import json

import polars as pl

from newsbayes.formats.records.rows import Row, cells_json
from newsbayes.workspace import tables
from newsbayes.workspace.folder import Manifest, Workspace

_Pieces = list[str | list[int]]
"""A cell as its own strings, and the [start, end] of those that the article's text has."""

_LONG_CHARS = 60
_LINE_CHARS = 8
_MOST_MISSES = 50


def rows(workspace: Workspace, manifest: Manifest) -> pl.LazyFrame:
    """Every row as it was last delivered, ordered by the reading that last changed it.

    Beside the stored columns it has that reading's `source`, `file_id` and `ingested_at`.
    """
    readings = tables.ledger(workspace, manifest).filter(tables.IS_LATEST_READING)
    readings = readings.select("sequence", "source", "file_id", "ingested_at")
    return (
        tables.stored(workspace, manifest, "rows")
        .join(readings, on="sequence", maintain_order="left")
        .filter(pl.col("row_id").is_last_distinct())
    )


def own_columns(
    workspace: Workspace, manifest: Manifest, found: pl.DataFrame
) -> list[dict[str, object]]:
    """The columns that these rows came with, with the text put back from their articles."""
    articles = (
        tables.articles(workspace, manifest)
        .select("article_id", "title", "body")
        .filter(pl.col("article_id").is_in(found["article_id"].implode()))
        .collect(engine="streaming")
    )
    packed = found.select("article_id", "cells", "title_cell", "body_cell").join(
        articles, on="article_id", how="left", maintain_order="left"
    )
    unpacked = []
    for _, text, title_cell, body_cell, title, body in packed.iter_rows():
        cells = json.loads(text)
        # A title alone and the same text as a body alone are one article.
        if title_cell is not None:
            cells[title_cell] = _joined(cells[title_cell], title or body)
        if body_cell is not None:
            cells[body_cell] = _joined(cells[body_cell], body or title)
        unpacked.append(cells)
    return unpacked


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
