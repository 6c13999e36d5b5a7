"""Where the user's news lies on this machine, so that no output is written among it."""

import os
from pathlib import Path

from newsbayes.errors import UserError
from newsbayes.formats.files import discover
from newsbayes.i18n import _
from newsbayes.settings import Settings
from newsbayes.sources.remote import Address
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store.tables import ledger, stored_name


def inbox_files(workspace: Workspace) -> list[Path]:
    return [file.path for file in discover([workspace.inbox])] if workspace.inbox.is_dir() else []


def local_path(address: Address) -> Path | None:
    """The folder or the SQLite file that an address names on this machine, if it does."""
    scheme, separator, path = os.path.expandvars(address.shown).rpartition("://")
    if scheme.partition("+")[0] == "sqlite":
        path = path.removeprefix("/")
    elif separator and scheme not in ("file", "local"):
        return None
    return (address.base / Path(path).expanduser()).resolve()


def check_not_ingested(workspace: Workspace, settings: Settings, output: Path) -> None:
    """Refuses an output that would replace a file of the user's news, or be read as one."""
    sources = (local_path(s.address(workspace.root)) for s in settings.sources if s.url)
    folders = [workspace.inbox.resolve(), *filter(None, sources)]
    files = ledger(workspace, workspace.manifest()).select("file").collect()["file"]
    for path in (output.resolve(), output.parent.resolve() / output.name):  # it may be a link
        if any(map(path.is_relative_to, folders)) or stored_name(path) in files:
            message = _("{file} is among the files that are ingested. Choose another --output.")
            raise UserError(message.format(file=output))
