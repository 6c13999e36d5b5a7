"""The commands that label articles with the live model."""

from datetime import datetime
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
    emit,
    with_read_flags,
)
from newsbayes.cli.launch import launch
from newsbayes.errors import UserError
from newsbayes.ingest.options import ReadOptions
from newsbayes.reports.score_summary import narrate_evaluate, narrate_score
from newsbayes.store.registry import live_version
from newsbayes.store.workspace import Workspace

commands = typer.Typer()


@commands.command()
@with_read_flags
def score(
    read: ReadOptions,
    paths: Paths = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A .parquet, .csv, .jsonl or .xlsx file.")
    ] = None,
    date: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="The day to file them under.")
    ] = None,
    workers: WorkersOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Label the articles that wait in the workspace or, with --output, the given files."""
    store, given = Workspace.at(workspace), absolute(paths)
    live_version(store)
    if bool(given) != bool(output) or (given and date):
        raise UserError(
            "Give both PATH and --output to label files, or neither to score the inbox.\n"
            "--date goes with the inbox only."
        )
    if output:
        output = output.expanduser().resolve()
        result = launch(
            "score_files", workspace, paths=given, output=output, read=read, workers=workers
        )
    else:
        result = launch("score", workspace, date=date and date.date(), read=read, workers=workers)
    emit(as_json, result, narrate_score(result, store.root).text())


@commands.command()
@with_read_flags
def evaluate(
    read: ReadOptions,
    paths: Annotated[list[Path], typer.Argument(help="Labelled files or folders.")],
    workers: WorkersOption = None,
    baseline: BaselineOption = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Hold the live model against labelled files, which are not stored."""
    store, given = Workspace.at(workspace), absolute(paths)
    live_version(store)
    result = launch(
        "evaluate", workspace, paths=given, read=read, workers=workers, baseline=baseline
    )
    emit(as_json, result, narrate_evaluate(result, store.root).text())
