"""The commands of the editors' desk: serving it, and who may use it."""

import sys
import threading
from contextlib import suppress
from datetime import datetime
from typing import Annotated

import typer

from newsbayes.cli.common import (
    DEFAULT_WORKSPACE,
    HostOption,
    JsonOption,
    PortOption,
    WorkspaceOption,
    emit,
)
from newsbayes.i18n import _, lines_of, ngettext
from newsbayes.settings import load_settings
from newsbayes.workspace.folder import Workspace

commands = typer.Typer()

editors = typer.Typer(help="Who may use the desk, and their answers.", no_args_is_help=True)
commands.add_typer(editors, name="editors")

First = Annotated[
    datetime | None, typer.Option("--from", help="The first day.", formats=["%Y-%m-%d"])
]
Last = Annotated[datetime | None, typer.Option("--to", help="The last day.", formats=["%Y-%m-%d"])]


@commands.command()
def desk(
    host: HostOption = None,
    port: PortOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Serve the editors' desk alone, without Prefect. `serve` includes it."""
    from newsbayes.deployments.desk import serving_desk
    from newsbayes.reports.summary import command

    (store := Workspace.at(workspace)).require()
    given = {name: value for name, value in (("host", host), ("port", port)) if value}
    with serving_desk(store, load_settings(store.root, flags={"desk": given})) as url:
        message = _("The desk is at {url}/\nFor a sign-in link: {command}")
        emit(
            False,
            {},
            message.format(url=url, command=command(store.root, "editors", "add", "NAME")),
        )
        sys.stdout.flush()
        with suppress(KeyboardInterrupt):
            threading.Event().wait()


@editors.command()
def add(
    name: str, workspace: WorkspaceOption = DEFAULT_WORKSPACE, as_json: JsonOption = False
) -> None:
    """Print a sign-in link that works once. Run it again for another device."""
    from newsbayes.deployments.desk import desk_url
    from newsbayes.labels.desk.editors import LIFE, add_editor

    store = Workspace.at(workspace)
    url = desk_url(store, load_settings(store.root))
    link = f"{url}/sign-in?token={add_editor(store, name)}"
    message = _("Give {name} this link. It works once, within {days} days:\n{link}")
    text = message.format(name=name, days=LIFE["link"].days, link=link)
    emit(as_json, {"name": name, "link": link}, text)


@editors.command("list")
def list_(workspace: WorkspaceOption = DEFAULT_WORKSPACE, as_json: JsonOption = False) -> None:
    """The editors, and how many answers each has given."""
    from newsbayes.labels.desk.editors import list_editors

    (store := Workspace.at(workspace)).require()
    found = list_editors(store)
    lines = [
        ngettext("{name}: {count:,} answer", "{name}: {count:,} answers", one.answers).format(
            name=one.name, count=one.answers
        )
        for one in found
    ]
    nobody = _("There is no editor yet. Add one with `newsbayes editors add NAME`.")
    data = {"editors": [one.model_dump(mode="json") for one in found]}
    emit(as_json, data, lines_of(lines) if found else nobody)


@editors.command()
def remove(
    name: str, workspace: WorkspaceOption = DEFAULT_WORKSPACE, as_json: JsonOption = False
) -> None:
    """Sign an editor out everywhere, for good. Their answers stay."""
    from newsbayes.labels.desk.editors import remove_editor

    remove_editor(Workspace.at(workspace), name)
    message = _("{name} can no longer use the desk. Their answers stay.")
    emit(as_json, {"removed": name}, message.format(name=name))


@editors.command()
def withdraw(
    name: str,
    first: First = None,
    last: Last = None,
    undo: Annotated[bool, typer.Option("--undo", help="Let them count again.")] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Take an editor's answers, of all days or of some, out of the feed and of training."""
    from newsbayes.cli.store import tell_decided
    from newsbayes.labels.answers import set_answers_withdrawn
    from newsbayes.workspace.store.tables import EDITOR

    (store := Workspace.at(workspace)).require()
    days = (time and time.date() for time in (first, last))
    found = set_answers_withdrawn(store, EDITOR + name, *days, withdrawn=not undo)
    if undo:
        tell_decided(as_json, "restored", found, _("{file}: restored."))
    else:
        tell_decided(as_json, "withdrawn", found, _("{file}: withdrawn."))
