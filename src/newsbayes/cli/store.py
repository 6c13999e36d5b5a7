"""The commands that look at the workspace, or change it without a flow."""

from pathlib import Path
from typing import Annotated

import typer

from newsbayes.cli.common import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption, emit
from newsbayes.settings import SETTINGS_FILE, load_settings
from newsbayes.store.workspace import Workspace

commands = typer.Typer()

FileArgument = Annotated[str, typer.Argument(help="A path, a folder, or an id from `files`.")]


@commands.command()
def init(workspace: WorkspaceOption = DEFAULT_WORKSPACE, as_json: JsonOption = False) -> None:
    """Create a workspace with a commented newsbayes.toml."""
    store = Workspace.at(workspace)
    load_settings(store.root)
    store.create()
    data = {"workspace": store.root, "settings": store.root / SETTINGS_FILE, "inbox": store.inbox}
    emit(as_json, data, "Settings: {settings}\nPut news into: {inbox}".format(**data))


@commands.command()
def files(workspace: WorkspaceOption = DEFAULT_WORKSPACE, as_json: JsonOption = False) -> None:
    """List the files that were ingested, oldest first."""
    from newsbayes.store.withdrawal import ingested_files

    counts = ("rows_read", "added", "updated", "duplicates", "rejected", "labelled")
    ledger = ingested_files(Workspace.at(workspace))
    rows = ledger.select("file_id", "file", "ingested_at", "withdrawn", *counts).to_dicts()
    lines = [
        "{file_id}  {ingested_at:%Y-%m-%d %H:%M} UTC  {rows_read:>9,} rows  {file}".format(**row)
        + "  (withdrawn)" * row["withdrawn"]
        for row in rows
    ]
    emit(as_json, {"files": rows}, "\n".join(lines) or "No file has been ingested.")


@commands.command()
def withdraw(
    file: FileArgument, workspace: WorkspaceOption = DEFAULT_WORKSPACE, as_json: JsonOption = False
) -> None:
    """Take an ingested file's labels out of training. Nothing is deleted."""
    _set_withdrawn(workspace, file, "withdrawn", as_json)


@commands.command()
def restore(
    file: FileArgument, workspace: WorkspaceOption = DEFAULT_WORKSPACE, as_json: JsonOption = False
) -> None:
    """Let a withdrawn file's labels count again."""
    _set_withdrawn(workspace, file, "restored", as_json)


def _set_withdrawn(workspace: Path, name: str, action: str, as_json: bool) -> None:
    from newsbayes.store.withdrawal import set_withdrawn

    found = set_withdrawn(Workspace.at(workspace), name, withdrawn=action == "withdrawn")
    more = f" and {len(found) - 1:,} more" if len(found) > 1 else ""
    emit(as_json, {action: found}, f"{found[0]}{more}: {action}. The next training follows.")
