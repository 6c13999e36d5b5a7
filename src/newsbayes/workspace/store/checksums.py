"""The checksums of a model's arrays and card, which have no room for one of their own."""

from pathlib import Path

import polars as pl

from newsbayes.errors import DamagedFileError
from newsbayes.workspace.store import parquet
from newsbayes.workspace.store.digests import whole_checksum

LIST = "checksums.parquet"


def write_list(folder: Path) -> None:
    paths = sorted([*folder.glob("*.npy"), *folder.glob("*.json")])
    table = {"file": [path.name for path in paths], "crc32": list(map(whole_checksum, paths))}
    parquet.write(pl.DataFrame(table), folder / LIST)


def listed(folder: Path) -> dict[Path, int]:
    return {folder / name: checksum for name, checksum in parquet.read(folder / LIST).rows()}


def verified(path: Path, checksum: int) -> None:
    """Raises unless the file is as it was written. A process reads each file once for that."""
    parquet.once(verify, path, checksum)


def verify(path: Path, checksum: int) -> None:
    if not path.is_file() or whole_checksum(path) != checksum:
        raise DamagedFileError(path)
