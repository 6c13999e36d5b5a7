"""What the catalogue says of an article, worked out from the store."""

import polars as pl

from newsbayes.labels.classes import ClassList
from newsbayes.labels.effective import standing_events
from newsbayes.labels.stories import covering_labels
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.predictions import predictions
from newsbayes.workspace.store import tables
from newsbayes.workspace.store.manifest import Manifest
from newsbayes.workspace.store.stories import stories

LINES = pl.Schema(
    {
        "article_id": pl.String(),
        "ingested_at": pl.Datetime("us", "UTC"),
        "label": pl.String(),  # its own effective one
        "was_labelled": pl.Boolean(),  # whether any label event names it, standing or not
        "came_labelled": pl.Boolean(),  # whether its first batch gave it a label
        "has_unknown": pl.Boolean(),  # a standing label that is not on the list
        "predicted": pl.String(),
        "needs_review": pl.Boolean(),
        "date": pl.Date(),  # of its first prediction
        "has_story": pl.Boolean(),
        "is_queued": pl.Boolean(),  # it needs review, and no label covers it
        # Only of a queued one. An article without a story stands alone.
        "story": pl.UInt64(),
        "confidence": pl.Float64(),
    }
)


def lines_of(
    workspace: Workspace, manifest: Manifest, classes: ClassList, articles: pl.DataFrame
) -> pl.DataFrame:
    """A line for each `article_id` with its `ingested_at`, in their order."""
    ids = articles["article_id"]
    said = tables.labels(workspace, manifest, article_id=ids)
    events = said.select("article_id", "label", "kind", "sequence").collect()
    known = stories(workspace, article_id=ids)
    labels = covering_labels(workspace, manifest, classes, among=ids, known=known)
    unknown = ids.clear()
    if classes.listed and events.height:
        standing = classes.classify_each(standing_events(workspace, manifest, ids))
        unknown = standing.drop_nulls("unknown")["article_id"]
    made = predictions(workspace, ids).select(
        "article_id", "predicted", "needs_review", "date", "confidence"
    )
    found = articles
    for other in (
        labels.select("article_id", "is_own", label=pl.when("is_own").then("label")),
        # A file from a backup may repeat an article.
        made.unique("article_id", keep="last").collect(),
        known,
    ):
        found = found.join(other, on="article_id", how="left", maintain_order="left")
    is_queued = pl.col("needs_review").fill_null(False) & pl.col("is_own").is_null()
    return found.with_columns(
        was_labelled=ids.is_in(events["article_id"].implode()),
        came_labelled=ids.is_in(_came_labelled(workspace, manifest, events).implode()),
        has_unknown=ids.is_in(unknown.implode()),
        has_story=pl.col("story_id").is_not_null(),
        is_queued=is_queued,
        story=pl.when(is_queued).then(pl.coalesce("story_id", "article_id").hash()),
        confidence=pl.when(is_queued).then("confidence"),
    ).select(LINES.names())


def _came_labelled(workspace: Workspace, manifest: Manifest, events: pl.DataFrame) -> pl.Series:
    given = events.filter(kind="source").drop_nulls("label")
    given = given.group_by("article_id").agg(pl.min("sequence"))
    stored = tables.stored(workspace, manifest, "rows", article_id=given["article_id"])
    rows = stored.select("article_id", earlier="sequence").collect().join(given, on="article_id")
    came_before = rows.filter(pl.col("earlier") < pl.col("sequence"))
    return given.join(came_before, on="article_id", how="anti")["article_id"]
