"""How many articles of each class arrived on each day."""

import polars as pl

from newsbayes.labels.catalogue import open_catalogue
from newsbayes.labels.classes import ClassList
from newsbayes.settings import Settings
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.nights import read_nights
from newsbayes.workspace.registry import read_registry


def daily_counts(workspace: Workspace, settings: Settings) -> pl.DataFrame:
    """A row for each `date` and `label`, by today's name: its `articles` and `needs_review`.

    An article that came with a label counts on the day of that ingest, even if it lost the label
    and was scored later. Any other counts on the day of its first prediction. What the first model
    was trained on is an archive, and no day's news.
    """
    catalogue = open_catalogue(workspace, classes := ClassList.of(workspace, settings))
    scored = catalogue.totals.filter(~pl.col("came_labelled")).drop_nulls("date").drop("label")

    times = [night.time for night in read_nights(workspace)[:1]]
    times += [entry.created_at for entry in read_registry(workspace).versions]
    came = catalogue.totals.filter("came_labelled")
    came = came.filter(pl.col("ingested_at") > min(times)) if times else came.clear()
    labelled = came.with_columns(
        pl.col("label").replace(catalogue.respellings(came["label"])),
        date=pl.col("ingested_at").dt.convert_time_zone(settings.schedule.timezone).dt.date(),
        needs_review=pl.col("label").is_null() & pl.col("needs_review"),
    )
    counts = (
        pl.concat([scored, labelled], how="diagonal")
        .group_by("date", "label", "predicted")
        .agg(pl.sum("articles"), needs_review=pl.col("articles").filter("needs_review").sum())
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
