"""The words with which articles open: a bounded table in which to look for causes of errors."""

import numpy as np
import polars as pl
import pyarrow as pa

from newsbayes.text.tokens import bounds_of

OPENING_TOKENS = 60


def opening_words(tokens: pl.DataFrame) -> pl.DataFrame:
    """`row`, `word` and `tag` for the first tokens of each article, in order."""
    heads = tokens.select(pl.col("lengths", "tags").list.head(OPENING_TOKENS), "text")
    text = heads.select(pl.col("text").str.head(pl.col("lengths").list.sum()).str.join()).item()
    data = np.frombuffer(text.encode(), np.uint8)
    char_starts = np.append(np.flatnonzero(data & 0xC0 != 0x80), len(data))
    lengths = heads["lengths"].to_arrow().flatten().to_numpy()
    bounds = pa.py_buffer(char_starts[bounds_of(lengths)])
    return pl.DataFrame(
        {
            "row": np.repeat(np.arange(heads.height), heads["lengths"].list.len().to_numpy()),
            "word": pa.LargeStringArray.from_buffers(len(lengths), bounds, pa.py_buffer(data)),
            "tag": heads["tags"].to_arrow().flatten(),
        }
    )
