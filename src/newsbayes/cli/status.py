"""The commands that say how the workspace is."""

import typer

from newsbayes.cli.common import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption, emit
from newsbayes.settings import load_settings
from newsbayes.store.workspace import Workspace

commands = typer.Typer()


@commands.command()
def status(workspace: WorkspaceOption = DEFAULT_WORKSPACE, as_json: JsonOption = False) -> None:
    """The workspace at a glance."""
    from newsbayes.steps.status import read_status

    store = Workspace.at(workspace)
    found = read_status(store, load_settings(store.root).labels.map)
    classes = ", ".join(f"{name} {count:,}" for name, count in found.classes.items())
    live = found.live_model
    lines = [
        f"Workspace    {store.root}",
        f"Files        {found.files:,} read, {found.files_withdrawn:,} withdrawn, "
        f"{found.rejected:,} rows rejected",
        f"Articles     {found.articles:,}, of which {found.labelled:,} labelled and "
        f"{found.waiting:,} waiting to be scored",
        f"Classes      {classes or 'none'}",
        f"Predictions  {found.predictions:,}, of which {found.needs_review:,} wait for review",
        f"Live model   {live.version}: accuracy {live.accuracy:.3f}, macro F1 {live.macro_f1:.3f}"
        if live
        else "Live model   none yet",
        *(f"Held back    at the last training: {reason}" for reason in found.held_back),
    ]
    emit(as_json, found, "\n".join(lines))
