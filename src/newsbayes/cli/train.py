"""The `train` command."""

from pathlib import Path
from typing import Annotated

import typer

from newsbayes.cli.common import (
    DEFAULT_WORKSPACE,
    BaselineOption,
    JsonOption,
    Paths,
    WorkersOption,
    WorkspaceOption,
    absolute,
    emit_run,
    with_read_flags,
)
from newsbayes.cli.launch import launch
from newsbayes.formats.records.options import ReadOptions
from newsbayes.models.recipes import RecipeName
from newsbayes.workspace.folder import Workspace

commands = typer.Typer()


@commands.command()
@with_read_flags
def train(
    read: ReadOptions,
    paths: Paths = None,
    recipe: Annotated[RecipeName | None, typer.Option(help="In place of the setting.")] = None,
    settings: Annotated[
        Path | None, typer.Option(help="A TOML file whose settings win, such as the study's.")
    ] = None,
    workers: WorkersOption = None,
    baseline: BaselineOption = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Ingest, segment, count, estimate and evaluate; put the model live unless it is worse."""
    result = launch(
        "train",
        workspace,
        paths=absolute(paths),
        recipe=recipe,
        read=read,
        settings_file=settings and settings.resolve(),
        workers=workers,
        baseline=baseline,
    )
    from newsbayes.reports.summaries.train_summary import narrate_train

    emit_run(as_json, result, narrate_train(result, Workspace.at(workspace).root), workspace)
