"""What each incoming row does to the store: added, updated, duplicate or rejected."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes.features.keys import ID_NUMBER, locate
from newsbayes.fingerprint import article_id, url_hash
from newsbayes.i18n import _, mark
from newsbayes.labels.classes import ClassList
from newsbayes.labels.effective import effective_labels
from newsbayes.text.class_names import class_key
from newsbayes.workspace import tables
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.manifest import Manifest

_NOT_STORED = mark("not in this workspace: no stored article has this article_id")
_ERASED = mark("erased: this article was erased from the workspace")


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


@dataclass
class Outcomes:
    """Decides the outcomes of one ingest's rows, which it is given in order."""

    workspace: Workspace
    manifest: Manifest
    erased: pl.Series
    _stored: _Seen = field(default_factory=_Seen)
    _new: _Seen = field(default_factory=_Seen)
    _labelled: _Seen = field(default_factory=_Seen)

    @classmethod
    def against(cls, workspace: Workspace, manifest: Manifest) -> Self:
        erased = tables.stored(workspace, manifest, "erased").collect()["hash"]
        outcomes = cls(workspace, manifest, erased)
        stored = tables.articles(workspace, manifest).select(ID_NUMBER)
        outcomes._stored.add(stored.collect(engine="streaming").to_series().to_numpy())
        return outcomes

    def of(self, batch: pl.DataFrame) -> pl.DataFrame:
        """The batch with an `outcome`.

        A row updates when it brings a known article a new label.
        """
        batch = self._without_erased(batch)
        is_id = pl.col("article_id").str.contains("^[0-9a-f]{32}$")
        batch = batch.with_columns(article_id=pl.when(is_id).then("article_id"))
        numbers = batch.select(ID_NUMBER).to_series()
        values = numbers.fill_null(0).to_numpy()
        stored = self._stored.has(values)
        arriving = pl.select(pl.when(~batch["is_review"] & ~pl.Series(stored)).then(numbers))
        added = self._new.first_sight(arriving.to_series())
        unknown = batch["is_review"] & pl.Series(~stored & ~self._new.has(values))

        keys = _class_keys(batch["label"])
        is_news = keys.is_not_null() & ~(batch["is_repeat"] & pl.Series(stored))
        # This hash lives only as long as the run, so its changing between versions is harmless.
        pairs = pl.select(pl.when(is_news).then(numbers ^ keys.hash())).to_series()
        relabels = pl.Series(self._labelled.first_sight(pairs))
        relabels &= keys.ne_missing(
            self._current_keys(batch["article_id"], relabels & pl.Series(stored))
        )
        return batch.with_columns(
            reason=pl.coalesce("reason", pl.when(unknown).then(pl.lit(_(_NOT_STORED)))),
        ).with_columns(
            outcome=pl.when(pl.col("reason").is_not_null())
            .then(pl.lit("rejected"))
            .when(pl.Series(added))
            .then(pl.lit("added"))
            .when(relabels)
            .then(pl.lit("updated"))
            .otherwise(pl.lit("duplicates"))
        )

    def _without_erased(self, batch: pl.DataFrame) -> pl.DataFrame:
        """Rejects the rows of erased articles, and keeps no excerpt of them."""
        if self.erased.is_empty():
            return batch
        urls = pl.Series([url and url_hash(url) for url in batch["url"]], dtype=pl.String)
        excerpts = [text and article_id("", text) for text in batch["excerpt"]]
        erased = self.erased.implode()
        is_quoted = pl.Series(excerpts, dtype=pl.String).is_in(erased).fill_null(False)
        is_erased = (batch["article_id"].is_in(erased) | urls.is_in(erased)).fill_null(False)
        return batch.with_columns(
            article_id=pl.when(~is_erased).then("article_id"),
            excerpt=pl.when(~is_erased & ~is_quoted).then("excerpt"),
            reason=pl.when(is_erased).then(pl.lit(_(_ERASED))).otherwise("reason"),
        )

    def _current_keys(self, ids: pl.Series, wanted: pl.Series) -> pl.Series:
        """The class that each wanted article had before this ingest."""
        if not wanted.any():
            return pl.repeat(None, len(ids), dtype=pl.String, eager=True)
        current = effective_labels(
            self.workspace, self.manifest, ClassList(), among=ids.filter(wanted)
        )
        joined = ids.to_frame().join(current, on="article_id", how="left", maintain_order="left")
        return _class_keys(joined["label"])


def _class_keys(labels: pl.Series) -> pl.Series:
    keys = {label: class_key(label) for label in labels.drop_nulls().unique()}
    return labels.replace(keys)
