"""Editors, their sign-in links and their sessions. Only a hash of each token is stored."""

import hashlib
import secrets
import unicodedata
from datetime import UTC, datetime, timedelta
from typing import Literal

from newsbayes.errors import UserError
from newsbayes.i18n import _
from newsbayes.labels.answers import STANDS
from newsbayes.results.desk import Editor
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store.database import Database

Kind = Literal["link", "session"]

LIFE: dict[Kind, timedelta] = {"link": timedelta(days=7), "session": timedelta(days=90)}
_LONGEST_NAME = 80


def add_editor(workspace: Workspace, name: str) -> str:
    """The token of a new sign-in link, in place of the editor's unused one."""
    workspace.require()
    has_control = any(unicodedata.category(char) in ("Cc", "Cs") for char in name)
    if has_control or not name or name != name.strip() or len(name) > _LONGEST_NAME:
        message = _("An editor's name is one line of 1 to {most} characters, with no space around.")
        raise UserError(message.format(most=_LONGEST_NAME))
    with workspace.database(write=True) as database:
        if not database.rows("editors", "name = ?", name):
            database.put("editors", [{"name": name, "added_at": datetime.now(UTC).isoformat()}])
        database.delete("tokens", "editor = ? AND kind = 'link'", name)
        return _issue(database, name, "link")


def remove_editor(workspace: Workspace, name: str) -> None:
    """Ends the editor's sessions and frees their article. Their answers stay."""
    workspace.require()
    with workspace.database(write=True) as database:
        if not database.rows("editors", "name = ?", name):
            message = _("There is no editor {name}. `newsbayes editors list` names them.")
            raise UserError(message.format(name=name))
        database.delete("editors", "name = ?", name)
        database.delete("tokens", "editor = ?", name)
        _free_article(database, name)


def list_editors(workspace: Workspace) -> list[Editor]:
    query = f"SELECT editor, count(*), max(recorded_at) FROM answers WHERE {STANDS} GROUP BY editor"
    with workspace.database() as database:
        work = {
            name: {"answers": answers, "last_answer": last}
            for name, answers, last in database.connection.execute(query)
        }
        return [Editor(**row, **work.get(row["name"], {})) for row in database.rows("editors")]


def has_editors(workspace: Workspace) -> bool:
    with workspace.database() as database:
        return bool(database.last_rowid("editors"))


def sign_in(workspace: Workspace, link: str) -> str | None:
    """The token of a new session, if the link is good. It is then used up."""
    with workspace.database() as database:  # a stranger's guess takes no write lock
        if _holder(database, link, "link") is None:
            return None
    with workspace.database(write=True) as database:
        if (name := _holder(database, link, "link")) is None:
            return None
        database.delete("tokens", "hash = ?", _hash(link))
        return _issue(database, name, "session")


def sign_out(workspace: Workspace, session: str) -> None:
    with workspace.database(write=True) as database:
        database.delete("tokens", "hash = ?", _hash(session))


def signed_in(workspace: Workspace, session: str) -> Editor | None:
    with workspace.database() as database:
        name = _holder(database, session, "session")
        return next((Editor(**row) for row in database.rows("editors", "name = ?", name)), None)


def keep_to(workspace: Workspace, name: str, classes: list[str]) -> None:
    """From now on the editor's queue holds only these classes. None at all means every class."""
    with workspace.database(write=True) as database:
        editors = database.rows("editors", "name = ?", name)
        database.put("editors", (editor | {"classes": classes} for editor in editors))
        _free_article(database, name)


def _free_article(database: Database, name: str) -> None:
    held = database.rows("turns", "editor = ? AND state = 'open'", name)
    database.put("turns", (turn | {"state": "lapsed"} for turn in held))


def _issue(database: Database, name: str, kind: Kind) -> str:
    now, token = datetime.now(UTC), secrets.token_urlsafe(32)
    database.delete("tokens", "expires_at < ?", now.isoformat())
    row = {"hash": _hash(token), "editor": name, "kind": kind}
    database.put("tokens", [row | {"expires_at": (now + LIFE[kind]).isoformat()}])
    return token


def _holder(database: Database, token: str, kind: Kind) -> str | None:
    where, now = "hash = ? AND kind = ? AND expires_at > ?", datetime.now(UTC).isoformat()
    found = database.rows("tokens", where, _hash(token), kind, now)
    return found[0]["editor"] if found else None


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
