"""A person's answer about one article also covers the rest of its story."""

import polars as pl

from newsbayes.labels.classes import ClassList
from newsbayes.labels.effective import effective_labels
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store import tables
from newsbayes.workspace.store.manifest import Manifest
from newsbayes.workspace.store.stories import stories


def one_a_story(workspace: Workspace, articles: pl.DataFrame) -> pl.DataFrame:
    """The first of these articles from each story.

    It has its `story_id`, and as `reprints` the number of the others. An article that has no story
    yet stands alone, under its own id.
    """
    return (
        articles.join(stories(workspace), on="article_id", how="left", maintain_order="left")
        .with_columns(pl.col("story_id").fill_null(pl.col("article_id")))
        .with_columns(reprints=pl.len().over("story_id") - 1)
        .unique("story_id", keep="first", maintain_order=True)
    )


def covering_labels(
    workspace: Workspace,
    manifest: Manifest,
    classes: ClassList,
    *,
    among: pl.Series | None = None,
    known: pl.DataFrame | None = None,
) -> pl.DataFrame:
    """`effective_labels`, and for each article without one a copy of its story's latest answer.

    The copies, for which `is_own` is false, are for handing back. They are never stored or trained
    on. A caller that has the articles' `stories` may give them as `known`.
    """
    if among is None:
        wanted = members = stories(workspace)
    else:
        wanted = stories(workspace, article_id=among) if known is None else known
        members = stories(workspace, story_id=wanted["story_id"])
    answers = _answers(workspace, manifest, None if among is None else members["article_id"])
    answers = answers.join(members, on="article_id")
    needed = None if among is None else pl.concat([among, answers["article_id"]])
    labels = effective_labels(workspace, manifest, classes, among=needed).with_columns(is_own=True)
    latest = (
        labels.join(answers, on=["article_id", "sequence", "position"])
        .sort("sequence", "position")
        .unique("story_id", keep="last")
        .drop("article_id")
        .with_columns(is_own=False)
    )
    covered = wanted.join(labels, on="article_id", how="anti").join(latest, on="story_id")
    found = pl.concat([labels, covered.select(labels.columns)])
    return found if among is None else found.filter(pl.col("article_id").is_in(among.implode()))


def _answers(workspace: Workspace, manifest: Manifest, among: pl.Series | None) -> pl.DataFrame:
    """The answers that speak for a story. Those that an earlier release stored do not."""
    with workspace.database() as database:
        older = database.state("batches_before_stories") or 0
    is_newer = (pl.col("sequence") > older) | pl.col("editor").is_not_null()
    wanted = {"kind": pl.Series(["review"])} if among is None else {"article_id": among}
    return (
        tables.labels(workspace, manifest, **wanted)
        .filter(is_newer, kind="review")
        .select("article_id", "sequence", "position")
        .collect()
    )
