"""The stored articles that wait for a class. The data says which; no queue is kept."""

from dataclasses import dataclass

import polars as pl

from newsbayes.labels.catalogue import IS_WAITING, open_catalogue
from newsbayes.labels.classes import ClassList
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store.manifest import Shard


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
    catalogue = open_catalogue(workspace, classes)
    shards = {shard.name: shard for shard in catalogue.manifest.articles}
    return [
        Waiting(shards[name], catalogue.lines(name, IS_WAITING, "article_id"))
        for name in catalogue.shards(IS_WAITING)
    ]
