"""The command that asks a person for labels."""

from pathlib import Path
from typing import Annotated

import typer

from newsbayes.cli.common import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption, emit
from newsbayes.errors import UserError
from newsbayes.i18n import _
from newsbayes.results import Result
from newsbayes.settings import load_settings
from newsbayes.workspace.folder import Workspace

commands = typer.Typer()


@commands.command()
def review(
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="By default a new workbook in review/.")
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(min=1, help="The most articles: 1000, or 100 with --learn or --class."),
    ] = None,
    learn: Annotated[
        bool, typer.Option("--learn", help="Choose the articles that would teach the model most.")
    ] = False,
    audit: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Draw N recent predictions, to measure accuracy."),
    ] = None,
    of_class: Annotated[
        str | None,
        typer.Option(
            "--class", metavar="NAME", help="Offer this class's articles for finer labels."
        ),
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Export the doubtful articles, least sure first. Ingesting the filled-in file labels them."""
    from newsbayes.labels import review as steps
    from newsbayes.reports.summaries.review_summary import (
        audit_text,
        class_text,
        learning_text,
        review_text,
    )
    from newsbayes.workspace.store.compaction import beside_compaction

    if audit and (learn or limit):
        raise UserError(_("An audit is a random sample of N articles. Drop --learn and --limit."))
    if of_class and (audit or learn):
        raise UserError(_("--class chooses the articles itself. Drop --learn and --audit."))
    store = Workspace.at(workspace)
    settings = load_settings(store.root)

    def export() -> tuple[Result, str]:
        if audit:
            result = steps.audit(store, settings, audit, output)
            return result, audit_text(result, store.root)
        if of_class:
            result = steps.review_class(store, settings, of_class, limit or 100, output)
            return result, class_text(result, store.root, of_class)
        if learn:
            result = steps.review_to_learn(store, settings, limit or 100, output)
            return result, learning_text(result, store.root)
        result = steps.review(store, settings, limit or 1000, output)
        return result, review_text(result, store.root)

    emit(as_json, *beside_compaction(store, export))
