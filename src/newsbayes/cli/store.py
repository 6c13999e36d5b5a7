"""The commands that look at the workspace, or change it without a flow."""

from pathlib import Path
from typing import Annotated

import typer

from newsbayes.cli.common import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption, emit
from newsbayes.errors import UserError
from newsbayes.models.registry import open_model
from newsbayes.reports.narration import command
from newsbayes.settings import SETTINGS_FILE, load_settings
from newsbayes.store.workspace import Workspace

FileArgument = Annotated[str, typer.Argument(help="A path, a folder, or an id from `files`.")]


def init(workspace: WorkspaceOption = DEFAULT_WORKSPACE, as_json: JsonOption = False) -> None:
    """Create a workspace with a commented newsbayes.toml."""
    store = Workspace.at(workspace)
    load_settings(store.root)
    store.create()
    data = {"workspace": store.root, "settings": store.root / SETTINGS_FILE, "inbox": store.inbox}
    emit(as_json, data, "Settings: {settings}\nPut news into: {inbox}".format(**data))


def status(workspace: WorkspaceOption = DEFAULT_WORKSPACE, as_json: JsonOption = False) -> None:
    """The workspace at a glance."""
    from newsbayes.scoring.status import read_status

    store = Workspace.at(workspace)
    found = read_status(store, load_settings(store.root).labels.map)
    classes = ", ".join(f"{name} {count:,}" for name, count in found.classes.items())
    live = found.live_model
    lines = [
        f"Workspace    {store.root}",
        f"Files        {found.files:,} read, {found.files_withdrawn:,} withdrawn, "
        f"{found.rejected:,} rows rejected",
        f"Articles     {found.articles:,}, of which {found.labelled:,} labelled and "
        f"{found.waiting:,} waiting to be scored",
        f"Classes      {classes or 'none'}",
        f"Predictions  {found.predictions:,}, of which {found.needs_review:,} wait for review",
        f"Live model   {live.version}: accuracy {live.accuracy:.3f}, macro F1 {live.macro_f1:.3f}"
        if live
        else "Live model   none yet",
        *(f"Held back    at the last training: {reason}" for reason in found.held_back),
    ]
    emit(as_json, found, "\n".join(lines))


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


def withdraw(
    file: FileArgument, workspace: WorkspaceOption = DEFAULT_WORKSPACE, as_json: JsonOption = False
) -> None:
    """Take an ingested file's labels out of training. Nothing is deleted."""
    _set_withdrawn(workspace, file, "withdrawn", as_json)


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


def review(
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="By default a new workbook in review/.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, help="The most articles, least sure first.")] = 1000,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Export the doubtful articles. Ingesting the corrected file relabels them."""
    from datetime import datetime

    from newsbayes.scoring.review import review_queue, with_excerpts, write_review

    store = Workspace.at(workspace)
    classes = open_model(store).classes
    queue = review_queue(store, load_settings(store.root).labels.map)
    if output is None:
        output = store.root / "review" / f"review-{datetime.now():%Y%m%d-%H%M%S}.xlsx"
        output.parent.mkdir(exist_ok=True)
    if output.exists():
        raise UserError(f"{output} exists, and may hold corrections. Choose another --output.")
    write_review(with_excerpts(store, queue.head(limit)), classes, output)
    data = {
        "exported": min(limit, queue.height),
        "waiting": queue.height,
        "output": output.resolve(),
    }
    text = (
        "{exported:,} of {waiting:,} doubtful articles are in {output}\n".format(**data)
        + "Fill in corrected_label where you are sure, save, and run:\n  "
        + command(store.root, "ingest", str(data["output"]))
    )
    emit(as_json, data, text)
