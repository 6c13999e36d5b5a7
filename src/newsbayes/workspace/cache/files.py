"""Tables and arrays in the cache. They carry checksums, so that damage is never read as data."""

import io
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes import atomic


class DamagedCache(Exception):  # noqa: N818
    """A cache file is missing, or is not as it was written. What it held can be made again."""


def write_table(table: pl.DataFrame, path: Path) -> None:
    import pyarrow.parquet as pq

    # A token's length and its tag take few values.
    lists = table.select(pl.selectors.list()).columns
    with atomic.publishing(path, flush=False) as draft, draft.open("wb") as file:
        pq.write_table(
            table.to_arrow(),
            file,
            compression="lz4",
            use_dictionary=[f"{name}.list.element" for name in lists],
            write_statistics=False,
            write_page_checksum=True,
        )


def read_table(path: Path, columns: Sequence[str] | None = None) -> pl.DataFrame:
    import pyarrow as pa
    import pyarrow.parquet as pq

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


def narrow(values: NDArray[np.number]) -> NDArray[np.unsignedinteger]:
    """Whole numbers from zero up, in the narrowest type that holds them."""
    return values.astype(np.min_scalar_type(int(values.max(initial=0))))


def write_arrays(path: Path, arrays: Mapping[str, NDArray[Any]]) -> None:
    with path.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def read_arrays(path: Path, *names: str) -> list[NDArray[Any]]:
    try:
        with zipfile.ZipFile(path) as archive:
            # Read whole, since only that has the checksum tested before anything is parsed.
            return [np.load(io.BytesIO(archive.read(f"{name}.npy"))) for name in names]
    except (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile) as error:
        raise DamagedCache(path) from error
