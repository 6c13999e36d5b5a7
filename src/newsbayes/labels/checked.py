"""The labels that a person has checked, and that no report should doubt again."""

import polars as pl

from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store import tables


def checked_articles(workspace: Workspace, labels: pl.DataFrame) -> pl.Series:
    """The ids of those effective labels with which a person upheld or corrected an earlier one."""
    answered = labels.lazy().filter(kind="review")
    events = tables.labels(workspace, workspace.manifest()).drop_nulls("label")
    events = events.join(answered, on="article_id", how="semi").select("article_id")
    return events.filter(pl.col("article_id").is_duplicated()).unique().collect().to_series()
