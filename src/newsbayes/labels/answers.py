"""Editors' answers: saved at once, and withdrawn by the day.

An editor's answers of one day have one `file_id`, editor://NAME/DAY, as a batch has. So the gate
can name them, and withdrawing them leaves the editor's other days alone.
"""

from collections.abc import Sequence
from datetime import UTC, date, datetime, tzinfo
from itertools import chain, count
from typing import Any

from newsbayes.errors import UserError
from newsbayes.i18n import _
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store.database import Database
from newsbayes.workspace.store.manifest import mark, withdrawn_answers
from newsbayes.workspace.store.tables import EDITOR

STANDS = "NOT is_undone AND NOT withdrawn"
"""The condition on the table `answers` for those that count."""
WAS_READ = f"{STANDS} AND NOT in_group"
"""For those that were given about that very article. Only these can judge a prediction."""


def save_group_answer(
    workspace: Workspace, articles: Sequence[str], label: str, editor: str, zone: tzinfo
) -> None:
    """One class for all these articles, or for none of them if it is cut short."""
    now = datetime.now(UTC)
    with workspace.database(write=True) as database:
        for article in articles:
            put_answer(database, article, [label], editor, now, zone=zone, in_group=True)


def put_answer(
    database: Database,
    article_id: str,
    labels: Sequence[str],
    editor: str,
    now: datetime,
    *,
    zone: tzinfo = UTC,
    turn: int | None = None,
    in_group: bool = False,
) -> None:
    """The main class is first among the labels."""
    day = now.astimezone(zone).date().isoformat()
    stem, withdrawn = f"{EDITOR}{editor}/{day}", withdrawn_answers(database)
    names = chain([stem], (f"{stem}.{number}" for number in count(2)))
    answer = {
        "id": database.last_rowid("answers") + 1,
        "article_id": article_id,
        "labels": list(labels),
        "editor": editor,
        "recorded_at": now.astimezone(UTC).isoformat(),
        "day": day,
        "file_id": next(name for name in names if name not in withdrawn),
        "sequence": database.last_rowid("batches"),
        "turn": turn,
        "in_group": in_group,
        "is_undone": False,
        "withdrawn": False,
    }
    database.put("answers", [answer])


def standing_answers(database: Database, article_id: str) -> list[dict[str, Any]]:
    """Oldest first."""
    return database.rows("answers", f"article_id = ? AND {STANDS}", article_id)


def answers_state(database: Database) -> list[int]:
    """Numbers that change whenever an answer is given, undone, withdrawn or restored."""
    query = "SELECT count(*) FROM answers WHERE {}"
    flags = (database.connection.execute(query.format(flag)) for flag in ("is_undone", "withdrawn"))
    return [database.last_rowid("answers"), *(found.fetchone()[0] for found in flags)]


def set_answers_withdrawn(
    workspace: Workspace,
    name: str,
    first: date | None = None,
    last: date | None = None,
    *,
    withdrawn: bool,
) -> list[str]:
    """The file_ids concerned. `name` is one of them, or editor://NAME for all the editor's days."""
    period = ((first or date.min).isoformat(), (last or date.max).isoformat())
    where = "(file_id = ? OR editor = ?) AND day BETWEEN ? AND ?"
    with workspace.database(write=True) as database:
        if not (found := database.rows("answers", where, name, name.removeprefix(EDITOR), *period)):
            message = _(
                "There are no answers of {name} in that period. `newsbayes editors list` "
                "names the editors."
            )
            raise UserError(message.format(name=name.removeprefix(EDITOR)))
        database.put("answers", (answer | {"withdrawn": withdrawn} for answer in found))
        mark(database, [], "withdrawn")
    return sorted({answer["file_id"] for answer in found})
