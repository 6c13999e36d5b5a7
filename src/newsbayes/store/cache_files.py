"""Tables in the cache. Their pages carry checksums, so that damage is never read as data."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from newsbayes import atomic


class DamagedCache(Exception):  # noqa: N818
    """A cache file is missing, or is not as it was written. What it held can be made again."""


def write_table(table: pl.DataFrame, path: Path) -> None:
    with atomic.publishing(path) as draft, draft.open("wb") as file:
        pq.write_table(
            table.to_arrow(),
            file,
            compression="zstd",
            compression_level=1,
            use_dictionary=False,
            write_statistics=False,
            write_page_checksum=True,
        )


def read_table(path: Path, columns: Sequence[str] | None = None) -> pl.DataFrame:
    try:
        with path.open("rb") as file:
            parquet = pq.ParquetFile(file, page_checksum_verification=True)
            table = parquet.read(columns, use_threads=False)
            # The footer has no checksum, so what it says is held against what was found.
            if table.num_rows != parquet.metadata.num_rows:
                raise DamagedCache(path)
        return pl.DataFrame(table.select(columns or table.column_names))
    except (OSError, ValueError, KeyError, pa.ArrowException) as error:
        raise DamagedCache(path) from error
