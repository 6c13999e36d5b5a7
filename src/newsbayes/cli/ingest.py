"""The `ingest` command."""

from pathlib import Path
from typing import Annotated

import typer

from newsbayes.cli.common import (
    DEFAULT_WORKSPACE,
    JsonOption,
    Paths,
    WorkspaceOption,
    absolute,
    emit,
    emit_run,
    with_read_flags,
)
from newsbayes.cli.launch import launch
from newsbayes.formats.records.options import ReadOptions
from newsbayes.i18n import _
from newsbayes.settings import load_settings
from newsbayes.workspace.folder import Workspace

commands = typer.Typer()


@commands.command()
@with_read_flags
def ingest(
    read: ReadOptions,
    paths: Paths = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show how the files would be read; store nothing.")
    ] = False,
    again: Annotated[
        bool, typer.Option("--again", help="Also read the files that were read before.")
    ] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Read files or folders, by default the inbox and the sources, into the article store."""
    from newsbayes.reports.summaries.ingest_summary import narrate_ingest

    store = Workspace.at(workspace)
    if dry_run:
        _preview(store, paths or [], read, as_json)
    else:
        result = launch("ingest", workspace, paths=absolute(paths), read=read, again=again)
        emit_run(as_json, result, narrate_ingest(result, store.root), store.root)


def _preview(store: Workspace, paths: list[Path], read: ReadOptions, as_json: bool) -> None:
    from newsbayes.intake.preview import preview_ingest
    from newsbayes.reports.summaries.preview_summary import render_preview

    previews, count = preview_ingest(store, paths, load_settings(store.root), read)
    data = {"files": count, "previews": [shown.model_dump(mode="json") for shown in previews]}
    ending = _("{shown} of {count} files shown. Nothing was stored.").format(
        shown=len(previews), count=count
    )
    emit(as_json, data, "\n\n".join([*map(render_preview, previews), ending]))
