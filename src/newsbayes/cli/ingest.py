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
from newsbayes.errors import UserError
from newsbayes.i18n import _
from newsbayes.ingest.options import ReadOptions
from newsbayes.reports.ingest_summary import narrate_ingest
from newsbayes.settings import load_settings
from newsbayes.settings.sources import options_for
from newsbayes.store.workspace import Workspace

commands = typer.Typer()

_PREVIEWED_FILES = 20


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
    store = Workspace.at(workspace)
    if dry_run:
        _preview(store, paths or [store.inbox], read, as_json)
    else:
        result = launch("ingest", workspace, paths=absolute(paths), read=read, again=again)
        emit_run(as_json, result, narrate_ingest(result, store.root), store.root)


def _preview(store: Workspace, paths: list[Path], read: ReadOptions, as_json: bool) -> None:
    from newsbayes.ingest.files import discover
    from newsbayes.ingest.preview import preview
    from newsbayes.store.labels import recorded_labels

    settings, found = load_settings(store.root), discover(paths)
    known = recorded_labels(store, store.manifest())
    # A first corpus with a folder for each class is meant as it is read.
    if not known and len(folders := {f.folder_label for f in found if f.folder_label}) > 1:
        known = folders
    previews = [
        preview(
            file,
            options_for(file.path, settings.read, settings.sources, read),
            settings.limits,
            known,
        )
        for file in found[:_PREVIEWED_FILES]
    ]
    if previews and all(shown.error for shown in previews):
        raise UserError(previews[0].error)
    data = {"files": len(found), "previews": [shown.model_dump(mode="json") for shown in previews]}
    ending = _("{shown} of {count} files shown. Nothing was stored.").format(
        shown=len(previews), count=len(found)
    )
    emit(as_json, data, "\n\n".join([*(shown.render() for shown in previews), ending]))
