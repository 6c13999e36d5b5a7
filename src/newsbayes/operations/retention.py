"""Deleting the models and reports that are past their retention."""

from pathlib import Path

from newsbayes import atomic
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.registry import editing_registry
from newsbayes.workspace.report_folders import old_word_folders
from newsbayes.workspace.writing import set_aside


def retain(workspace: Workspace, *, models: int, reports: int) -> None:
    """Keeps this many of the newest models, and of each kind of report, and all that are needed.

    A model that the registry does not know is set aside, never deleted.
    """
    with editing_registry(workspace) as registry:
        known = {entry.version for entry in registry.versions}
        registry.retain(models)
    kept = {entry.version for entry in registry.versions}
    for folder in workspace.model_folders():
        if folder.name not in known:
            set_aside(workspace, folder)
        elif folder.name not in kept:
            atomic.remove(folder)
    needed = {
        Path(entry.report).parent.name
        for entry in registry.versions
        if registry.is_decided(entry.version)
    }
    for kind in workspace.reports.glob("*/"):
        for run in sorted(kind.glob("[0-9]" * 8 + "-*"))[:-reports]:
            if run.name not in needed:
                atomic.remove(run)
    for folder in old_word_folders(workspace):
        atomic.remove(folder)
    for pattern in ("models/", "reports/train/", "predictions/*/"):
        for path in list(workspace.root.glob(f"{pattern}{atomic.UNFINISHED}*")):
            atomic.remove(path)
