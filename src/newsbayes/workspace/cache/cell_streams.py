"""Sorted cells on disk, written and read as a stream of small blocks.

A file is a list of class names, blocks of cells, and an empty block. Each of those has a length
and a checksum in front. A block holds each column in the narrowest type that fits it.
"""

import json
import struct
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from newsbayes.features.counts import CELL, SUMS, Cells, join_cells
from newsbayes.features.keys import LOW_MASK, Hashes, spans
from newsbayes.workspace.cache.files import DamagedCache

_BLOCK_CELLS = 16_384
_FRAME = struct.Struct("<II")  # bytes, and their CRC-32
_SHAPE = struct.Struct("<IBBBx")  # cells, and the bytes an item of each of SUMS

_Columns = list[NDArray[np.integer]]


@dataclass(frozen=True)
class CellWriter:
    _file: BinaryIO

    def write(self, cells: Cells) -> None:
        """Appends cells, which follow the earlier ones in the order of their keys."""
        for start in range(0, len(cells), _BLOCK_CELLS):
            block = cells[start : start + _BLOCK_CELLS]
            sums = [_narrow(np.ascontiguousarray(block[name])) for name in SUMS]
            shape = _SHAPE.pack(len(block), *(column.itemsize for column in sums))
            columns = [np.ascontiguousarray(block["cell"]), *sums]
            _write_frame(self._file, b"".join([shape, *(column.data for column in columns)]))


@contextmanager
def writing_cells(path: Path, classes: Sequence[str]) -> Iterator[CellWriter]:
    """`classes` are the sorted names that the cells' class indices stand for."""
    with path.open("wb") as file:
        _write_frame(file, json.dumps(list(classes)).encode())
        yield CellWriter(file)
        _write_frame(file, _SHAPE.pack(0, 1, 1, 1))


@dataclass
class CellReader:
    """A place in a file of cells, which moves on as they are taken."""

    classes: list[str]
    size_bytes: int
    _blocks: Iterator[_Columns]
    _rest: _Columns | None

    def take(self, last: np.uint64, only: Hashes | None = None) -> Cells:
        """The next cells, up to and with the id `last`; with `only`, those of these sorted keys."""
        parts = []
        while self._rest is not None:
            stop = np.searchsorted(self._rest[0], last, side="right")
            parts.append(_cells([column[:stop] for column in self._rest], only))
            if stop < len(self._rest[0]):
                self._rest = [column[stop:] for column in self._rest]
                break
            self._rest = next(self._blocks, None)
        return parts[0] if len(parts) == 1 else join_cells(parts)


@contextmanager
def reading_cells(path: Path) -> Iterator[CellReader]:
    """Raises DamagedCache as soon as what is read is not what was written."""
    if not path.is_file():
        raise DamagedCache(path)
    size = path.stat().st_size
    with path.open("rb") as file:
        classes, blocks = json.loads(_read_frame(file, size)), _blocks(file, size)
        yield CellReader(classes, size, blocks, next(blocks, None))


def _blocks(file: BinaryIO, size: int) -> Iterator[_Columns]:
    while True:
        data = _read_frame(file, size)
        count, *widths = _SHAPE.unpack_from(data)
        if not count:
            return
        offsets = _SHAPE.size + count * np.cumsum([0, 8, *widths[:-1]])
        types = ["<u8", *(f"<i{width}" for width in widths)]
        yield [
            np.frombuffer(data, kind, count, at) for kind, at in zip(types, offsets, strict=True)
        ]


def _cells(columns: _Columns, only: Hashes | None) -> Cells:
    if only is not None and len(ids := columns[0]):
        near = only[slice(*np.searchsorted(only, [ids[0] & ~LOW_MASK, ids[-1] | LOW_MASK]))]
        starts = np.searchsorted(ids, near)
        is_there = ids.take(starts, mode="clip") & ~LOW_MASK == near
        starts = starts[is_there]
        places = spans(starts, np.searchsorted(ids, near[is_there] | LOW_MASK) - starts)
        columns = [column.take(places) for column in columns]
    cells = np.empty(len(columns[0]), CELL)
    for name, column in zip(("cell", *SUMS), columns, strict=True):
        cells[name] = column
    return cells


def _narrow(values: NDArray[np.int64]) -> NDArray[np.integer]:
    return values.astype(np.min_scalar_type(-max(-int(values.min()), int(values.max()) + 1, 1)))


def _write_frame(file: BinaryIO, data: bytes) -> None:
    file.write(_FRAME.pack(len(data), zlib.crc32(data)))
    file.write(data)


def _read_frame(file: BinaryIO, most: int) -> bytes:
    length, checksum = _FRAME.unpack(file.read(_FRAME.size).ljust(_FRAME.size, b"\0"))
    data = file.read(min(length, most))
    if not length or len(data) != length or zlib.crc32(data) != checksum:
        raise DamagedCache(file.name)
    return data
