"""`check`: is every file of the workspace as it was written?"""

from typing import Annotated

import typer

from newsbayes.cli.common import (
    DEFAULT_WORKSPACE,
    JsonOption,
    WorkspaceOption,
    emit,
    update_overview,
)
from newsbayes.i18n import _
from newsbayes.reports.summary import command
from newsbayes.workspace.folder import Workspace

commands = typer.Typer()


@commands.command()
def check(
    repair: Annotated[
        bool, typer.Option("--repair", help="Mend what can be derived from the rest.")
    ] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Read the whole workspace and name each damaged file. Exits with 1 while one is left."""
    from newsbayes.operations import check as step

    store = Workspace.at(workspace)
    result = step.check(store, repair=repair)
    verdict = _("Checked {files:,} files: no damage.")
    if result.damaged:
        verdict = _("Checked {files:,} files: {damaged:,} damaged, {repaired:,} repaired.")
    repaired = sum(damage.repaired for damage in result.damaged)
    lines = [
        verdict.format(files=result.files_checked, damaged=len(result.damaged), repaired=repaired),
        *(f"  {' '.join(damage.message.splitlines())}" for damage in result.damaged),
    ]
    if any(damage.repairable and not damage.repaired for damage in result.damaged):
        lines += [_("To repair what can be:"), f"  {command(store.root, 'check', '--repair')}"]
    emit(as_json, result, "\n".join(lines))
    if repaired:
        update_overview(store)
    if not result.ok:
        raise typer.Exit(1)
