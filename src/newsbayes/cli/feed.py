"""The command that hands the classes back."""

from pathlib import Path
from typing import Annotated

import typer

from newsbayes.cli.common import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption, emit
from newsbayes.settings import load_settings
from newsbayes.workspace.folder import Workspace

commands = typer.Typer()


@commands.command()
def feed(
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A .parquet, .csv, .jsonl or .xlsx file.")
    ],
    since: Annotated[
        str | None,
        typer.Option(metavar="CURSOR", help="Only what has changed since a feed gave this cursor."),
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Write every crawled row with its class, and print the cursor for the next time."""
    from newsbayes.reports.summaries.feed_summary import feed_text
    from newsbayes.scoring.feed import write_feed

    store = Workspace.at(workspace)
    result = write_feed(store, load_settings(store.root), output.expanduser().resolve(), since)
    emit(as_json, result, feed_text(result, store.root))
