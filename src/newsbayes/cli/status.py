"""The commands that say how the workspace is, and that settle its problems."""

from typing import Annotated

import typer

from newsbayes.cli.common import (
    DEFAULT_WORKSPACE,
    JsonOption,
    WorkspaceOption,
    emit,
    update_overview,
)
from newsbayes.cli.launch import importing
from newsbayes.i18n import _
from newsbayes.settings import load_settings
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.report_folders import is_outdated

commands = typer.Typer()


@commands.command()
def status(
    check: Annotated[
        bool, typer.Option("--check", help="Exit with 1 while there is a problem.")
    ] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """The workspace at a glance, and what needs a person."""
    with importing():
        from newsbayes.operations.status import read_status
        from newsbayes.reports.summaries.status_summary import narrate_status
        from newsbayes.workspace.store.compaction import beside_compaction

    store = Workspace.at(workspace)
    settings = load_settings(store.root)
    found = beside_compaction(store, lambda: read_status(store, settings, must_exist=check))
    emit(as_json, found, narrate_status(found, store.root))
    if is_outdated(store, (problem.id for problem in found.problems)):
        update_overview(store)  # a cause has come or gone without a command
    if check and found.problems:
        raise typer.Exit(1)


@commands.command()
def dismiss(
    names: Annotated[list[str], typer.Argument(help="Each a problem's id, subject or kind.")],
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Take problems off the list. One that ends and comes back is listed again."""
    from newsbayes.operations import problems

    store = Workspace.at(workspace)
    dismissed = problems.dismiss(store, names)
    lines = [_("Dismissed {kind}: {subject}").format(**dict(problem)) for problem in dismissed]
    emit(as_json, {"dismissed": [problem.id for problem in dismissed]}, "\n".join(lines))
