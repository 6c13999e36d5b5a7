"""How many articles of each class arrived on each day."""

import polars as pl

from newsbayes.labels.classes import ClassList
from newsbayes.labels.effective import effective_labels
from newsbayes.settings import Settings
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.nights import read_nights
from newsbayes.workspace.predictions import predictions
from newsbayes.workspace.registry import read_registry
from newsbayes.workspace.store import tables
from newsbayes.workspace.store.manifest import Manifest


def daily_counts(workspace: Workspace, settings: Settings) -> pl.DataFrame:
    """A row for each `date` and `label`, by today's name: its `articles` and `needs_review`.

    An article that came with a label counts on the day of that ingest, even if it lost the label
    and was scored later. Any other counts on the day of its first prediction. What the first model
    was trained on is an archive, and no day's news.
    """
    manifest, classes = workspace.manifest(), ClassList.of(workspace, settings)
    came = _came_with_labels(workspace, manifest)
    made = predictions(workspace).select("article_id", "date", "predicted", "needs_review")
    scored = made.join(came.lazy(), on="article_id", how="anti")

    times = [night.time for night in read_nights(workspace)[:1]]
    times += [entry.created_at for entry in read_registry(workspace).versions]
    came = came.filter(pl.col("ingested_at") > min(times)) if times else came.clear()
    labels = effective_labels(workspace, manifest, classes, among=came["article_id"])
    labelled = (
        came.lazy()
        .join(labels.lazy().select("article_id", "label"), on="article_id", how="left")
        .join(made.join(came.lazy(), on="article_id", how="semi"), on="article_id", how="left")
        .with_columns(
            date=pl.col("ingested_at").dt.convert_time_zone(settings.schedule.timezone).dt.date(),
            needs_review=pl.col("label").is_null() & pl.col("needs_review"),
        )
    )
    counts = (
        pl.concat([scored, labelled], how="diagonal")
        .group_by("date", "label", "predicted")
        .agg(articles=pl.len().cast(pl.Int64), needs_review=pl.sum("needs_review").cast(pl.Int64))
        .collect(engine="streaming")
        .sort("date", "predicted", descending=True)
    )
    today = classes.today(counts["predicted"].drop_nulls(), counts["label"].drop_nulls())
    names = {old: new for old, new in today.items() if new}  # a dropped class keeps its past
    return (
        counts.group_by("date", pl.col("label").fill_null(pl.col("predicted").replace(names)))
        .agg(pl.sum("articles", "needs_review"))
        .drop_nulls("label")  # it has lost its label, and waits to be scored
        .sort("date", "label")
    )


def _came_with_labels(workspace: Workspace, manifest: Manifest) -> pl.DataFrame:
    """The `article_id` and `ingested_at` of the articles whose first batch gave them a label."""
    given = tables.labels(workspace, manifest).filter(kind="source").drop_nulls("label")
    given = given.group_by("article_id").agg(pl.min("sequence"))
    rows = tables.stored(workspace, manifest, "rows").select("article_id", earlier="sequence")
    came_before = rows.join(given, on="article_id").filter(pl.col("earlier") < pl.col("sequence"))
    return (
        given.join(came_before, on="article_id", how="anti")
        .join(tables.ledger(workspace, manifest), on="sequence")
        .select("article_id", "ingested_at")
        .collect(engine="streaming")
    )
