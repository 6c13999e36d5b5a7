"""Deleting the models and reports that are past their retention."""

from pathlib import Path

from newsbayes import atomic
from newsbayes.settings import Settings
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.predictions import latest_day
from newsbayes.workspace.registry import editing_registry
from newsbayes.workspace.report_folders import old_word_folders
from newsbayes.workspace.store.writing import set_aside


def retain(workspace: Workspace, settings: Settings) -> None:
    """Keeps the newest models, the newest of each kind of report, and all that are needed.

    A model that the registry does not know is set aside, never deleted.
    """
    with editing_registry(workspace) as registry:
        known = {entry.version for entry in registry.versions}
        registry.retain(settings.retention.models)
    kept = {entry.version for entry in registry.versions}
    for folder in workspace.model_folders():
        if folder.name not in known:
            set_aside(workspace, folder)
        elif folder.name not in kept:
            atomic.remove(folder)
    decided = [entry for entry in registry.versions if registry.is_decided(entry.version)]
    # A remedy's word list lies in its report, and the settings or a model may name it there.
    texts = [dict(settings.text), *(entry.overrides.get("text", {}) for entry in registry.versions)]
    lists = (text.get(name) for text in texts for name in ("dictionary", "stop_words"))
    needed = [
        workspace.inside(Path(file).expanduser()).resolve()
        for file in (*(entry.report for entry in decided), *filter(None, lists))
    ]
    for kind in workspace.reports.glob("*/"):
        for run in sorted(kind.glob("[0-9]" * 8 + "-*"))[: -settings.retention.reports]:
            if not any(file.is_relative_to(run.resolve()) for file in needed):
                atomic.remove(run)
    for folder in old_word_folders(workspace, latest_day(workspace)):
        atomic.remove(folder)
    for pattern in ("models/", "reports/train/", "predictions/*/"):
        for path in list(workspace.root.glob(f"{pattern}{atomic.UNFINISHED}*")):
            atomic.remove(path)
