"""The checksums of a model's arrays and card, which have no room for one of their own."""

import zlib
from functools import lru_cache
from pathlib import Path

import polars as pl

from newsbayes.errors import DamagedFileError
from newsbayes.workspace.store import parquet

LIST = "checksums.parquet"
_BLOCK_BYTES = 1 << 20


def write_list(folder: Path) -> None:
    paths = sorted([*folder.glob("*.npy"), *folder.glob("*.json")])
    table = {"file": [path.name for path in paths], "crc32": list(map(_checksum, paths))}
    parquet.write(pl.DataFrame(table), folder / LIST)


def listed(folder: Path) -> dict[Path, int]:
    return {folder / name: checksum for name, checksum in parquet.read(folder / LIST).rows()}


def verified(path: Path, checksum: int) -> None:
    """Raises unless the file is as it was written. A process reads each file once for that."""
    if not path.is_file():
        raise DamagedFileError(path)
    _verify_once(path, checksum, path.stat().st_ino, path.stat().st_ctime_ns)


def verify(path: Path, checksum: int) -> None:
    if _checksum(path) != checksum:
        raise DamagedFileError(path)


@lru_cache(maxsize=1_000)
def _verify_once(path: Path, checksum: int, *_state: int) -> None:
    verify(path, checksum)


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as stream:
        while block := stream.read(_BLOCK_BYTES):
            checksum = zlib.crc32(block, checksum)
    return checksum
