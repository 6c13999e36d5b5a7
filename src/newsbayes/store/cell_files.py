"""Sorted cells on disk, which can be read one range of keys at a time."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from newsbayes.features.counts import CELL, Cells

# A file opens with where each of these equal ranges of keys starts. The cells follow, raw.
RANGES = 4096
_STARTS = np.arange(RANGES, dtype=np.uint64) << np.uint64(52)
_HEADER_BYTES = (RANGES + 1) * 8


def write_cells(path: Path, parts: Iterable[Cells]) -> None:
    """`parts` come in the order of their keys."""
    bounds = np.zeros(RANGES + 1, np.int64)
    with path.open("wb") as stream:
        stream.seek(_HEADER_BYTES)
        for part in parts:
            bounds += np.append(np.searchsorted(part["cell"], _STARTS), len(part))
            stream.write(part.view(np.uint8).data)
        stream.seek(0)
        stream.write(bounds.data)


def read_bounds(path: Path) -> NDArray[np.int64]:
    """(RANGES + 1,) The last is the number of cells."""
    return np.fromfile(path, np.int64, RANGES + 1)


def read_cells(path: Path, start: int = 0, stop: int | None = None) -> Cells:
    count = -1 if stop is None else (stop - start) * CELL.itemsize
    offset = _HEADER_BYTES + start * CELL.itemsize
    return np.fromfile(path, np.uint8, count, offset=offset).view(CELL)
