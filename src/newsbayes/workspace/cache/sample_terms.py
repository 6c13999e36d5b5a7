"""The terms of the sample's articles, kept so that a night finds only those of its new members.

batches.parquet    each article's batch, and its row there
BATCH-VIEW.npz     the batch's terms. Its name stands for its articles, so it is never changed.
"""

from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl
import scipy

from newsbayes import atomic
from newsbayes.features.sample_counts import Batches
from newsbayes.features.terms import BATCH_CHARS, TermFinder, Terms, batches
from newsbayes.features.views import PartsOfSpeech, View
from newsbayes.fingerprint import fingerprint
from newsbayes.workspace.cache.files import (
    DamagedCache,
    narrow,
    read_arrays,
    read_table,
    write_arrays,
    write_table,
)

_LISTED = pl.Schema({"article_id": pl.String, "batch": pl.String, "row": pl.UInt32})
_LEAST_CHARS = BATCH_CHARS // 2  # fewer are found anew, together with the next newcomers


def kept_batches(folder: Path, sample: pl.DataFrame, stop_words: tuple[str, ...]) -> Batches:
    """The sample's batches: what is left of the kept ones, and new ones, which are then kept."""
    listing, listed = folder / "batches.parquet", _LISTED.to_frame()
    with suppress(DamagedCache):
        listed = read_table(listing, _LISTED.names())
    rows = sample.with_row_index("place").join(listed, "article_id", "left", maintain_order="left")
    chars = pl.col("text").str.len_chars().cast(pl.Int64).sum()
    is_kept = pl.col("batch").is_not_null() & (chars.over("fold", "batch") >= _LEAST_CHARS)
    kept, found = rows.filter(is_kept).partition_by("fold", "batch"), []
    for fold in rows.filter(~is_kept).partition_by("fold"):
        for batch in batches(fold):
            if batch.select(chars).item() >= _LEAST_CHARS:
                name = pl.lit(fingerprint(batch["article_id"].to_list()))
                kept.append(batch.with_columns(batch=name, row=pl.row_index()))
            else:
                found.append((batch["place"].to_numpy(), TermFinder(batch, stop_words)))
    were, are = set(listed["batch"]), {batch["batch"][0] for batch in kept}
    write_table(pl.concat([listed.clear(), *(b.select(_LISTED.names()) for b in kept)]), listing)
    for path in list(folder.glob("*")):
        if path != listing and path.name.partition("-")[0] not in are:
            atomic.remove(path)
    return found + [
        (b["place"].to_numpy(), _KeptFinder(b, stop_words, folder, b["batch"][0] not in were))
        for b in kept
    ]


class _KeptFinder(TermFinder):
    """Its terms cannot be spelled. The totals have the spellings."""

    def __init__(
        self, table: pl.DataFrame, stop_words: tuple[str, ...], folder: Path, is_new: bool
    ) -> None:
        super().__init__(table, stop_words)
        self._folder, self._is_new = folder, is_new

    def find(self, view: View, parts_of_speech: PartsOfSpeech = "all") -> Terms:
        if parts_of_speech != "all":
            return super().find(view, parts_of_speech)
        path = self._folder / f"{self._table['batch'][0]}-{view.name}.npz"
        with suppress(DamagedCache):
            return self._read(path)
        terms = super().find(view)
        if self._is_new:
            matrix = terms.frequencies
            arrays = {"counts": matrix.data, "rows": matrix.indices, "df": np.diff(matrix.indptr)}
            arrays = {name: narrow(values) for name, values in arrays.items()}
            with atomic.publishing(path, flush=False) as draft:
                write_arrays(draft, {"keys": terms.keys, "size": np.array(matrix.shape), **arrays})
        return terms

    def _read(self, path: Path) -> Terms:
        """The kept terms, of the articles that are still in the sample, in its order."""
        keys, size, counts, rows, df = read_arrays(path, "keys", "size", "counts", "rows", "df")
        bounds = np.append(np.int32(0), np.cumsum(df, dtype=np.int32))
        entries = (counts.astype(np.float32), rows.astype(np.int32), bounds)
        matrix, wanted = scipy.sparse.csc_array(entries, tuple(size)), self._table["row"]
        if not (wanted.is_sorted() and len(wanted) == size[0]):
            matrix = matrix[wanted.to_numpy()]
            matrix.sort_indices()
            is_held = np.diff(matrix.indptr) > 0
            keys, bounds = keys[is_held], matrix.indptr[np.append(True, is_held)]
            entries = (matrix.data, matrix.indices, bounds)
            matrix = scipy.sparse.csc_array(entries, (len(wanted), len(keys)))
        return Terms(keys, matrix, np.empty(0, np.int32))
