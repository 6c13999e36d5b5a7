"""Bring an archive's totals up to date with its labels: what to count and merge, and the result."""

import logging
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes.features.labels import joined, label_counts, parted
from newsbayes.features.sample_counts import Totals
from newsbayes.features.terms import BATCH_CHARS
from newsbayes.features.views import View
from newsbayes.features.vocabulary import Vocabulary
from newsbayes.fingerprint import fingerprint
from newsbayes.i18n import _
from newsbayes.models.training import labels_fingerprint
from newsbayes.training.counting.count import Part
from newsbayes.training.counting.merge import Merge
from newsbayes.workspace.cache.files import DamagedCache
from newsbayes.workspace.cache.totals_cache import COUNTED, TotalsCache
from newsbayes.workspace.store import tables

logger = logging.getLogger(__name__)

_PARTS_A_ROUND = 128  # which bounds the files that wait on disk, and those open at once
_LABEL = ("article_id", "label")


def update_totals(
    cache: TotalsCache,
    labels: pl.DataFrame,
    classes: Sequence[str],
    limit: int,
    count_all: Callable[[Sequence[Part]], object],
    merge_all: Callable[[Sequence[Merge]], object],
) -> dict[View, Totals]:
    """The counts of `labels`, which has `article_id`, `label`, `chars` and `shard`.

    Only the difference from the last totals is counted, in rounds that each end with a commit.
    `classes` are sorted, and `limit` is the most terms that a view keeps.
    """

    def update() -> dict[View, Totals]:
        base, counted = cache.committed()
        for parts in _rounds(_parts(cache, counted, joined(labels))):
            counted = _after(counted, parts)
            generation = fingerprint(labels_fingerprint(counted), list(classes), limit)
            if generation != base:
                count_all([part for part in parts if not cache.has_part(part.name)])
                names = " ".join(part.name for part in parts)
                # Until the last round, the totals may hold a class that is on its way out.
                held = tuple(sorted({*classes, *label_counts(parted(counted))}))
                merge_all([Merge(v, base, generation, names, held, limit) for v in _by_size(cache)])
                cache.commit(base := generation, counted)
        sizes = dict(labels["label"].value_counts().iter_rows())
        class_sizes = np.array([sizes.get(name, 0) for name in classes], np.int64)
        return {view: _read(cache, view, str(base), class_sizes) for view in cache.views}

    try:
        return update()
    except DamagedCache:
        logger.info(_("The cached counts cannot be used, so every article is counted again."))
        cache.clear()
        return update()


def _by_size(cache: TotalsCache) -> list[View]:
    """The views with the most terms first, so that the workers finish together."""
    return sorted(cache.views, key=lambda view: (view.is_end, -view.n, view.unit == "char"))


def _parts(cache: TotalsCache, counted: pl.DataFrame, labels: pl.DataFrame) -> list[Part]:
    """What leads from the counted labels to the wanted ones."""
    entering = labels.join(counted, on=_LABEL, how="anti")
    leaving = counted.join(labels, on=_LABEL, how="anti")
    parts = _batches(entering, 1)
    if leaving.height:
        workspace = cache.tokens.workspace
        stored = leaving.join(tables.article_shards(workspace, workspace.manifest()), "article_id")
        # An article that is gone cannot be subtracted, and most of an archive is not worth it.
        if stored.height < leaving.height or leaving.height + entering.height > labels.height:
            raise DamagedCache(cache.folder)
        parts += _batches(stored, -1)
    return parts


def _batches(rows: pl.DataFrame, sign: int) -> list[Part]:
    """Parts of about a batch each, which split a shard only if it is larger than that."""
    chars = pl.col("chars").cast(pl.Int64) + 1
    rows = rows.select(*COUNTED.names(), "shard").sort("shard", "article_id")
    rows = rows.with_columns(start=chars.cum_sum() - chars)
    shard_start = pl.col("start").min().over("shard")
    number = shard_start // BATCH_CHARS + (pl.col("start") - shard_start) // BATCH_CHARS
    pieces = (
        rows.with_columns(number=number).drop("start").partition_by("number", include_key=False)
    )
    return [Part(fingerprint(labels_fingerprint(piece), sign), piece, sign) for piece in pieces]


def _rounds(parts: Sequence[Part]) -> Iterator[Sequence[Part]]:
    """At least one, since the classes or the limit may have changed where no label has."""
    starts = range(0, max(len(parts), 1), _PARTS_A_ROUND)
    return (parts[start : start + _PARTS_A_ROUND] for start in starts)


def _after(counted: pl.DataFrame, parts: Sequence[Part]) -> pl.DataFrame:
    entering = [part.rows.drop("shard") for part in parts if part.sign > 0]
    leaving = [counted.clear(), *(part.rows.drop("shard") for part in parts if part.sign < 0)]
    staying = counted.join(pl.concat(leaving), on=_LABEL, how="anti")
    return pl.concat([staying, *entering]).sort(_LABEL)


def _read(
    cache: TotalsCache, view: View, generation: str, class_sizes: NDArray[np.int64]
) -> Totals:
    state = cache.state(view, generation)
    with cache.kept_cells(view, generation) as file:
        vocabulary = Vocabulary.of(file.take(~np.uint64(0)), class_sizes, state.min_df)
    spellings = cache.kept_spellings(view, generation)["term"]
    return Totals(vocabulary, state.histogram.unseen_share(state.min_df), spellings)
