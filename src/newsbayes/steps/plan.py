"""What a training run has to do, worked out before any text is read."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from newsbayes.errors import UserError
from newsbayes.features.pruning import most_terms
from newsbayes.models.thresholds import target_classes
from newsbayes.models.training import check_classes, version_of
from newsbayes.settings import Settings
from newsbayes.steps.new_classes import waiting_classes
from newsbayes.store import tables
from newsbayes.store.count_cache import CountCache, LabelledShard
from newsbayes.store.labels import effective_labels
from newsbayes.store.text_settings import text_spec
from newsbayes.store.token_cache import TokenCache
from newsbayes.store.totals import Totals
from newsbayes.store.workspace import Manifest, Shard, Workspace


class Plan:
    """The labelled articles of one manifest, and the model that they and the settings make.

    Making a plan writes nothing, and raises UserError where no model could be trained.
    """

    def __init__(self, workspace: Workspace, manifest: Manifest, settings: Settings) -> None:
        self.workspace, self.manifest = workspace, manifest
        self.recipe = settings.chosen_recipe()
        self.text = text_spec(workspace, settings.text)
        self.label_map: Mapping[str, str] = settings.labels.map
        self.labels = effective_labels(workspace, manifest, self.label_map).join(
            tables.article_shards(workspace, manifest), on="article_id", maintain_order="left"
        )
        self.waiting = waiting_classes(workspace, self.labels["label"], settings)
        self.labels = self.labels.filter(~pl.col("label").is_in(list(self.waiting)))
        sizes = self.labels["label"].value_counts().sort("label")
        self.classes: list[str] = sizes["label"].to_list()
        self.class_sizes = sizes["count"].to_numpy().astype(np.int64)
        _check_classes(self.classes, settings.limits.classes)
        target_classes(self.recipe.targets, self.classes)

        by_shard = self.labels.partition_by("shard", as_dict=True)
        self.shards = [shard for shard in manifest.articles if (shard.name,) in by_shard]
        self._parts = [LabelledShard.of(s.name, by_shard[s.name,]) for s in self.shards]
        self.version = version_of(self.recipe, self.text, self.labels)

    @classmethod
    def of(cls, workspace: Workspace, manifest: Manifest, settings: Settings) -> "Plan":
        return cls(workspace, manifest, settings)

    def tokens(self) -> TokenCache:
        return TokenCache.of(self.workspace, self.text)

    def counts(self) -> CountCache:
        return CountCache(self.tokens(), self.recipe.views(), " ".join(self.text.stop_words))

    def totals(self) -> list[Totals]:
        cache, parts = self.counts(), " ".join(self.part_names())
        limit = most_terms(self.recipe.bounds.terms_per_view, len(self.classes))
        return [Totals(cache, view, parts, limit) for view in cache.views]

    def part_names(self) -> list[str]:
        return [part.part for part in self._parts]

    def to_segment(self) -> list[Shard]:
        tokens = self.tokens()
        return [shard for shard in self.shards if not tokens.file(shard.name).exists()]

    def to_count(self) -> list[LabelledShard]:
        counts = self.counts()
        return [part for part in self._parts if not counts.part(part.part).exists()]

    def to_merge(self) -> list[Totals]:
        return [totals for totals in self.totals() if not totals.folder.exists()]

    def pending_chars(self) -> int:
        """How much text has to be segmented or counted."""
        names = {part.shard for part in self.to_count()} | {s.name for s in self.to_segment()}
        return sum(shard.chars for shard in self.shards if shard.name in names)


def _check_classes(classes: list[str], limit: int) -> None:
    check_classes(tuple(classes))
    if len(classes) > limit:
        raise UserError(
            f"There are {len(classes)} classes, and the limit is {limit}.\n"
            "Merge some with map under [labels], or raise classes under [limits]."
        )
