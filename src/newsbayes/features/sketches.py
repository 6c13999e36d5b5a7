"""Find copies and near-copies: MinHash sketches, and groups in about linear time.

A workspace's stories are found by stored sketches, so a text's sketch must stay as it is.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes.features.keys import crossing_runs, hash_runs, hash_spans, mix, run_bounds
from newsbayes.features.terms import batches, is_letter
from newsbayes.text.tokens import bounds_of, code_points

Sketches = NDArray[np.uint16]  # (n_articles, BINS)

BINS = 64
_BAND = 4  # bins that must all agree for two articles to be compared at all
_SHINGLE = 4  # letters in a row
# Two headlines can differ in one character and be different news. Below this many letters, only
# the same letters in the same order make a copy.
SHORTEST = 50
_AGREEMENT = 0.55  # the share of bins, which estimates the share of shingles in common
_NEIGHBOURS = 3  # how many others in its bucket an article is compared with
_OPENING = 200  # characters
_BATCH_CHARS = 100_000  # which stay in the processor's cache


def sketched(tokens: pl.DataFrame) -> pl.DataFrame:
    """The tokens with what folds are made from: `chars` and `sketch`."""
    return tokens.with_columns(sketch_column(tokens), chars=pl.col("text").str.len_chars())


def sketch_column(tokens: pl.DataFrame) -> pl.Series:
    """A sketch of each normalised `text`. Spaces and punctuation play no part."""
    parts = [_sketch(batch["text"]) for batch in batches(tokens, _BATCH_CHARS)]
    rows = np.concatenate([np.empty((0, BINS), np.uint16), *parts])
    return pl.Series("sketch", rows, pl.Array(pl.UInt16, BINS))


def opening_keys(tokens: pl.DataFrame) -> NDArray[np.uint32]:
    """A hash of how each `text` opens, which its near-copies often share."""
    bins = sketch_column(tokens.with_columns(pl.col("text").str.head(_OPENING))).to_numpy()
    return np.asarray(bins[:, 0].astype(np.uint32) << 16 | bins[:, 1])


def _sketch(texts: pl.Series) -> Sketches:
    chars, text_bounds = code_points(texts)
    places = np.flatnonzero(is_letter(chars))
    letters = chars.take(places)
    bounds = np.searchsorted(places, text_bounds)
    lengths = np.diff(bounds)

    # One-permutation MinHash: a shingle's top bits choose its bin, and each bin keeps its least.
    shingles = mix(hash_runs(mix(letters.astype(np.uint64)), _SHINGLE))
    bins = np.repeat(np.arange(len(texts)) * BINS, lengths)[: len(shingles)]
    bins += (shingles >> np.uint64(58)).view(np.int64)
    empty = np.iinfo(np.uint64).max
    shingles[crossing_runs(bounds, _SHINGLE)] = empty
    least = np.full((len(texts), BINS), empty, np.uint64)
    np.minimum.at(least.ravel(), bins, shingles)

    short = lengths < SHORTEST
    whole = hash_spans(letters[np.repeat(short, lengths)], bounds_of(lengths[short]))
    least[short] = mix(np.add.outer(whole, np.arange(BINS, dtype=np.uint64)))
    # An empty bin borrows from a fixed other one. The steps are far apart, so that the bins of
    # one band do not all borrow the same shingle.
    own = least.copy()
    for step in range(1, BINS):
        rows, columns = np.nonzero(least == empty)
        if not len(rows):
            break
        least[rows, columns] = own[rows, (columns + step * 27) % BINS]
    return (least >> np.uint64(32)).astype(np.uint16)


def groups_after(earlier: Sketches, later: Sketches) -> NDArray[np.intp]:
    """The group of each later row. It is negative for a copy of an earlier one."""
    earlier = earlier[_in_buckets_of(later, earlier)]
    return copy_groups(np.vstack([earlier, later]))[len(earlier) :] - len(earlier)


def regrouped(
    sketches: Sketches, earlier: Sketches, firsts: NDArray[np.intp], now: NDArray[np.intp]
) -> NDArray[np.intp]:
    """The `copy_groups` of the sketches, from `firsts`, which are those of the earlier ones.

    `now` is each earlier row's place among the sketches, or -1. A row that comes or goes changes
    who is compared in its own buckets alone, so only the groups that reach those are made again.
    """
    stays = now >= 0
    if 2 * stays.sum() < len(sketches):
        return copy_groups(sketches)
    is_open = np.ones(len(sketches), np.bool_)
    is_open[now[stays]] = False
    is_touched = _in_buckets_of(np.vstack([sketches[is_open], earlier[~stays]]), earlier)
    is_kept = ~np.isin(firsts, firsts[is_touched])
    is_open[now[stays & ~is_kept]] = True
    near = np.flatnonzero(_in_buckets_of(sketches[is_open], sketches))
    groups = np.empty(len(sketches), np.intp)
    groups[near] = near[copy_groups(sketches[near])]
    groups[now[is_kept]] = now[firsts[is_kept]]
    return groups


def _in_buckets_of(some: Sketches, sketches: Sketches) -> NDArray[np.bool_]:
    """Which of the sketches agree with one of some in a whole band."""
    ours, theirs = (np.ascontiguousarray(rows).view(np.uint64) for rows in (sketches, some))
    found = pl.Series(ours.ravel()).is_in(pl.Series(theirs.ravel()).implode()).to_numpy()
    return np.asarray(found.reshape(ours.shape).any(axis=1))


def copy_groups(sketches: Sketches) -> NDArray[np.intp]:
    """For each row, the first row of its group of copies.

    With rows in the order of their ids, the groups do not depend on the order of arrival.
    """
    count = len(sketches)
    bands = np.ascontiguousarray(sketches).view(np.uint64)
    links = np.empty(0, np.int64)
    for band in range(BINS // _BAND):
        order = np.argsort(bands[:, band], kind="stable")
        values = bands[order, band]
        # Neighbours in a bucket, not all its pairs: shared boilerplate makes large buckets.
        for distance in range(1, _NEIGHBOURS + 1):
            same = np.flatnonzero(values[distance:] == values[:-distance])
            first, second = order[same], order[same + distance]
            alike = (sketches[first] == sketches[second]).mean(axis=1) >= _AGREEMENT
            links = np.union1d(links, first[alike] * count + second[alike])
    return connected(*divmod(links, count), count)


def connected(one: NDArray[np.integer], other: NDArray[np.integer], count: int) -> NDArray[np.intp]:
    """For each of `count` rows, the first row that these pairs of rows connect it with."""
    from scipy import sparse
    from scipy.sparse.csgraph import connected_components

    graph = sparse.coo_array((np.ones(len(one), bool), (one, other)), (count, count))
    component = connected_components(graph, directed=False)[1]
    order = np.argsort(component, kind="stable")
    firsts: NDArray[np.intp] = order[run_bounds(component[order])[:-1]][component]
    return firsts
