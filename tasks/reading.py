"""The tasks that read the user's files."""

from collections.abc import Callable
from pathlib import Path

from newsbayes.ingest.options import ReadOptions
from newsbayes.results import IngestResult
from newsbayes.scoring.files import GivenRows, read_given
from newsbayes.settings import Settings
from newsbayes.store.ingestion import ingest
from newsbayes.store.workspace import Manifest, Workspace
from newsbayes.tasks.step import step


@step("ingest")
def ingest_files(
    workspace: Workspace,
    paths: list[Path] | None,
    settings: Settings,
    flags: ReadOptions | None,
    check: Callable[[Manifest], None] | None = None,
) -> IngestResult:
    return ingest(workspace, paths or [], settings, flags or ReadOptions(), check=check)


@step("read")
def read_files(paths: list[Path], settings: Settings, flags: ReadOptions | None) -> GivenRows:
    return read_given(paths, settings, flags or ReadOptions())
