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
    emit_run,
    with_read_flags,
)
from newsbayes.cli.launch import launch
from newsbayes.errors import UserError
from newsbayes.formats.records.options import ReadOptions
from newsbayes.i18n import _
from newsbayes.workspace.folder import Workspace

commands = typer.Typer()

_DAY = ["%Y-%m-%d"]


@commands.command()
@with_read_flags
def score(
    read: ReadOptions,
    paths: Paths = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A .parquet, .csv, .jsonl or .xlsx file.")
    ] = None,
    date: Annotated[
        datetime | None,
        typer.Option(formats=_DAY, help="The day to file them under, or to score again."),
    ] = None,
    again: Annotated[
        bool, typer.Option("--again", help="Also replace the predictions of other models.")
    ] = False,
    first: Annotated[
        datetime | None, typer.Option("--from", formats=_DAY, help="The first day to score again.")
    ] = None,
    last: Annotated[
        datetime | None, typer.Option("--to", formats=_DAY, help="The last day to score again.")
    ] = None,
    workers: WorkersOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Label the articles that wait in the workspace or, with --output, the given files."""
    from newsbayes.reports.summaries.score_summary import narrate_score
    from newsbayes.workspace.registry import live_version

    store, given = Workspace.at(workspace), absolute(paths)
    live_version(store)
    if bool(given) != bool(output) or (given and (date or again or first or last)):
        raise UserError(
            _(
                "Give both PATH and --output to label files, or neither to score the inbox.\n"
                "--date, --again, --from and --to go with the inbox only."
            )
        )
    if output:
        output = output.expanduser().resolve()
        result = launch(
            "score_files", workspace, paths=given, output=output, read=read, workers=workers
        )
    else:
        from newsbayes.scoring.outdated import check_days

        if again and date and not (first or last):
            date, first, last = None, date, date
        first_day, last_day = (day.date() if day else None for day in (first, last))
        check_days(again, first_day, last_day)  # a slip is answered before Prefect has started
        result = launch(
            "score",
            workspace,
            date=date and date.date(),
            read=read,
            workers=workers,
            again=again,
            first_day=first_day,
            last_day=last_day,
        )
    emit_run(as_json, result, narrate_score(result, store.root), workspace)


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
    from newsbayes.reports.summaries.score_summary import narrate_evaluate
    from newsbayes.workspace.registry import live_version

    store, given = Workspace.at(workspace), absolute(paths)
    live_version(store)
    result = launch(
        "evaluate", workspace, paths=given, read=read, workers=workers, baseline=baseline
    )
    emit_run(as_json, result, narrate_evaluate(result, store.root), workspace)
