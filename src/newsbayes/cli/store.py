"""The commands that create a workspace, list its files, and decide whose labels count."""

from collections.abc import Sequence
from typing import Annotated, Any
from zoneinfo import ZoneInfo

import typer

from newsbayes.cli.common import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption, emit
from newsbayes.i18n import _, mark, ngettext
from newsbayes.settings import load_settings
from newsbayes.workspace.folder import Workspace

commands = typer.Typer()

Files = Annotated[
    list[str], typer.Argument(help="Paths, folders, sources, or ids from `files`.", metavar="FILE")
]

_WITHDRAWN, _AUTHORITATIVE = mark("(withdrawn)"), mark("(authoritative)")


@commands.command()
def init(workspace: WorkspaceOption = DEFAULT_WORKSPACE, as_json: JsonOption = False) -> None:
    """Create a workspace with a commented newsbayes.toml."""
    store = Workspace.at(workspace)
    load_settings(store.root)
    store.create()
    data = {"workspace": store.root, "settings": store.settings_file, "inbox": store.inbox}
    emit(as_json, data, _("Settings: {settings}\nPut news into: {inbox}").format(**data))


@commands.command()
def files(workspace: WorkspaceOption = DEFAULT_WORKSPACE, as_json: JsonOption = False) -> None:
    """List each batch that was read from a file or a source, oldest first."""
    from newsbayes.labels.withdrawal import ingested_files

    rows = (
        ingested_files(Workspace.at(workspace))
        .select(
            *("file_id", "file", "ingested_at", "withdrawn", "authoritative", "reader_version"),
            *("rows_read", "added", "updated", "duplicates", "rejected", "labelled"),
        )
        .to_dicts()
    )
    zone = ZoneInfo(load_settings(Workspace.at(workspace).root).schedule.timezone)
    lines = "\n".join(_file_line(row, zone) for row in rows)
    emit(as_json, {"files": rows}, lines or _("No file has been ingested."))


@commands.command()
def withdraw(
    names: Files, workspace: WorkspaceOption = DEFAULT_WORKSPACE, as_json: JsonOption = False
) -> None:
    """Take the labels read so far from these files out of training. Nothing is deleted."""
    from newsbayes.labels.withdrawal import set_withdrawn

    found = set_withdrawn(Workspace.at(workspace), *names, withdrawn=True)
    tell_decided(as_json, "withdrawn", found, _("{file}: withdrawn."))


@commands.command()
def restore(
    names: Files, workspace: WorkspaceOption = DEFAULT_WORKSPACE, as_json: JsonOption = False
) -> None:
    """Let the labels of withdrawn files count again."""
    from newsbayes.labels.withdrawal import set_withdrawn

    found = set_withdrawn(Workspace.at(workspace), *names, withdrawn=False)
    tell_decided(as_json, "restored", found, _("{file}: restored."))


@commands.command()
def authoritative(
    names: Files,
    undo: Annotated[bool, typer.Option("--undo", help="Make them ordinary files again.")] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Let these files' labels overrule other files and earlier reviews."""
    from newsbayes.labels.withdrawal import set_authoritative

    found = set_authoritative(Workspace.at(workspace), *names, authoritative=not undo)
    if undo:
        tell_decided(as_json, "ordinary", found, _("{file}: no longer authoritative."))
    else:
        tell_decided(as_json, "authoritative", found, _("{file}: authoritative."))


def _file_line(entry: dict[str, Any], zone: ZoneInfo) -> str:
    line = _("{file_id}  {time}  {rows:>9,} rows  {file}").format(
        time=f"{entry['ingested_at'].astimezone(zone):%Y-%m-%d %H:%M}",
        rows=entry["rows_read"],
        **entry,
    )
    marks = [_(_WITHDRAWN)] * entry["withdrawn"] + [_(_AUTHORITATIVE)] * entry["authoritative"]
    return "  ".join([line, *marks])


def tell_decided(as_json: bool, key: str, found: Sequence[str], sentence: str) -> None:
    lines = [sentence.format(file=file) for file in found[:10]]
    if more := len(found) - len(lines):
        rest = ngettext("So is {count:,} more file.", "So are {count:,} more files.", more)
        lines.append(rest.format(count=more))
    when = _(
        "This counts in the next feed, and in the model after the next training: tonight's, or "
        "`newsbayes train`."
    )
    emit(as_json, {key: found}, "\n".join([*lines, when]))
