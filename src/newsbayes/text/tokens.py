"""Texts as a table of tokens, and that table's columns as flat arrays."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes.text.engines import TAG_BITS, segmenter
from newsbayes.text.normalise import normaliser
from newsbayes.text.spec import TextSpec

TOKENS = pl.Schema({"text": pl.String(), "lengths": pl.List(pl.UInt32), "tags": pl.List(pl.UInt8)})

_CHARS_AT_ONCE = 250_000  # whose words stay in the processor's cache


def segment(texts: Iterable[str], spec: TextSpec) -> pl.DataFrame:
    """A row a text: the normalised `text`, and its tokens' `lengths` in characters and `tags`.

    Punctuation and stop words stay in; terms leave them out later.
    """
    engine = segmenter(spec.engine, spec.dictionary)
    normalised = list(map(normaliser(spec.normaliser), texts))
    starts = bounds_of(np.fromiter(map(len, normalised), np.int64, len(normalised)))[:-1]
    firsts = np.unique(starts // _CHARS_AT_ONCE, return_index=True)[1].tolist()
    found = [engine(normalised[a:b]) for a, b in pairwise([*firsts, len(normalised)])]
    tokens = np.concatenate([np.empty(0, np.uint32), *(part for part, _ in found)])
    counts = [count for _, part in found for count in part]
    rows = np.repeat(np.arange(len(counts), dtype=np.uint32), counts)
    lists = (
        pl.DataFrame({"row": rows, "lengths": tokens >> TAG_BITS, "tags": tokens.astype(np.uint8)})
        .set_sorted("row")
        .group_by("row")
        .all()
    )
    return (
        pl.DataFrame({"text": normalised}, {"text": pl.String})
        .with_row_index("row")
        .join(lists, on="row", how="left", maintain_order="left")
        .select(pl.col("text"), *(pl.col(name).fill_null([]) for name in ("lengths", "tags")))
    )


def code_points(texts: pl.Series) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """The characters of these texts end to end, and the bounds of each text."""
    chars = np.frombuffer(texts.str.join("").item().encode("utf-32-le"), np.uint32)
    return chars, bounds_of(texts.str.len_chars().to_numpy())


def flat(lists: pl.Series) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """The numbers of a column of lists end to end, and the bounds of each list."""
    values = lists.explode(empty_as_null=False, keep_nulls=False).to_numpy()
    return values, bounds_of(lists.list.len().to_numpy())


def bounds_of(lengths: NDArray[np.integer]) -> NDArray[np.int64]:
    """Where items of these lengths start when laid end to end, and where the last one ends."""
    bounds = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=bounds[1:])
    return bounds
