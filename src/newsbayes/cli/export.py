"""`models export`: a model as one file."""

from pathlib import Path
from typing import Annotated

import typer

from newsbayes.cli.common import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption, emit
from newsbayes.errors import UserError
from newsbayes.i18n import _
from newsbayes.workspace.folder import Workspace

commands = typer.Typer()


@commands.command()
def export(
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.")],
    version: Annotated[str | None, typer.Argument(help="By default, the live model.")] = None,
    exact: Annotated[bool, typer.Option("--exact", help="Neither quantise nor prune.")] = False,
    max_mb: Annotated[
        float | None, typer.Option(min=0.01, help="Prune terms until the file is this small.")
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Write a model as one file, which newsbayes.load_model opens without a workspace."""
    from newsbayes.models import portable
    from newsbayes.workspace.registry import open_model

    if exact and max_mb:
        raise UserError(_("An exact model cannot be pruned. Give --exact or --max-mb, not both."))
    model, path = open_model(Workspace.at(workspace), version), output.expanduser().absolute()
    portable.save(model, path, exact=exact, most_bytes=int(max_mb * 1e6) if max_mb else None)
    data = {
        "version": model.version,
        "file": str(path),
        "bytes": path.stat().st_size,
        "exact": exact,
        "terms": sum(entry.terms for entry in model.card.views),
        "terms_kept": sum(entry.terms for entry in portable.load(path).card.views),
    }
    message = _("Wrote {version} to {file}: {size:.1f} MB, {terms_kept:,} of its {terms:,} terms.")
    emit(as_json, data, message.format(size=path.stat().st_size / 1e6, **data))
