"""The review queue, and the workbook in which a person corrects labels."""

from collections.abc import Mapping

import polars as pl

from newsbayes.store import tables
from newsbayes.store.labels import effective_labels
from newsbayes.store.predictions import predictions
from newsbayes.store.workspace import Workspace

_EXCERPT_CHARS = 1_000


def review_queue(workspace: Workspace, label_map: Mapping[str, str]) -> pl.DataFrame:
    """The predictions that need review and have no label yet, least confident first."""
    doubtful = predictions(workspace).filter("needs_review").collect()
    labelled = effective_labels(
        workspace, workspace.manifest(), label_map, among=doubtful["article_id"]
    )
    return doubtful.join(labelled, on="article_id", how="anti").sort("confidence", "article_id")


def with_excerpts(workspace: Workspace, queue: pl.DataFrame) -> pl.DataFrame:
    """The columns that a person needs to decide."""
    bodies = (
        tables.articles(workspace, workspace.manifest())
        .filter(pl.col("article_id").is_in(queue["article_id"].implode()))
        .select("article_id", body=pl.col("body").str.head(_EXCERPT_CHARS))
        .collect(engine="streaming")
    )
    return queue.join(bodies, on="article_id", maintain_order="left").select(
        "predicted",
        pl.col("confidence").round(2),
        "runner_up",
        "title",
        "body",
        "url",
        "article_id",
    )
