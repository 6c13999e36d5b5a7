"""The workspace in a few numbers."""

from contextlib import suppress

import polars as pl

from newsbayes.errors import UserError
from newsbayes.labels.audit import production_accuracy
from newsbayes.labels.classes import ClassList
from newsbayes.labels.effective import effective_labels
from newsbayes.labels.review import review_queue
from newsbayes.labels.withdrawal import ingested_files
from newsbayes.operations.conclude import local_problems
from newsbayes.reports.promise import basis
from newsbayes.results.status import LiveModel, Status
from newsbayes.scoring.waiting import without_class
from newsbayes.settings import Settings
from newsbayes.training.in_force import in_force
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.predictions import predictions
from newsbayes.workspace.registry import Registry, open_card, read_registry


def read_status(workspace: Workspace, settings: Settings, *, must_exist: bool = False) -> Status:
    """With `must_exist`, a mistyped path is refused, so that a monitor does not find it sound."""
    if must_exist:
        workspace.require()
    classes = ClassList.of(workspace, settings)
    manifest, registry = workspace.manifest(), read_registry(workspace)
    files = ingested_files(workspace)
    labels = effective_labels(workspace, manifest, classes)
    return Status(
        problems=local_problems(workspace),
        production=production_accuracy(workspace, settings),
        files=files.height,
        files_withdrawn=int(files["withdrawn"].sum()),
        rejected=int(files["rejected"].sum()),
        articles=sum(shard.articles for shard in manifest.articles),
        labelled=len(labels),
        waiting=without_class(workspace, manifest, labels).height,
        classes=dict(labels["label"].value_counts().sort("label").iter_rows()),
        predictions=predictions(workspace).select(pl.len()).collect().item(),
        needs_review=review_queue(workspace, classes).height,
        live_model=_live(workspace, registry),
        in_force=in_force(workspace),
        held_back=registry.versions[-1].held_back if registry.versions else (),
    )


def _live(workspace: Workspace, registry: Registry) -> LiveModel | None:
    if not registry.live:
        return None
    facts = dict(registry.entry(registry.live))
    with suppress(UserError, OSError):  # the list of problems names a damaged model
        facts["basis"] = basis(open_card(workspace).crawl)
    return LiveModel(**facts)
