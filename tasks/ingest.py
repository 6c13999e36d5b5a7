"""Files and sources into the store."""

from collections.abc import Callable, Sequence
from pathlib import Path

from prefect import task

from newsbayes.formats.records.options import ReadOptions
from newsbayes.intake import ingest as step
from newsbayes.results.ingest import IngestResult
from newsbayes.settings import Settings
from newsbayes.tasks import TIMED
from newsbayes.tasks.parse import read_all
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store.manifest import Manifest


@task(task_run_name="ingest", **TIMED)
def ingest(
    workspace: Workspace,
    paths: Sequence[Path],
    settings: Settings,
    read: ReadOptions | None,
    *,
    again: bool = False,
    check: Callable[[Manifest], None] | None = None,
) -> IngestResult:
    """`check` sees the store as it would be. If it raises, nothing is stored."""
    flags = read or ReadOptions()
    return step.ingest(
        workspace, paths, settings, flags, again=again, check=check, read_all=read_all
    )
