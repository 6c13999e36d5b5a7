"""Read and label given files for `score --output` and `evaluate`, which store nothing of them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from newsbayes.errors import UserError
from newsbayes.features.terms import batches
from newsbayes.fingerprint import article_id
from newsbayes.formats.files import discover
from newsbayes.formats.records.notices import Notice, summarise
from newsbayes.formats.records.options import ReadOptions
from newsbayes.formats.records.rows import Row
from newsbayes.formats.writing import cells_frame, check_output_path, giving_way, write_table
from newsbayes.i18n import _
from newsbayes.models.model import Model
from newsbayes.models.thresholds import Decisions
from newsbayes.results.ingest import FileFault
from newsbayes.results.score import EvaluateResult, ScoreResult
from newsbayes.scoring.keywords import keywords_of
from newsbayes.settings import Settings
from newsbayes.settings.sources import options_for
from newsbayes.sources.reading import FileError, read_rows
from newsbayes.text.normalise import article_text
from newsbayes.text.tokens import segment
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.news_paths import check_not_ingested
from newsbayes.workspace.store.columns import PREDICTIONS
from newsbayes.workspace.store.tables import stored_name

if TYPE_CHECKING:
    from newsbayes.evaluation.judged import Judged

_ROWS = pl.Schema(
    {
        "article_id": pl.String(),
        "text": pl.String(),
        "title": pl.String(),
        "url": pl.String(),
        "label": pl.String(),
        "labels": pl.List(pl.String),
        "file": pl.String(),
        "position": pl.Int64(),
        "reason": pl.String(),
    }
)
_PIECE_CHARS = 600_000  # small, so that even one modest file keeps every worker busy


@dataclass(frozen=True)
class GivenRows:
    """The rows of the given files."""

    table: pl.DataFrame  # a row an input row; `reason` is null where it can be labelled
    cells: pl.DataFrame  # the input's own columns
    faults: tuple[FileFault, ...]
    notices: tuple[Notice, ...] = ()

    @property
    def usable(self) -> pl.DataFrame:
        return self.table.filter(pl.col("reason").is_null())


@dataclass(frozen=True)
class Piece:
    """Some of the texts, on their way to a worker."""

    number: int
    texts: pl.DataFrame

    @property
    def chars(self) -> int:
        return int(self.texts["text"].str.len_chars().cast(pl.Int64).sum())


@dataclass(frozen=True)
class Labelled:
    """A piece's tokens, and what the model made of them."""

    tokens: pl.DataFrame
    decisions: Decisions
    keywords: pl.Series


def read_given(paths: Sequence[Path], settings: Settings, flags: ReadOptions) -> GivenRows:
    """Every row of the files that can be read. It refuses if none of them is usable."""
    notices: list[Notice] = []
    records: list[tuple[object, ...]] = []
    cells, faults = [], []
    for file in discover(paths):
        options = options_for(file.path, settings.read, settings.sources, flags)
        name = stored_name(file.path)
        try:
            rows = list(read_rows(file, options, settings.limits, notices=notices))
        except FileError as error:
            faults.append(FileFault(file=name, message=stored_name(error)))
            continue
        records += (_record(row, name) for row in rows)
        cells += [row.cells for row in rows]
    table = pl.DataFrame(records, schema=_ROWS, orient="row")
    if not table["reason"].null_count():
        if faults:
            raise UserError(faults[0].message)
        message = (
            _("{file}: no row is usable ({reason}).\nGive a file with news in it.")
            if table.height
            else _("{file}: it has no rows.\nGive a file with news in it.")
        )
        raise UserError(message.format(file=paths[0], reason=table["reason"].first()))
    # Nothing is stored, so no folder's name becomes a class.
    told = summarise(notices, known_classes=table["label"].drop_nulls().unique())
    return GivenRows(table, cells_frame(cells), tuple(faults), told)


def _record(row: Row, file: str) -> tuple[object, ...]:
    text = article_text(row.title, row.body)
    reason = row.reason or (None if text else _("empty: no title and no body"))
    identity = None if reason else article_id(row.title, row.body)
    title = row.title or None
    labels = row.label, row.labels if len(row.labels) > 1 else None
    return identity, None if reason else text, title, row.url, *labels, file, row.position, reason


def pieces(usable: pl.DataFrame) -> list[Piece]:
    """The rows' texts in parts that a worker can take."""
    parts = batches(usable.select("text"), _PIECE_CHARS)
    return [Piece(number, texts) for number, texts in enumerate(parts, start=1)]


def label(item: Piece, model_folder: Path) -> Labelled:
    """The piece as the model in that folder segments and classifies it."""
    model = Model.load(model_folder)
    tokens = segment(item.texts["text"].to_list(), model.card.text)
    return Labelled(tokens, model.classify(tokens), keywords_of(model, tokens, item.texts["text"]))


def write_output(
    given: GivenRows, model: Model, parts: Sequence[Labelled], output: Path
) -> ScoreResult:
    """Writes a row for each given row, with its prediction or the reason that it has none."""
    predictions = pl.concat(
        model.table(part.decisions).with_columns(part.keywords) for part in parts
    )
    write_table(_output_table(given, predictions), output)
    return ScoreResult(
        state="Scored",
        scored=predictions.height,
        needs_review=int(predictions["needs_review"].sum()),
        classes=dict(Counter(predictions["predicted"]).most_common()),
        model_version=model.version,
        output=stored_name(output),
        unlabelled=given.table.height - predictions.height,
        files_failed=given.faults,
        notices=given.notices,
    )


def evaluation_result(
    given: GivenRows, judged: "Judged", report: str, findings: tuple[str, ...]
) -> EvaluateResult:
    """The result of `evaluate`, whose `report` is at that path."""
    is_copy = judged.table["is_copy"].to_numpy()
    right = (judged.true == judged.predicted)[~is_copy]
    return EvaluateResult(
        model_version=judged.card.version,
        **judged.scores.model_dump(),
        copies_of_training=int(is_copy.sum()),
        accuracy_without_copies=float(right.mean()) if len(right) else None,
        left_out=given.table.height - judged.table.height,
        files_failed=given.faults,
        notices=given.notices,
        report=report,
        findings=findings,
    )


def _output_table(given: GivenRows, predictions: pl.DataFrame) -> pl.DataFrame:
    """The input's columns and then ours, from `predictions` of the usable rows."""
    rows = given.table.with_row_index("row")
    found = predictions.with_columns(rows.filter(pl.col("reason").is_null())["row"])
    ours = (
        rows.join(found, on="row", how="left", maintain_order="left")
        .with_columns(
            pl.col("needs_review", "parent_needs_review").fill_null(True),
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


def check_output(
    workspace: Workspace, settings: Settings, output: Path, paths: Sequence[Path]
) -> None:
    """Refuses an output that cannot be written, or that would replace an input."""
    check_output_path(output)
    if output.resolve() in {file.path.resolve() for file in discover(paths)}:
        message = _("{file} is one of the files to read. Choose another --output.")
        raise UserError(message.format(file=output))
    check_not_ingested(workspace, settings, output)
