"""The workbook in which a person corrects labels."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from newsbayes.export.files import write_table


def write_review(table: pl.DataFrame, classes: Sequence[str], path: Path) -> None:
    """`table` has an `article_id`. Ingest takes the rows whose corrected_label was filled in."""
    blank = pl.lit(None, pl.String).alias("corrected_label")
    write_table(table.select(blank, pl.all()), path, choices={"corrected_label": classes})
