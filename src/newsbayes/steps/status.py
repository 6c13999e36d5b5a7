"""The workspace in a few numbers."""

from collections.abc import Mapping

import polars as pl

from newsbayes.results import Result
from newsbayes.steps.review import review_queue
from newsbayes.steps.score import waiting_articles
from newsbayes.store.labels import effective_labels
from newsbayes.store.predictions import predictions
from newsbayes.store.registry import Entry, read_registry
from newsbayes.store.withdrawal import ingested_files
from newsbayes.store.workspace import Workspace


class Status(Result):
    files: int
    files_withdrawn: int
    rejected: int
    articles: int
    labelled: int
    waiting: int
    classes: dict[str, int]
    predictions: int
    needs_review: int
    live_model: Entry | None
    held_back: tuple[str, ...]
    """Why the latest candidate is not live, if the gate refused it."""


def read_status(workspace: Workspace, label_map: Mapping[str, str]) -> Status:
    manifest, registry = workspace.manifest(), read_registry(workspace)
    files = ingested_files(workspace)
    labels = effective_labels(workspace, manifest, label_map)["label"]
    return Status(
        files=files.height,
        files_withdrawn=int(files["withdrawn"].sum()),
        rejected=int(files["rejected"].sum()),
        articles=sum(shard.articles for shard in manifest.articles),
        labelled=len(labels),
        waiting=sum(part.ids.height for part in waiting_articles(workspace, label_map)),
        classes=dict(labels.value_counts().sort("label").iter_rows()),
        predictions=predictions(workspace).select(pl.len()).collect().item(),
        needs_review=review_queue(workspace, label_map).height,
        live_model=registry.entry(registry.live) if registry.live else None,
        held_back=registry.versions[-1].held_back if registry.versions else (),
    )
