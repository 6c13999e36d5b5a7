"""The `models` commands: the versions, and which is live."""

import typer

from newsbayes.cli import export
from newsbayes.cli.common import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption, emit
from newsbayes.i18n import _
from newsbayes.reports.summaries.models_summary import narrate_models
from newsbayes.settings import load_settings
from newsbayes.workspace.folder import Workspace

commands = typer.Typer()

models = typer.Typer(help="List the model versions, or change which is live.", no_args_is_help=True)
commands.add_typer(models, name="models")
models.add_typer(export.commands)


@models.command("list")
def list_models(
    workspace: WorkspaceOption = DEFAULT_WORKSPACE, as_json: JsonOption = False
) -> None:
    """The versions, oldest first, scored on the same articles, and why each is or is not live."""
    from newsbayes.training import versions

    store = Workspace.at(workspace)
    found = versions.list_models(store, load_settings(store.root))
    emit(as_json, found, narrate_models(found))


@models.command()
def promote(
    version: str, workspace: WorkspaceOption = DEFAULT_WORKSPACE, as_json: JsonOption = False
) -> None:
    """Put this version live, whatever the gate said. It becomes the gate's reference."""
    from newsbayes.training import versions

    store = Workspace.at(workspace)
    versions.promote(store, version)
    emit(as_json, {"live_version": version}, _("{version} is live.").format(version=version))


@models.command()
def rollback(workspace: WorkspaceOption = DEFAULT_WORKSPACE, as_json: JsonOption = False) -> None:
    """Go back to the model that was live before. It stays until you mend the cause or promote."""
    from newsbayes.training import versions

    store = Workspace.at(workspace)
    version = versions.roll_back(store)
    emit(as_json, {"live_version": version}, _("{version} is live again.").format(version=version))


@models.command()
def keep(workspace: WorkspaceOption = DEFAULT_WORKSPACE, as_json: JsonOption = False) -> None:
    """Write the live model's --settings and --recipe into newsbayes.toml, so that they last."""
    from newsbayes.training.in_force import keep_settings

    store = Workspace.at(workspace)
    kept = keep_settings(store)
    text = _("newsbayes.toml now has {settings}.").format(settings=", ".join(kept))
    nothing = _("The live model has no settings of its own to keep.")
    emit(as_json, {"kept": list(kept)}, text if kept else nothing)
