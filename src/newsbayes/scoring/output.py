"""`score --output`: a row for each given row, with its prediction or the reason that it has none.

The rows pass through in lots, so that a file of any size fits.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import compress
from pathlib import Path

import polars as pl

from newsbayes.errors import UserError
from newsbayes.formats.files import discover
from newsbayes.formats.records.options import ReadOptions
from newsbayes.formats.spooling import OwnColumns, Spool, spool
from newsbayes.formats.writing import check_output_path, write_table
from newsbayes.i18n import _
from newsbayes.models.model import Model
from newsbayes.results.score import ScoreResult
from newsbayes.scoring.predict import Labelled, Piece, Reading, pieces
from newsbayes.settings import Settings
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.news_paths import check_not_ingested
from newsbayes.workspace.store.columns import PREDICTIONS
from newsbayes.workspace.store.tables import stored_name


def check_output(
    workspace: Workspace, settings: Settings, output: Path, paths: Sequence[Path]
) -> None:
    """Refuses an output that cannot be written, or that would replace an input."""
    check_output_path(output)
    if output.resolve() in {file.path.resolve() for file in discover(paths)}:
        message = _("{file} is one of the files to read. Choose another --output.")
        raise UserError(message.format(file=output))
    check_not_ingested(workspace, settings, output)


def write_output(
    model: Model,
    label_all: Callable[[Sequence[Piece]], Sequence[Labelled]],
    paths: Sequence[Path],
    settings: Settings,
    flags: ReadOptions,
    output: Path,
) -> ScoreResult:
    reading, kinds, times = Reading(), [], [time.perf_counter()]
    classes, rows, needs_review, numbered = Counter[str](), 0, 0, 0
    fault: str | None = None
    with spool(output.parent) as read, spool(output.parent) as ours, spool(output.parent) as kept:
        for table, cells in reading.lots(paths, settings, flags):
            read.append((table, cells))
            kinds.append(table.select("file", "label", "reason").unique(maintain_order=True))
        given, own = reading.given(pl.concat(kinds), paths), OwnColumns(kept)
        times.append(time.perf_counter())
        for table, cells in read:
            own.append(list(compress(cells, is_sound := reading.is_sound(table))))
            table = table.filter(is_sound)
            parts = pieces(table.filter(pl.col("reason").is_null()), numbered + 1)
            labelled = label_all(parts) if parts else []
            fault = next(filter(None, (part.encoder_fault for part in labelled)), fault)
            ours.append(lines := _lines(table, model, labelled))
            scored = lines.drop_nulls("predicted")
            classes.update(scored["predicted"])
            needs_review += int(scored["needs_review"].sum())
            rows, numbered = rows + lines.height, numbered + len(parts)
        times.append(time.perf_counter())
        own.warn()
        write_table(_beside(own, ours, given.table["file"].n_unique()), output)
    steps = zip(("read", "score", "write"), times, [*times[1:], time.perf_counter()], strict=True)
    return ScoreResult(
        state="Scored",
        scored=classes.total(),
        needs_review=needs_review,
        classes=dict(classes.most_common()),
        model_version=model.version,
        encoder_fault=fault,
        output=stored_name(output),
        unlabelled=rows - classes.total(),
        files_failed=given.faults,
        notices=given.notices,
        seconds={step: round(end - start, 3) for step, start, end in steps},
    )


def _lines(table: pl.DataFrame, model: Model, parts: Sequence[Labelled]) -> pl.DataFrame:
    """Our columns for these rows, from the parts that hold the usable ones."""
    rows = table.with_row_index("row")
    made = [part.predictions for part in parts]
    found = pl.concat(
        [PREDICTIONS.to_frame().drop(rows.columns, strict=False), *made], how="diagonal"
    )
    found = found.with_columns(rows.filter(pl.col("reason").is_null())["row"])
    return (
        rows.join(found, on="row", how="left", maintain_order="left")
        .with_columns(
            pl.col("needs_review", "parent_needs_review").fill_null(True),
            pl.col("model_version").fill_null(model.version),
        )
        .select(*PREDICTIONS.names(), "reason", source_file="file")
    )


def _beside(own: OwnColumns, ours: Spool[pl.DataFrame], files: int) -> Iterator[pl.DataFrame]:
    """The input's columns and then ours. The input's own title and URL serve."""
    taken = {name.strip().lower() for name in own.uses if name not in own.folded}
    unwanted = taken & {"title", "url", "source_file"} | ({"source_file"} if files == 1 else set())
    names = [name for name in next(iter(ours)).columns if name not in unwanted]
    for cells, lines in zip(own.tables(names), ours, strict=True):
        yield cells.hstack(lines.select(names)) if cells.width else lines.select(names)
