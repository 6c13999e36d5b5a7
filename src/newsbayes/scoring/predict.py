"""Read and label given files for `score --output` and `evaluate`, which store nothing of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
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
from newsbayes.formats.spooling import Cells
from newsbayes.i18n import _
from newsbayes.models.model import Model
from newsbayes.models.thresholds import Decisions
from newsbayes.results.ingest import FileFault
from newsbayes.results.score import EvaluateResult
from newsbayes.scoring.keywords import keywords_of
from newsbayes.settings import Settings
from newsbayes.settings.sources import options_for
from newsbayes.sources.reading import FileError, read_rows
from newsbayes.text.normalise import article_text
from newsbayes.text.tokens import segment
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
_LOT_CHARS, _LOT_ROWS = 20_000_000, 100_000  # that are in memory at once


@dataclass(frozen=True)
class GivenRows:
    """The rows of the given files."""

    table: pl.DataFrame  # a row an input row; `reason` is null where it can be labelled
    faults: tuple[FileFault, ...]
    notices: tuple[Notice, ...] = ()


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
    predictions: pl.DataFrame
    encoder_fault: str | None


@dataclass
class Reading:
    """The given files, read in lots. A file that fails midway has rows in the earlier ones."""

    notices: list[Notice] = field(default_factory=list)
    faults: list[FileFault] = field(default_factory=list)

    def lots(
        self, paths: Sequence[Path], settings: Settings, flags: ReadOptions
    ) -> Iterator[tuple[pl.DataFrame, Cells]]:
        records, cells, chars = list[tuple[object, ...]](), list[Mapping[str, object]](), 0
        for file in discover(paths):
            options = options_for(file.path, settings.read, settings.sources, flags)
            name = stored_name(file.path)
            try:
                for row in read_rows(file, options, settings.limits, notices=self.notices):
                    if chars >= _LOT_CHARS or len(records) >= _LOT_ROWS:
                        yield pl.DataFrame(records, schema=_ROWS, orient="row"), cells
                        records, cells, chars = [], [], 0
                    records.append(_record(row, name))
                    cells.append(row.cells)
                    chars += len(row.title) + len(row.body)
            except FileError as error:
                self.faults.append(FileFault(file=name, message=stored_name(error)))
        yield pl.DataFrame(records, schema=_ROWS, orient="row"), cells

    def is_sound(self, table: pl.DataFrame) -> pl.Series:
        """Whether each row's file was read to its end."""
        return ~table["file"].is_in([fault.file for fault in self.faults])

    def given(self, table: pl.DataFrame, paths: Sequence[Path]) -> GivenRows:
        """Those of these rows that count. It refuses if none of them is usable."""
        table = table.filter(self.is_sound(table))
        if not table["reason"].null_count():
            if self.faults:
                raise UserError(self.faults[0].message)
            message = (
                _("{file}: no row is usable ({reason}).\nGive a file with news in it.")
                if table.height
                else _("{file}: it has no rows.\nGive a file with news in it.")
            )
            raise UserError(message.format(file=paths[0], reason=table["reason"].first()))
        # Nothing is stored, so no folder's name becomes a class.
        told = summarise(self.notices, known_classes=table["label"].drop_nulls().unique())
        return GivenRows(table, tuple(self.faults), told)


def read_given(paths: Sequence[Path], settings: Settings, flags: ReadOptions) -> GivenRows:
    """Every row of the files that can be read."""
    reading = Reading()
    table = pl.concat(table for table, _cells in reading.lots(paths, settings, flags))
    return reading.given(table, paths)


def _record(row: Row, file: str) -> tuple[object, ...]:
    text = article_text(row.title, row.body)
    reason = row.reason or (None if text else _("empty: no title and no body"))
    identity = None if reason else article_id(row.title, row.body)
    title = row.title or None
    labels = row.label, row.labels if len(row.labels) > 1 else None
    return identity, None if reason else text, title, row.url, *labels, file, row.position, reason


def pieces(usable: pl.DataFrame, first: int = 1) -> list[Piece]:
    """The rows' texts in parts that a worker can take."""
    parts = batches(usable.select("text"), _PIECE_CHARS)
    return [Piece(number, texts) for number, texts in enumerate(parts, start=first)]


def label(item: Piece, model_folder: Path) -> Labelled:
    """The piece as the model in that folder segments and classifies it."""
    model = Model.load(model_folder)
    tokens = segment(item.texts["text"].to_list(), model.card.text)
    decisions, keywords = model.classify(tokens), keywords_of(model, tokens, item.texts["text"])
    predictions = model.table(decisions).with_columns(keywords)
    return Labelled(tokens, decisions, predictions, model.encoder_fault)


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
