"""Integer keys for words and n-grams. Stored models depend on every constant here."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes.text.tokens import bounds_of

Hashes = NDArray[np.uint64]

# A key is a hash's top 40 bits. The other 24 hold a position or a class while sorting.
# Among three million terms about four pairs share a key, and are then counted as one term.
LOW_BITS = np.uint64(24)
LOW_MASK = np.uint64((1 << 24) - 1)
KEY_MASK = ~LOW_MASK

# An id is a hash already, so its first 64 bits serve wherever a number is needed.
ID_NUMBER = pl.col("article_id").str.head(16).str.to_integer(base=16, dtype=pl.UInt64)

# Arrays of this many hashes stay in the processor's cache from one operation to the next.
CACHED_ITEMS = 1 << 16

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_SPREAD = np.uint64(0xD6E8FEB86659FD93)


def mix(values: Hashes) -> Hashes:
    """Scramble in place, one to one."""
    values *= _GOLDEN
    values ^= values >> np.uint64(32)
    values *= _SPREAD
    return values


def chain_hashes(columns: Sequence[Hashes]) -> Hashes:
    """The hash of each row of items, in their order. It is computed in the first column."""
    hashes = columns[0]
    for column in columns[1:]:
        hashes ^= hashes >> np.uint64(29)
        hashes *= _SPREAD
        hashes += column
    return hashes


def hash_runs(hashes: Hashes, n: int) -> Hashes:
    """The hash of the n items from each position on: (len - n + 1,)."""
    count = max(len(hashes) - n + 1, 0)
    following = [hashes[offset : offset + count] for offset in range(1, n)]
    return chain_hashes([hashes[:count].copy(), *following])


def crossing_runs(bounds: NDArray[np.integer], n: int) -> NDArray[np.int64]:
    """The places among `hash_runs` of the runs that pass from one article to the next."""
    starts = np.unique(bounds[1:-1, None] - np.arange(1, n))
    return np.asarray(starts[(starts >= 0) & (starts <= bounds[-1] - n)])


def hash_spans(chars: NDArray[np.uint32], bounds: NDArray[np.int64]) -> Hashes:
    """The hash of each span of characters: (len(bounds) - 1,)."""
    hashes = np.empty(len(bounds) - 1, np.uint64)
    for start in range(0, len(hashes), CACHED_ITEMS // 2):
        edges = bounds[start : start + CACHED_ITEMS // 2 + 1]
        place = np.arange(edges[0], edges[-1], dtype=np.int64)
        place -= np.repeat(edges[:-1], np.diff(edges))
        place <<= 21  # above the largest code point
        place |= chars[edges[0] : edges[-1]]
        sums = np.zeros(len(place) + 1, np.uint64)
        np.cumsum(mix(place.view(np.uint64)), out=sums[1:])
        hashes[start : start + len(edges) - 1] = mix(np.diff(sums.take(edges - edges[0])))
    return hashes


def hash_words(words: tuple[str, ...]) -> Hashes:
    """The hashes that these strings have as tokens."""
    chars = np.frombuffer("".join(words).encode("utf-32-le"), np.uint32)
    return hash_spans(chars, bounds_of(np.array([len(word) for word in words], np.int64)))


def locate(keys: Hashes, wanted: Hashes) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Where each wanted key stands in sorted `keys`, and whether it is there at all."""
    if not len(keys):
        return np.zeros(len(wanted), np.intp), np.zeros(len(wanted), np.bool_)
    places = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return places, keys.take(places) == wanted


def run_edges(values: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Where a run of equal values begins or the last one ends: (len + 1,)."""
    edges = np.ones(len(values) + 1, np.bool_)
    np.not_equal(values[1:], values[:-1], out=edges[1:-1])
    return edges


def run_bounds(values: NDArray[np.integer]) -> NDArray[np.intp]:
    """The bounds of each run of equal values: (n_runs + 1,)."""
    return np.flatnonzero(run_edges(values))


def spans(starts: NDArray[np.integer], lengths: NDArray[np.integer]) -> NDArray[np.int64]:
    """Every index in these ranges, one range after another."""
    bounds = bounds_of(lengths)
    indices = np.repeat(starts - bounds[:-1], lengths)
    indices += np.arange(bounds[-1])
    return indices
