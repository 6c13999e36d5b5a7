"""The command that tries a remedy."""

from pathlib import Path
from typing import Annotated

import typer

from newsbayes.cli.common import (
    DEFAULT_WORKSPACE,
    JsonOption,
    WorkersOption,
    WorkspaceOption,
    absolute,
    emit_run,
    with_read_flags,
)
from newsbayes.cli.launch import launch
from newsbayes.formats.records.options import ReadOptions
from newsbayes.workspace.folder import Workspace

commands = typer.Typer()


@commands.command("try")
@with_read_flags
def try_remedy(
    read: ReadOptions,
    snippet: Annotated[Path, typer.Argument(help="A TOML file of settings.")],
    paths: Annotated[
        list[Path] | None,
        typer.Argument(help="Labelled files to measure on.", show_default="stored articles"),
    ] = None,
    workers: WorkersOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Measure what a snippet of settings gains. The live model stays as it is."""
    from newsbayes.reports.summaries.trial_summary import narrate_trial
    from newsbayes.workspace.registry import live_version

    store, given, snippet = Workspace.at(workspace), absolute(paths), snippet.expanduser().resolve()
    live_version(store)
    result = launch(
        "try_remedy", workspace, settings_file=snippet, paths=given, read=read, workers=workers
    )
    emit_run(as_json, result, narrate_trial(result, store.root, snippet), workspace)
