"""A file's stamp, hashes and checksums, by which it is known again after it has grown."""

import hashlib
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_BLOCK_BYTES = 1 << 20


class Stamp(NamedTuple):
    size_bytes: int
    modified_ns: int


class Digest(NamedTuple):
    content: str
    """The SHA-256 of a range of bytes."""
    checksum: int
    """The CRC-32 of the file up to the end of that range, which is far quicker to check."""


def stamp_of(path: Path) -> Stamp | None:
    """A file's size and time, or None if it is gone. Times past 2262 wrap, to fit 64 bits."""
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return Stamp(status.st_size, status.st_mtime_ns % 2**63)


def digest(path: Path, start: int, end: int, seed: int = 0) -> Digest:
    """The digest of a range of bytes. `seed` is the checksum of those before it."""
    content = hashlib.sha256()
    for block in _readable_blocks(path, start, end):
        content.update(block)
        seed = zlib.crc32(block, seed)
    return Digest(content.hexdigest(), seed)


def checksum(path: Path, end: int) -> int:
    """The CRC-32 of the bytes before this offset."""
    return _crc(_readable_blocks(path, 0, end))


def whole_checksum(path: Path) -> int:
    """The CRC-32 of one of our own files. It raises if that cannot be read."""
    return _crc(_blocks(path, 0, path.stat().st_size))


def byte_at(path: Path, offset: int) -> bytes:
    return b"".join(_readable_blocks(path, max(offset, 0), offset + 1))


def _crc(blocks: Iterable[bytes]) -> int:
    value = 0
    for block in blocks:
        value = zlib.crc32(block, value)
    return value


def _readable_blocks(path: Path, start: int, end: int) -> Iterator[bytes]:
    """A user's file that cannot be opened has no bytes; the reader then says why."""
    with suppress(OSError):
        yield from _blocks(path, start, end)


def _blocks(path: Path, start: int, end: int) -> Iterator[bytes]:
    with path.open("rb") as stream:
        stream.seek(start)
        while block := stream.read(max(0, min(_BLOCK_BYTES, end - stream.tell()))):
            yield block
