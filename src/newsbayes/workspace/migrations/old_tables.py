"""The tables of formats 1 and 2, which had no checksums."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from newsbayes.errors import UserError
from newsbayes.i18n import _


def _schema(strings: str, integers: str = "", **others: pl.DataType) -> pl.Schema:
    columns = dict.fromkeys(strings.split(), pl.String()) | dict.fromkeys(
        integers.split(), pl.Int64()
    )
    return pl.Schema(columns | others)


_INSTANT, _TIME = pl.Datetime("us", "UTC"), pl.Datetime("us")
ROWS = _schema(
    "row_id article_id member source_id url label cells title_cell body_cell",
    "sequence position",
    published_at=_TIME,
)
LEDGER = _schema(
    "file file_id content flags folder_label source bookmark",
    "sequence size_bytes modified_ns rows_read added updated duplicates rejected labelled origin "
    "reader_version checksum",
    ingested_at=_INSTANT,
)
_SCHEMAS = {
    "articles": _schema("article_id source_id url", published_at=_TIME, ingested_at=_INSTANT),
    "labels": _schema(
        "article_id label file member kind file_id row_id",
        "position sequence",
        recorded_at=_INSTANT,
    ),
    "ledger": LEDGER,
}


def part(root: Path, table: str, name: str) -> Path:
    return root / table / f"{name}.parquet"


def parts(root: Path, manifest: Mapping[str, Any], table: str) -> list[Path]:
    listed = manifest.get(table, ())
    return [part(root, table, n["name"] if table == "articles" else n) for n in listed]


def read_part(path: Path) -> pl.DataFrame:
    try:
        return pl.read_parquet(path.read_bytes())
    except (FileNotFoundError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
        message = _(
            "{file} is missing or damaged, so the workspace cannot be converted. Restore it from "
            "a backup."
        )
        raise UserError(message.format(file=path)) from None


def read_table(
    root: Path, manifest: Mapping[str, Any], table: str, without: Sequence[str] = ()
) -> pl.DataFrame:
    """A whole table, in which the columns that format 1 lacks are null."""
    found = (read_part(path).drop(without) for path in parts(root, manifest, table))
    return pl.concat([_SCHEMAS[table].to_frame(), *found], how="diagonal_relaxed")
