"""What each incoming row does to the store: added, updated, duplicate or rejected."""

import polars as pl

from newsbayes.features.keys import ID_NUMBER
from newsbayes.intake.new_labels import classes_of
from newsbayes.labels.classes import ClassList
from newsbayes.labels.effective import effective_labels
from newsbayes.workspace.cache.lookup import holding, united
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store import parquet
from newsbayes.workspace.store.columns import ARTICLES
from newsbayes.workspace.store.manifest import Manifest


def outcomes(
    workspace: Workspace, manifest: Manifest, said: pl.DataFrame, hashes: pl.Series
) -> pl.Series:
    """The `outcome` of each row, by its `article`, its `main` class and whether that `is_repeat`.

    A row updates when it brings a known article a new label. A review of none is rejected.
    `hashes` are those of the rows' `article_id`, by which the shards that hold them are found.
    """
    article, is_review = pl.col("article"), pl.col("is_review")
    shards = workspace.parts(manifest, "articles")
    shards = holding(workspace, shards, "article_id", united([hashes.to_numpy()]))
    stored = parquet.scan(shards, ARTICLES).select("article_id", article=ID_NUMBER)
    known = stored.filter(article.is_in(said["article"].implode())).collect(engine="streaming")
    is_stored = article.is_in(known["article"].implode())
    arrives = ~is_review & ~is_stored
    is_news = pl.col("main").is_not_null() & ~(pl.col("is_repeat") & is_stored)
    differs = pl.lit(True)
    if (relabelled := known.join(said.filter(is_news), on="article", how="semi")).height:
        labels = effective_labels(workspace, manifest, ClassList(), among=relabelled["article_id"])
        labels = labels.select(article=ID_NUMBER, was=classes_of(labels["label"]))
        said = said.join(labels, on="article", how="left", maintain_order="left")
        differs = pl.col("main").ne_missing(pl.col("was"))
    return said.select(
        outcome=pl.when(
            ~(is_stored | article.is_in(article.filter(arrives).implode())).fill_null(False)
        )
        .then(pl.lit("rejected"))
        .when(arrives & pl.when(arrives).then(article).is_first_distinct())
        .then(pl.lit("added"))
        .when(
            is_news & differs & pl.when(is_news).then(article ^ pl.col("main")).is_first_distinct()
        )
        .then(pl.lit("updated"))
        .otherwise(pl.lit("duplicates"))
    ).to_series()
