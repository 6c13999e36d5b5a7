"""Reading on in a JSON Lines or CSV file that a crawler appends to."""

import io
import re
from dataclasses import dataclass, field
from typing import IO, Any

from pydantic import BaseModel, ConfigDict

_LINE_END = re.compile(rb"\r\n?|\n")
_BLOCK_BYTES = 1 << 16


class Bookmark(BaseModel):
    """How far a file was read, and how, so that the rest is read in the same way."""

    model_config = ConfigDict(frozen=True)

    offset: int
    """The bytes consumed."""
    position: int
    """The lines of JSON Lines, or the rows of CSV, in those bytes."""
    encoding: str | None
    """None while the file has held nothing but ASCII."""
    separator: str | None = None
    """None for JSON Lines."""
    names: tuple[str, ...] = ()
    filled: dict[str, int] = {}
    """How many of the first rows filled each column, which decides between rival columns."""
    guesses: dict[str, str] = {}
    """What the first rows showed: columns by their role, the order of dates, escapes."""


@dataclass
class Tail:
    """Where a reading starts and, once its rows are exhausted, where it ended."""

    start: Bookmark | None = None
    is_settled: bool = True
    """False while a writer may be in the middle of a line."""
    reached: Bookmark | None = None
    """None for a format that can only be read whole."""


@dataclass
class Progress:
    """What a reader of lines has found out, kept up as its records are taken."""

    is_settled: bool = True
    separator: str | None = None
    names: tuple[str, ...] = ()
    position: int = 0
    filled: dict[str, int] = field(default_factory=dict)
    guesses: dict[str, str] = field(default_factory=dict)
    unfinished_lines: int = 0
    """The lines at the end that hold only the start of a record."""


class Window(io.RawIOBase):
    """The bytes of a stream from `start` to `end`, however the stream grows meanwhile."""

    def __init__(self, stream: IO[bytes], start: int, end: int) -> None:
        self._stream, self._start, self._size = stream, start, end - start
        self._at = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = offset + (0, self._at, self._size)[whence]
        return self._at

    def readinto(self, buffer: Any) -> int:
        self._stream.seek(self._start + self._at)
        data = self._stream.read(max(0, min(len(buffer), self._size - self._at)))
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)


def window(stream: IO[bytes], start: int, end: int) -> IO[bytes]:
    return io.BufferedReader(Window(stream, start, end), _BLOCK_BYTES)


def resume_point(stream: IO[bytes], bookmark: Bookmark) -> tuple[int, int]:
    """The offset and position to go on from, which differ if a line had no end when it was read."""
    offset, position = bookmark.offset, bookmark.position
    stream.seek(max(0, offset - 1))
    before, after = stream.read(1), stream.read(1)
    if not (offset and after) or before == b"\n" or (before == b"\r" and after != b"\n"):
        return offset, position
    if bookmark.separator and after not in b"\r\n":  # the last cell went on
        offset = start_of_last_lines(stream, offset, 1)
    return offset, position - 1


def end_of_complete_lines(stream: IO[bytes], size_bytes: int) -> int:
    stream.seek(max(0, size_bytes - 1))
    is_complete = stream.read(1) in b"\r\n"
    return size_bytes if is_complete else start_of_last_lines(stream, size_bytes, 1)


def start_of_last_lines(stream: IO[bytes], end: int, count: int) -> int:
    """The offset of the last `count` lines before `end`. The very last need not have a line end."""
    size = _BLOCK_BYTES
    while count:
        first = max(0, end - size)
        stream.seek(first)
        starts = [first + found.end() for found in _LINE_END.finditer(stream.read(end - first))]
        starts = [start for start in starts if start < end]
        if len(starts) >= count or not first:
            return starts[-count] if len(starts) >= count else 0
        size *= 8
    return end
