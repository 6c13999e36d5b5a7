"""What each incoming row does to the store: added, updated, duplicate or rejected."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes.features.keys import ID_NUMBER, locate
from newsbayes.store import tables
from newsbayes.store.labels import effective_labels
from newsbayes.store.workspace import Manifest, Workspace
from newsbayes.text.class_names import class_key

_NOT_STORED = "not in this workspace: no stored article has this article_id"


class _Seen:
    """A set of 64-bit numbers, at eight bytes each: sorted runs that merge as they grow."""

    def __init__(self) -> None:
        self._runs: list[NDArray[np.uint64]] = []

    def has(self, numbers: NDArray[np.uint64]) -> NDArray[np.bool_]:
        found = np.zeros(len(numbers), np.bool_)
        for run in self._runs:
            found |= locate(run, numbers)[1]
        return found

    def add(self, numbers: NDArray[np.uint64]) -> None:
        while self._runs and len(self._runs[-1]) <= len(numbers):
            numbers = np.concatenate([self._runs.pop(), numbers])
        self._runs.append(np.sort(numbers))

    def first_sight(self, numbers: pl.Series) -> NDArray[np.bool_]:
        """Adds the numbers, and tells which of them were new. Nulls never are."""
        first = (numbers.is_first_distinct() & numbers.is_not_null()).to_numpy()
        values = numbers.fill_null(0).to_numpy()
        new: NDArray[np.bool_] = first & ~self.has(values)
        self.add(values[new])
        return new


class Judge:
    """Sees one ingest's rows in order."""

    def __init__(self, workspace: Workspace, manifest: Manifest) -> None:
        self._workspace, self._manifest = workspace, manifest
        self._stored, self._new, self._labelled = _Seen(), _Seen(), _Seen()
        stored = tables.articles(workspace, manifest).select(ID_NUMBER)
        self._stored.add(stored.collect(engine="streaming").to_series().to_numpy())

    def outcomes(self, batch: pl.DataFrame) -> pl.DataFrame:
        """The batch with an `outcome`. A row updates when it brings a known article a new label."""
        is_id = pl.col("article_id").str.contains("^[0-9a-f]{32}$")
        batch = batch.with_columns(article_id=pl.when(is_id).then("article_id"))
        numbers = batch.select(ID_NUMBER).to_series()
        values = numbers.fill_null(0).to_numpy()
        stored = self._stored.has(values)
        arriving = pl.select(pl.when(~batch["is_review"] & ~pl.Series(stored)).then(numbers))
        added = self._new.first_sight(arriving.to_series())
        unknown = batch["is_review"] & pl.Series(~stored & ~self._new.has(values))

        keys = _class_keys(batch["label"])
        # This hash lives only as long as the run, so its changing between versions is harmless.
        pairs = pl.select(pl.when(keys.is_not_null()).then(numbers ^ keys.hash())).to_series()
        relabels = pl.Series(self._labelled.first_sight(pairs))
        relabels &= keys.ne_missing(
            self._current_keys(batch["article_id"], relabels & pl.Series(stored))
        )
        return batch.with_columns(
            reason=pl.coalesce("reason", pl.when(unknown).then(pl.lit(_NOT_STORED)))
        ).with_columns(
            outcome=pl.when(pl.col("reason").is_not_null())
            .then(pl.lit("rejected"))
            .when(pl.Series(added))
            .then(pl.lit("added"))
            .when(relabels)
            .then(pl.lit("updated"))
            .otherwise(pl.lit("duplicates"))
        )

    def _current_keys(self, ids: pl.Series, wanted: pl.Series) -> pl.Series:
        """The class that each wanted article had before this ingest."""
        if not wanted.any():
            return pl.repeat(None, len(ids), dtype=pl.String, eager=True)
        current = effective_labels(self._workspace, self._manifest, {}, among=ids.filter(wanted))
        joined = ids.to_frame().join(current, on="article_id", how="left", maintain_order="left")
        return _class_keys(joined["label"])


def _class_keys(labels: pl.Series) -> pl.Series:
    keys = {label: class_key(label) for label in labels.drop_nulls().unique()}
    return labels.replace(keys)
