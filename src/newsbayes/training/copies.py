"""The labelled articles' sketches and groups of copies, kept up from night to night."""

from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes import atomic
from newsbayes.features.keys import ID_NUMBER, locate
from newsbayes.features.sketches import BINS, regrouped
from newsbayes.workspace.cache.files import DamagedCache, read_arrays, write_arrays
from newsbayes.workspace.cache.segment import with_sketches
from newsbayes.workspace.cache.token_cache import TokenCache

_NONE: dict[str, NDArray[Any]] = {
    "ids": np.empty(0, np.uint64),
    "chars": np.empty(0, np.uint32),
    "sketches": np.empty((0, BINS), np.uint16),
    "firsts": np.empty(0, np.intp),
}


def with_copies(tokens: TokenCache, rows: pl.DataFrame) -> tuple[pl.DataFrame, NDArray[np.intp]]:
    """`rows`, which are sorted by `article_id`, with `chars` and `sketch`, and their `copy_groups`.

    Only the shards of articles that the last call did not have are opened.
    """
    path, was = tokens.workspace.cache / "copies.npz", _NONE
    with suppress(DamagedCache):
        name, *arrays = read_arrays(path, "tokens", *_NONE)
        was = dict(zip(_NONE, arrays, strict=True)) if name == tokens.folder.name else was
    ids = rows.select(ID_NUMBER).to_series().to_numpy()
    places, is_known = locate(was["ids"], ids)
    places = places[is_known]
    new = with_sketches(tokens, rows.select("article_id", "shard").filter(~is_known))
    chars, sketches = np.empty(len(ids), np.uint32), np.empty((len(ids), BINS), np.uint16)
    chars[is_known], chars[~is_known] = was["chars"][places], new["chars"].to_numpy()
    sketches[is_known], sketches[~is_known] = was["sketches"][places], new["sketch"].to_numpy()
    now = np.full(len(was["ids"]), -1)
    now[places] = np.flatnonzero(is_known)
    firsts = regrouped(sketches, was["sketches"], was["firsts"], now)
    if not np.array_equal(ids, was["ids"]):
        kept: dict[str, Any] = dict(zip(_NONE, (ids, chars, sketches, firsts), strict=True))
        with atomic.publishing(path, flush=False) as draft:
            write_arrays(draft, {"tokens": np.array(tokens.folder.name), **kept})
    sketch = pl.Series("sketch", sketches, pl.Array(pl.UInt16, BINS))
    return rows.with_columns(pl.Series("chars", chars), sketch), firsts
