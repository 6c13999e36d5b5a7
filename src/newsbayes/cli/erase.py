"""The commands that remove articles."""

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
from newsbayes.settings import load_settings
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


@commands.command()
def prune(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would go.")] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Remove the unlabelled articles that are past retention.article_days, as each score does."""
    from newsbayes.operations.pruning import prune as step
    from newsbayes.reports.summaries.prune_summary import pruning_line
    from newsbayes.scoring.delivery import deliver

    (store := Workspace.at(workspace)).require()
    step.article_days(settings := load_settings(store.root))
    if dry_run:
        result = step.preview_pruning(store, settings)
    else:
        with store.lock("score"):
            result = step.prune(store, settings, deliver(store, settings))
        update_overview(store)
    emit(as_json, result, pruning_line(result))
    if result.put_off:
        raise typer.Exit(1)


def _erase_from_prefect(workspace: Workspace, quotations: "Quotations") -> None:

    with any_server(workspace):
        from newsbayes.orchestration.erasing import erase_from_prefect

        erase_from_prefect(workspace, quotations)
