"""Writing tables that open in Excel and that our own reader reads back."""

import io
import json
import logging
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from newsbayes import atomic
from newsbayes.errors import UserError, error_number
from newsbayes.i18n import _
from newsbayes.text.json_text import cells_json
from newsbayes.text.spreadsheets import CHOICES_SHEET, FORMULA_START, continuation_name

logger = logging.getLogger(__name__)

_SUFFIXES = (".parquet", ".csv", ".jsonl", ".xlsx")
_EXCEL_ROWS = 1_048_576
_EXCEL_COLUMNS = 16_384
_EXCEL_CELL_UNITS = 32_767
_EXCEL_EXACT_INTEGER = 10**15
_ANY_VALUE = pl.Struct({"$text": pl.String, "$json": pl.String})
"""A column that no one type holds: JSON Lines gets its values back, other formats their text."""


@dataclass(frozen=True)
class Guide:
    """A sheet of instructions beside a workbook's table."""

    sheet: str
    lines: Sequence[str]


def check_output_path(path: Path) -> None:
    """Refuses a path that write_table could not write, before the work is done."""
    if path.suffix.lower() not in _SUFFIXES:
        message = _("{path} has an unknown format. End the name with one of {suffixes}.")
    elif not os.path.isdir(path.parent):  # noqa: PTH112 (false, not an error, without rights)
        message = _("The folder {folder} does not exist. Create it, or choose another.")
    elif not os.access(path.parent, os.W_OK | os.X_OK):
        message = _("The folder {folder} is not writable. Choose another.")
    elif path.is_dir():
        message = _("{path} is a folder. Give the name of a file.")
    else:
        return
    raise UserError(message.format(path=path, folder=path.parent, suffixes=", ".join(_SUFFIXES)))


def write_table(
    table: pl.DataFrame | Iterable[pl.DataFrame],
    path: Path,
    *,
    choices: Mapping[str, Sequence[str]] | None = None,
    guide: Guide | None = None,
) -> None:
    """Writes the whole file or nothing. In a workbook, `choices` gives columns a drop-down.

    The table may come in lots with the same columns. Only a workbook holds them all at once.
    """
    check_output_path(path)
    lots = iter([table] if isinstance(table, pl.DataFrame) else table)
    try:
        with atomic.publishing(path) as draft, draft.open("wb") as stream:
            match path.suffix.lower():
                case ".parquet":
                    _write_parquet(map(_without_json, lots), stream)
                case ".jsonl":
                    for lot in lots:
                        _write_json_lines(_as_text(lot, (pl.Binary,)), stream)
                case ".csv":
                    for place, lot in enumerate(lots):
                        _write_csv(flat(lot), stream, is_first=not place)
                case _:
                    stream.write(_workbook(pl.concat(map(flat, lots)), choices or {}, guide))
    except (OSError, pl.exceptions.ComputeError) as error:
        number = error_number(error)
        if number is None and not isinstance(error, OSError):
            raise
        raise UserError(
            _(
                "{path} cannot be written ({cause}). Close it if it is open, and check the "
                "folder's rights and the space on its disk."
            ).format(path=path, cause=os.strerror(number) if number else error)
        ) from None


def typed_column(values: list[object]) -> pl.Series:
    """One of the rows' own columns. Objects and mixed types keep their JSON for `write_table`."""
    kinds = {type(value) for value in values} - {type(None)}
    if kinds == {int, float}:
        if all(abs(value) < 2**53 for value in values if isinstance(value, int)):
            return pl.Series(values, dtype=pl.Float64, strict=False)
    elif kinds == {date, datetime}:  # a workbook gives midnight as a date
        return pl.Series(values, dtype=pl.Datetime("us"), strict=False)
    elif kinds == {int}:
        if all(abs(value) < 2**63 for value in values if isinstance(value, int)):
            return pl.Series(values, dtype=pl.Int64)
    elif kinds == {Decimal}:
        with suppress(RuntimeError, TypeError, ValueError):  # past 38 digits
            return pl.Series(values)
    elif kinds == {list}:
        if all(type(item) is str for value in values if isinstance(value, list) for item in value):
            return pl.Series(values, dtype=pl.List(pl.String))
    elif len(kinds) == 1 and kinds != {dict}:
        return pl.Series(values)
    texts = [_text(value) for value in values]
    encoded = [None if value is None else cells_json(value) for value in values]
    return pl.DataFrame([texts, encoded], _ANY_VALUE.to_schema(), orient="col").to_struct()


def _without_json(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(
        column.struct.field("$text").alias(column.name)
        for column in frame
        if column.dtype == _ANY_VALUE
    )


def _write_parquet(lots: Iterator[pl.DataFrame], stream: BinaryIO) -> None:
    first, *more = islice(lots, 2)
    if not more:  # which spares a day's feed the import
        first.write_parquet(stream)
        return
    import pyarrow.parquet as pq

    with pq.ParquetWriter(stream, first.clear().to_arrow().schema, compression="zstd") as writer:
        for lot in chain([first], more, lots):
            writer.write_table(lot.to_arrow())


def _write_json_lines(frame: pl.DataFrame, stream: BinaryIO) -> None:
    if _ANY_VALUE not in frame.dtypes:
        frame.write_ndjson(stream)
        return
    members = [
        cells_json(column.name) + ":" + column.struct.field("$json").fill_null("null")
        if column.dtype == _ANY_VALUE
        else column.to_frame().to_struct().struct.json_encode().str.slice(1).str.head(-1)
        for column in frame
    ]
    lines = pl.DataFrame({str(number): member for number, member in enumerate(members)})
    lines = lines.select("{" + pl.concat_str(pl.all(), separator=",") + "}")
    lines.write_csv(stream, include_header=False, quote_style="never")


def _text(value: object) -> str | None:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, bytes):
        return value.decode("utf-8", "replace")
    return None if value is None else str(value)


def _as_text(frame: pl.DataFrame, kinds: tuple[type[pl.DataType], ...]) -> pl.DataFrame:
    return pl.DataFrame(
        {
            column.name: pl.Series([_text(value) for value in column.to_list()], dtype=pl.String)
            if isinstance(column.dtype, kinds)
            else column
            for column in frame
        }
    )


def flat(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with text in place of what a spreadsheet's cell cannot hold."""
    kinds = (pl.List, pl.Array, pl.Struct, pl.Binary, pl.Duration, pl.Categorical, pl.Enum)
    return _as_text(_without_json(frame), kinds)


def _write_csv(frame: pl.DataFrame, stream: BinaryIO, *, is_first: bool) -> None:
    def guarded(texts: pl.Series) -> pl.Series:
        return texts.str.replace(FORMULA_START, "'${1}")

    names = guarded(pl.Series(frame.columns, dtype=pl.String))
    columns = [guarded(column) if column.dtype == pl.String else column for column in frame]
    # Excel takes a CSV without a byte-order mark for the system's code page.
    table = pl.DataFrame(dict(zip(names, columns, strict=True)))
    table.write_csv(stream, include_bom=is_first, include_header=is_first)


def _workbook(
    frame: pl.DataFrame, choices: Mapping[str, Sequence[str]], guide: Guide | None
) -> bytes:
    import xlsxwriter

    frame = _with_continuations(frame)
    if frame.height >= _EXCEL_ROWS or frame.width > _EXCEL_COLUMNS:
        raise UserError(
            _(
                "{rows:,} rows of {columns:,} columns do not fit into a sheet, which has "
                "1,048,576 by 16,384. Write .csv or .parquet instead."
            ).format(rows=frame.height, columns=frame.width)
        )
    # In memory, it leaves no text in temporary files, and only the last write can fail.
    settings = {"default_date_format": "yyyy-mm-dd hh:mm:ss", "use_zip64": True, "in_memory": True}
    with xlsxwriter.Workbook(content := io.BytesIO(), settings) as workbook:
        sheet = workbook.add_worksheet("articles")
        bold = workbook.add_format({"bold": True})
        as_typed = workbook.add_format({"num_format": "@"})  # keeps the class 01 from becoming 1
        for index, column in enumerate(frame):
            style = as_typed if column.name in choices else None
            sheet.set_column(index, index, _width(column, choices.get(column.name, ())), style)
            _write_cell(sheet, 0, index, column.name, bold)
            for row, value in enumerate(column.to_list(), 1):
                _write_cell(sheet, row, index, value, style)
        sheet.freeze_panes(1, 0)
        if frame.width:
            sheet.autofilter(0, 0, frame.height, frame.width - 1)
        if guide:
            notes = workbook.add_worksheet(guide.sheet)
            notes.set_column(0, 0, 100)
            for row, line in enumerate(guide.lines):
                notes.write_string(row, 0, f"{row + 1}. {line}")
        _add_drop_downs(workbook, sheet, frame, choices)
    return content.getvalue()


def _write_cell(sheet: Any, row: int, column: int, value: object, style: Any) -> None:
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return
    if (
        isinstance(value, str)
        or (isinstance(value, int) and abs(value) >= _EXCEL_EXACT_INTEGER)
        or (isinstance(value, Decimal) and Decimal(f"{float(value):.15g}") != value)
        or (isinstance(value, datetime) and value.tzinfo is not None)
    ):
        text = str(value)
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would paste this into the file as rich-text XML.
            sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
        else:
            sheet.write_string(row, column, text, style)
    else:
        sheet.write(row, column, value, style)


def _add_drop_downs(
    workbook: Any, sheet: Any, frame: pl.DataFrame, choices: Mapping[str, Sequence[str]]
) -> None:
    from xlsxwriter.utility import xl_range_abs

    offered = {name: values for name, values in choices.items() if values}
    if not offered:
        return
    # A list written into the rule itself may have only 255 characters, and no commas.
    lists = workbook.add_worksheet(CHOICES_SHEET)
    lists.hide()
    for index, (name, values) in enumerate(offered.items()):
        for row, value in enumerate(values):
            _write_cell(lists, row, index, value, None)
        column = frame.get_column_index(name)
        rule = {
            "validate": "list",
            "source": f"={CHOICES_SHEET}!{xl_range_abs(0, index, len(values) - 1, index)}",
            "error_type": "warning",
            "error_message": _("This is not in the list. Keep it all the same?"),
        }
        sheet.data_validation(1, column, max(frame.height, 1), column, rule)


def _with_continuations(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with further columns, at its end, for text that is too long for a cell."""
    columns = {column.name: column for column in frame}
    for column in frame:
        if column.dtype != pl.String or not (column.str.len_bytes() > _EXCEL_CELL_UNITS).any():
            continue
        pieces = pl.Series([_pieces(text) for text in column], dtype=pl.List(pl.String))
        counts = pieces.list.len().to_list()
        for index in range(max(counts)):
            name = continuation_name(column.name, index + 1) if index else column.name
            columns[name] = pieces.list.get(index, null_on_oob=True)
        if long_texts := sum(count > 1 for count in counts):
            message = _(
                "The column {column!r} is too long for an Excel cell in {rows:,} of its rows, and "
                "goes on in {next!r}."
            )
            following = continuation_name(column.name, 2)
            logger.warning(message.format(column=column.name, rows=long_texts, next=following))
    return pl.DataFrame(columns)


def _pieces(text: str | None) -> list[str]:
    if not text:
        return []
    # Excel counts in UTF-16, where an emoji is two units.
    size = _EXCEL_CELL_UNITS // (2 if max(text) > "\uffff" else 1)
    return [text[start : start + size] for start in range(0, len(text), size)]


def _width(column: pl.Series, choices: Sequence[str]) -> int:
    texts = [str(value)[:60] for value in (*column.head(200).drop_nulls(), *choices, column.name)]
    # A Chinese character is two bytes in GB18030, as it is two columns on the screen.
    return min(60, 4 + max(len(text.encode("gb18030", "replace")) for text in texts))
