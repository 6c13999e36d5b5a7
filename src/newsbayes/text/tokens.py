"""Segmented articles as flat arrays, and as the table that the cache holds."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, Self

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from newsbayes.text.engines import tagger
from newsbayes.text.normalise import normalise
from newsbayes.text.spec import TextSpec
from newsbayes.text.tags import TAGS

TOKENS = pl.Schema({"text": pl.String, "lengths": pl.List(pl.UInt32), "tags": pl.List(pl.UInt8)})

_TAG_CODES: dict[str, int] = defaultdict(int, {tag: code for code, tag in enumerate(TAGS)})


def segment(texts: Iterable[str], spec: TextSpec) -> pl.DataFrame:
    """Normalise, segment and tag.

    A row a text: the normalised `text`, and its tokens' `lengths` in characters and `tags`.
    Punctuation and stop words stay in; terms leave them out later.
    """
    tag = tagger(spec.engine, spec.dictionary)
    normalised = [normalise(text) for text in texts]
    word_of, tag_of = itemgetter(0), itemgetter(1)
    lengths = [np.empty(0, np.uint32)]
    tags = bytearray()
    for text in normalised:
        pairs = tag(text)
        lengths.append(np.fromiter(map(len, map(word_of, pairs)), np.uint32, len(pairs)))
        tags += bytes(map(_TAG_CODES.__getitem__, map(tag_of, pairs)))
    bounds = np.cumsum([len(article) for article in lengths])
    return pl.DataFrame(
        {
            "text": pl.Series(normalised, dtype=pl.String),
            "lengths": pa.LargeListArray.from_arrays(bounds, np.concatenate(lengths)),
            "tags": pa.LargeListArray.from_arrays(bounds, np.frombuffer(tags, np.uint8)),
        }
    )


@dataclass(frozen=True)
class Tokens:
    """Many articles end to end. Item i of a `*_bounds` array runs from [i] to [i + 1]."""

    chars: NDArray[np.uint32]  # (n_chars,) code points
    token_bounds: NDArray[np.int64]  # (n_tokens + 1,) into chars
    tags: NDArray[np.uint8]  # (n_tokens,) into TAGS
    article_bounds: NDArray[np.int64]  # (n_articles + 1,) into tokens

    @classmethod
    def of(cls, table: pl.DataFrame) -> Self:
        """From the columns that `segment` returns."""
        text = "".join(table["text"].to_list())
        lengths = table["lengths"].to_arrow().flatten().to_numpy()
        return cls(
            chars=np.frombuffer(text.encode("utf-32-le"), np.uint32),
            token_bounds=bounds_of(lengths),
            tags=table["tags"].to_arrow().flatten().to_numpy(),
            article_bounds=bounds_of(table["lengths"].list.len().to_numpy()),
        )

    def __len__(self) -> int:
        return len(self.article_bounds) - 1


def code_points(texts: pl.Series) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """The characters of these texts end to end, and the bounds of each text."""
    strings = texts.to_list()
    chars = np.frombuffer("".join(strings).encode("utf-32-le"), np.uint32)
    return chars, bounds_of(np.fromiter(map(len, strings), np.int64, len(strings)))


def flat(lists: pl.Series) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """The numbers of a column of lists end to end, and the bounds of each list."""
    values = lists.explode(empty_as_null=False, keep_nulls=False).to_numpy()
    return values, bounds_of(lists.list.len().to_numpy())


def bounds_of(lengths: NDArray[np.integer]) -> NDArray[np.int64]:
    """Where items of these lengths start when laid end to end, and where the last one ends."""
    bounds = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=bounds[1:])
    return bounds
