"""The `erase` command."""

from typing import TYPE_CHECKING, Annotated

import typer

from newsbayes.cli.common import (
    DEFAULT_WORKSPACE,
    JsonOption,
    WorkspaceOption,
    emit,
    update_overview,
)
from newsbayes.cli.launch import any_server
from newsbayes.reports.summaries.erase_summary import narrate_erasure
from newsbayes.workspace.folder import Workspace

if TYPE_CHECKING:
    from newsbayes.operations.erasing.quotations import Quotations

commands = typer.Typer()

_Many = list[str] | None


@commands.command()
def erase(
    files: Annotated[
        _Many,
        typer.Argument(
            help="Ingested files, folders or sources: all their articles.", metavar="FILE"
        ),
    ] = None,
    urls: Annotated[_Many, typer.Option("--url", help="An article's URL.")] = None,
    ids: Annotated[_Many, typer.Option("--id", help="An article's id, or a source's.")] = None,
    source: Annotated[
        str | None, typer.Option(help="The file or source whose own ids --id gives.")
    ] = None,
    sites: Annotated[_Many, typer.Option("--site", help="A host, with its subdomains.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Erase, and do not only show.")] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Remove articles for good from everything that newsbayes wrote."""
    from newsbayes.operations.erasing import erase as step
    from newsbayes.operations.erasing.erasure import Selection

    store = Workspace.at(workspace)
    chosen = Selection(urls or (), ids or (), sites or (), files or (), source)
    if yes:
        result = step.erase(store, chosen, _erase_from_prefect)
        update_overview(store)
    else:
        result = step.preview_erasure(store, chosen)
    emit(as_json, result, narrate_erasure(result))


def _erase_from_prefect(workspace: Workspace, quotations: "Quotations") -> None:

    with any_server(workspace):
        from newsbayes.orchestration.erasing import erase_from_prefect

        erase_from_prefect(workspace, quotations)
