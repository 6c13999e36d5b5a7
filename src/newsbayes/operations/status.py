"""The workspace in a few numbers."""

from contextlib import suppress

import polars as pl

from newsbayes.errors import UserError
from newsbayes.labels.accuracy import production_accuracy
from newsbayes.labels.catalogue import IS_WAITING, open_catalogue
from newsbayes.labels.classes import ClassList
from newsbayes.labels.review import queue_size
from newsbayes.labels.withdrawal import ingested_files
from newsbayes.operations.conclude import local_problems
from newsbayes.reports.promise import basis
from newsbayes.results.status import LiveModel, Status
from newsbayes.settings import Settings
from newsbayes.training.in_force import in_force
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.registry import Registry, open_card, read_registry
from newsbayes.workspace.size import daily_growth_bytes, size_bytes


def read_status(workspace: Workspace, settings: Settings, *, must_exist: bool = False) -> Status:
    """With `must_exist`, a mistyped path is refused, so that a monitor does not find it sound."""
    if must_exist:
        workspace.require()
    catalogue = open_catalogue(workspace, ClassList.of(workspace, settings))
    registry, files = read_registry(workspace), ingested_files(workspace)
    labelled = catalogue.totals.drop_nulls("label")
    label = pl.col("label").replace(catalogue.respellings(labelled["label"]))
    sizes = labelled.group_by(label).agg(pl.sum("articles"))
    return Status(
        problems=local_problems(workspace),
        production=production_accuracy(workspace, settings),
        files=files.height,
        files_withdrawn=int(files["withdrawn"].sum()),
        rejected=int(files["rejected"].sum()),
        articles=catalogue.count(pl.lit(True)),
        labelled=int(sizes["articles"].sum()),
        waiting=catalogue.count(IS_WAITING),
        classes=dict(sizes.sort("label").iter_rows()),
        predictions=catalogue.count(pl.col("predicted").is_not_null()),
        needs_review=queue_size(catalogue),
        size_bytes=size_bytes(workspace),
        daily_growth_bytes=daily_growth_bytes(workspace),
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
