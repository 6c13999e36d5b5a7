"""The stored articles that wait for a class. The data says which; no queue is kept."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from newsbayes.store import tables
from newsbayes.store.labels import effective_labels
from newsbayes.store.predictions import predictions
from newsbayes.store.workspace import Shard, Workspace


@dataclass(frozen=True)
class Waiting:
    """The articles of one shard that have neither a label nor a prediction."""

    shard: Shard
    ids: pl.DataFrame  # article_id

    @property
    def chars(self) -> int:
        return self.shard.chars


def waiting_articles(workspace: Workspace, label_map: Mapping[str, str]) -> list[Waiting]:
    """The articles with neither a label nor a prediction, shard by shard."""
    manifest = workspace.manifest()
    unscored = tables.article_shards(workspace, manifest).join(
        predictions(workspace).select("article_id").collect(), on="article_id", how="anti"
    )
    labelled = effective_labels(workspace, manifest, label_map)
    by_shard = unscored.join(labelled, on="article_id", how="anti").partition_by(
        "shard", as_dict=True
    )
    return [
        Waiting(shard, by_shard[shard.name,].select("article_id"))
        for shard in manifest.articles
        if (shard.name,) in by_shard
    ]
