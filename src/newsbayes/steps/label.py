"""Read given files for `score --output` and `evaluate`, which store nothing of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from newsbayes.errors import UserError
from newsbayes.export.files import cells_frame, check_output_path
from newsbayes.features.terms import batches
from newsbayes.fingerprint import article_id
from newsbayes.ingest.files import discover
from newsbayes.ingest.options import ReadOptions
from newsbayes.ingest.reading import FileError, read_rows
from newsbayes.ingest.rows import Row
from newsbayes.models.model import Model
from newsbayes.models.thresholds import Decisions
from newsbayes.results.ingest import FileFault
from newsbayes.settings import Settings
from newsbayes.settings.sources import options_for
from newsbayes.store.predictions import PREDICTIONS
from newsbayes.store.tables import stored_name
from newsbayes.text.normalise import article_text
from newsbayes.text.tokens import segment

_ROWS = pl.Schema(
    {
        "article_id": pl.String,
        "text": pl.String,
        "title": pl.String,
        "url": pl.String,
        "label": pl.String,
        "file": pl.String,
        "position": pl.Int64,
        "reason": pl.String,
    }
)
_PIECE_CHARS = 600_000  # small, so that even one modest file keeps every worker busy


@dataclass(frozen=True)
class GivenRows:
    table: pl.DataFrame  # a row an input row; `reason` is null where it can be labelled
    cells: pl.DataFrame  # the input's own columns
    faults: tuple[FileFault, ...]


@dataclass(frozen=True)
class Piece:
    """Some of the texts, on their way to a worker."""

    number: int
    texts: pl.DataFrame


@dataclass(frozen=True)
class Labelled:
    tokens: pl.DataFrame
    decisions: Decisions


def read_given(paths: Sequence[Path], settings: Settings, flags: ReadOptions) -> GivenRows:
    records: list[tuple[object, ...]] = []
    cells, faults = [], []
    for file in discover(paths):
        options = options_for(file.path, settings.read, settings.sources, flags)
        name = stored_name(file.path)
        try:
            rows = list(read_rows(file, options, settings.limits))
        except FileError as error:
            faults.append(FileFault(file=name, message=stored_name(error)))
            continue
        records += (_record(row, name) for row in rows)
        cells += [row.cells for row in rows]
    table = pl.DataFrame(records, schema=_ROWS, orient="row")
    if not table["reason"].null_count():
        if faults:
            raise UserError(faults[0].message)
        cause = f"no row is usable ({table['reason'][0]})" if table.height else "it has no rows"
        raise UserError(f"{paths[0]}: {cause}.\nGive a file with news in it.")
    return GivenRows(table, cells_frame(cells), tuple(faults))


def _record(row: Row, file: str) -> tuple[object, ...]:
    text = article_text(row.title, row.body)
    reason = row.reason or (None if text else "empty: no title and no body")
    identity = None if reason else article_id(row.title, row.body)
    title = row.title or None
    return identity, None if reason else text, title, row.url, row.label, file, row.position, reason


def pieces(usable: pl.DataFrame) -> list[Piece]:
    parts = batches(usable.select("text"), _PIECE_CHARS)
    return [Piece(number, texts) for number, texts in enumerate(parts, start=1)]


def label(item: Piece, model_folder: Path) -> Labelled:
    model = Model.load(model_folder)
    tokens = segment(item.texts["text"].to_list(), model.card.text)
    return Labelled(tokens, model.classify(tokens))


def output_table(given: GivenRows, predictions: pl.DataFrame) -> pl.DataFrame:
    """The input's columns and then ours, from `predictions` of the usable rows."""
    rows = given.table.with_row_index("row")
    found = predictions.with_columns(rows.filter(pl.col("reason").is_null())["row"])
    ours = (
        rows.join(found, on="row", how="left", maintain_order="left")
        .with_columns(
            pl.col("needs_review").fill_null(True),
            pl.col("model_version").fill_null(predictions["model_version"][0]),
        )
        .select(*PREDICTIONS.names(), "reason")
    )
    cells = given.cells
    taken = {name.strip().lower() for name in cells.columns}
    # The input's own title and URL serve.
    ours = ours.drop(taken & {"title", "url"})
    cells = giving_way(cells, ours.columns)
    if given.table["file"].n_unique() > 1 and "source_file" not in taken:
        ours = ours.with_columns(source_file=given.table["file"])
    return cells.hstack(ours) if cells.width else ours


def giving_way(cells: pl.DataFrame, ours: Sequence[str]) -> pl.DataFrame:
    """The input's own columns, with input_ before any name that is also one of ours."""
    for name in [name for name in cells.columns if name.strip().lower() in ours]:
        free = f"input_{name}"
        while free in cells.columns:
            free = f"input_{free}"
        cells = cells.rename({name: free})
    return cells


def check_output(output: Path, paths: Sequence[Path]) -> None:
    check_output_path(output)
    if output.resolve() in {file.path.resolve() for file in discover(paths)}:
        raise UserError(f"{output} is one of the files to read. Choose another --output.")
