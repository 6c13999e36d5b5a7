"""Parquet files that carry a checksum of all their bytes, which is tested before they are read.

It stands in the footer's metadata. So a worker can test a file without the database, and a file
and its checksum are replaced by one rename.
"""

import os
import zlib
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import polars as pl

from newsbayes import atomic
from newsbayes.errors import DamagedFileError

_KEY = "newsbayes.checksum"
_MARK, _DIGITS = b"crc32:", 8
_TRAILER = 8  # a file ends in the length of its footer, and PAR1


def write(
    table: pl.DataFrame,
    path: Path,
    metadata: Mapping[str, str] | None = None,
    *,
    like: Path | None = None,
) -> None:
    """Writes the file whole or not at all, with the rights of the one that it is `like`."""
    footer = {**(metadata or {}), _KEY: _MARK.decode() + "0" * _DIGITS}
    with atomic.publishing(path, like) as draft:
        table.write_parquet(draft, compression="zstd", compression_level=1, metadata=footer)
        place, digits = _checksum(draft.read_bytes())
        with draft.open("r+b") as stream:
            stream.seek(place)
            stream.write(digits)


def scan(paths: Sequence[Path], schema: pl.Schema, *, path_as: str | None = None) -> pl.LazyFrame:
    """The files as one table. A column that a file lacks is null."""
    if not paths:
        return pl.LazyFrame(schema=schema)
    return pl.scan_parquet(
        list(map(verified, paths)),
        glob=False,  # a workspace's path may hold * or [
        hive_partitioning=False,
        schema=schema or None,
        missing_columns="insert",
        include_file_paths=path_as,
    )


def read(path: Path, columns: Sequence[str] | None = None) -> pl.DataFrame:
    return scan([path], pl.Schema()).select(columns or pl.all()).collect()


def read_metadata(path: Path) -> dict[str, str]:
    """Our own entries of the footer, which `write` can be given again."""
    with verified(path).open("rb") as stream:
        footer = pl.read_parquet_metadata(stream)
    return {key: value for key, value in footer.items() if key.startswith("newsbayes.")}


def verified(path: Path) -> Path:
    """The path, if the file is as it was written."""
    once(verify, path)
    return path


def written_checksum(path: Path) -> str:
    """What the footer says, which tells the file from any other content without reading it."""
    return str(once(_written_checksum, path))


def once(read: Callable[..., object], path: Path, *arguments: object) -> object:
    """`read(path, *arguments)`, which a process works out again only when the file changes."""
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        raise DamagedFileError(path) from None
    return _once((status.st_ino, status.st_size, status.st_ctime_ns), read, path, *arguments)


def verify(path: Path) -> None:
    data = path.read_bytes()
    place, digits = _checksum(data)
    if data[place : place + _DIGITS] != digits:
        raise DamagedFileError(path)


@lru_cache(maxsize=100_000)
def _once(_state: object, read: Callable[..., object], *arguments: object) -> object:
    return read(*arguments)


def _written_checksum(path: Path) -> str:
    with path.open("rb") as stream:
        end = stream.seek(max(0, stream.seek(0, os.SEEK_END) - _TRAILER))
        stream.seek(max(0, end - int.from_bytes(stream.read(4), "little")))
        footer = stream.read()
    if _KEY.encode() not in footer:
        raise DamagedFileError(path)
    return f"{end}:{footer[_place(footer) :][:_DIGITS].hex()}"


def _place(data: bytes) -> int:
    return data.find(_MARK, data.rfind(_KEY.encode())) + len(_MARK)


def _checksum(data: bytes) -> tuple[int, bytes]:
    """Where the digits stand, and the CRC-32 of every other byte."""
    place, view = _place(data), memoryview(data)
    return place, b"%08x" % zlib.crc32(view[place + _DIGITS :], zlib.crc32(view[:place]))
