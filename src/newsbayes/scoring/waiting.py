"""The stored articles that wait for a class. The data says which; no queue is kept."""

from dataclasses import dataclass

import polars as pl

from newsbayes.labels.classes import ClassList
from newsbayes.labels.effective import effective_labels
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.predictions import predictions
from newsbayes.workspace.store import tables
from newsbayes.workspace.store.manifest import Manifest, Shard


@dataclass(frozen=True)
class Waiting:
    """The articles of one shard that have neither a label nor a prediction."""

    shard: Shard
    ids: pl.DataFrame  # article_id

    @property
    def chars(self) -> int:
        return self.shard.chars


def waiting_articles(workspace: Workspace, classes: ClassList) -> list[Waiting]:
    """The articles with neither a label nor a prediction, shard by shard."""
    manifest = workspace.manifest()
    labels = effective_labels(workspace, manifest, classes)
    by_shard = without_class(workspace, manifest, labels).partition_by("shard", as_dict=True)
    return [
        Waiting(shard, by_shard[shard.name,].select("article_id"))
        for shard in manifest.articles
        if (shard.name,) in by_shard
    ]


def without_class(workspace: Workspace, manifest: Manifest, labels: pl.DataFrame) -> pl.DataFrame:
    """The `article_id` and `shard` of the articles with none of these labels and no prediction."""
    scored = predictions(workspace).select("article_id").collect()
    unscored = tables.article_shards(workspace, manifest).join(scored, on="article_id", how="anti")
    return unscored.join(labels, on="article_id", how="anti")
