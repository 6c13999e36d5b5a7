"""One queue, shared out. A turn is one article before one editor, and holds it for a while.

Some turns are random draws, which measure accuracy, and some are second opinions. An editor
cannot tell them from the rest.
"""

import json
import random
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from newsbayes.labels.answers import STANDS, WAS_READ, put_answer, standing_answers
from newsbayes.results.desk import Editor
from newsbayes.settings import Settings
from newsbayes.settings.service import AUDIT_DAYS
from newsbayes.workspace.cache.desk_index import reading_index
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store.database import Database

_LEASE = timedelta(minutes=15)
_UNDO = timedelta(hours=12)
_DRAWS_WHEN_IDLE = 30  # a day; without them, a short queue would leave accuracy unmeasured
_WAITING_DRAWS = 10  # for the editors of other classes; then no more are drawn
_LATEST_ANSWERS = 2_000  # of which one gets a second opinion
_AT_ONCE = 100

# Of the article `it`. One is taken while it is before someone, or if :editor has skipped it.
_IS_ANSWERED = f"EXISTS (SELECT 1 FROM answers WHERE article_id = it.article_id AND {STANDS})"
_IS_READ = f"EXISTS (SELECT 1 FROM answers WHERE article_id = it.article_id AND {WAS_READ})"
_IS_TAKEN = """EXISTS (SELECT 1 FROM turns WHERE article_id = it.article_id AND (
    state = 'open' AND expires_at > :now OR state = 'skipped' AND editor = :editor))"""
_GIVEN = "(SELECT value AS article_id, key FROM json_each(:articles)) AS it"


class Turn(BaseModel):
    id: int
    article_id: str
    editor: str
    chosen: str
    """unsure, audit or second."""
    state: str = "open"
    """open, answered, skipped or lapsed."""
    expires_at: str


@dataclass(frozen=True)
class Queue:
    """The queue as one editor has it at one moment."""

    workspace: Workspace
    settings: Settings
    editor: Editor
    chance: random.Random = field(default_factory=random.SystemRandom)
    now: datetime = field(default_factory=lambda: datetime.now(UTC))

    def turn(self) -> Turn | None:
        """The editor's open turn, or else a new one. None if nothing waits."""
        with (
            reading_index(self.workspace) as index,
            self.workspace.database(write=True) as database,
        ):
            for turn in self._turns(database, "state = 'open'"):
                if turn.expires_at > self.now.isoformat():
                    return turn
                database.put("turns", [turn.model_copy(update={"state": "lapsed"})])
            if not (found := self._choose(database, index)):
                return None
            turn = Turn(
                id=database.last_rowid("turns") + 1,
                article_id=found[0],
                editor=self.editor.name,
                chosen=found[1],
                expires_at=(self.now + _LEASE).isoformat(),
            )
            database.put("turns", [turn])
            return turn

    def answer(self, article: str, labels: Sequence[str], turn: int | None) -> bool:
        """Whether it is saved: not if the turn's article was erased. Repeating it adds nothing.

        An answer that comes after its turn has lapsed still counts.
        """
        name, zone = self.editor.name, ZoneInfo(self.settings.schedule.timezone)
        with self.workspace.database(write=True) as database:
            if turn is not None and not self._close(database, turn, article, "answered"):
                return False
            given = standing_answers(database, article)
            said = [(a["editor"], a["labels"], a.get("turn")) for a in given]
            if (name, list(labels), turn) not in (said if turn else said[-1:]):
                put_answer(database, article, labels, name, self.now, zone=zone, turn=turn)
            return True

    def skip(self, article: str, turn: int) -> None:
        """The article goes to the other editors."""
        with self.workspace.database(write=True) as database:
            if self._turns(database, "id = ? AND state != 'answered'", turn):
                self._close(database, turn, article, "skipped")

    def undo(self, article: str, turn: int) -> None:
        """Takes back the turn's answer or skip. It is then the editor's open turn again."""
        with self.workspace.database(write=True) as database:
            if self._close(database, turn, article, "open"):
                given = database.rows("answers", "turn = ?", turn)
                database.put("answers", (answer | {"is_undone": True} for answer in given))

    def last(self) -> tuple[Turn, list[str]] | None:
        """The turn that an undo would take back, and its classes. A skip has none."""
        latest = (
            "id = (SELECT id FROM turns WHERE editor = ? AND state IN ('answered', 'skipped') "
            "ORDER BY id DESC LIMIT 1) AND expires_at > ?"
        )
        with self.workspace.database() as database:
            since = (self.now - _UNDO).isoformat()
            for turn in self._turns(database, latest, self.editor.name, since):
                given = database.rows("answers", "turn = ? AND NOT is_undone", turn.id)
                return turn, given[-1]["labels"] if given else []
        return None

    def answered_today(self) -> int:
        query = f"SELECT count(*) FROM answers WHERE day = ? AND editor = ? AND {WAS_READ}"
        with self.workspace.database() as database:
            found = database.connection.execute(query, (self.today.isoformat(), self.editor.name))
            return int(found.fetchone()[0])

    @property
    def today(self) -> date:
        return self._midnight.date()

    @property
    def _midnight(self) -> datetime:
        local = self.now.astimezone(ZoneInfo(self.settings.schedule.timezone))
        return local.replace(hour=0, minute=0, second=0, microsecond=0)

    def _choose(self, database: Database, index: sqlite3.Connection) -> tuple[str, str] | None:
        """The next article, and how it was chosen."""
        options, lot = self.settings.desk, self.chance.random()
        doubtful = self._doubtful(database, index)
        if doubtful or options.audit_share == 1:
            if lot < options.audit_share and (article := self._draw(database, index)):
                return article, "audit"
            is_second = lot >= 1 - options.second_opinion_share
            if is_second and (article := self._second(database, index)):
                return article, "second"
        if doubtful:
            return doubtful, "unsure"
        today = "SELECT article_id FROM desk_draws WHERE drawn_at >= :since"
        drawn = self._select(database, today, since=self._midnight.astimezone(UTC).isoformat())
        may_add = len(drawn) < _DRAWS_WHEN_IDLE
        article = self._draw(database, index, may_add=may_add) if options.audit_share else None
        return (article, "audit") if article else None

    def _doubtful(self, database: Database, index: sqlite3.Connection) -> str | None:
        own = "class IN (SELECT value FROM json_each(?1)) OR ?1 = '[]'"
        query = f"SELECT article_id FROM queue CROSS JOIN articles USING (article_id) WHERE {own}"
        rows = index.execute(f"{query} ORDER BY queue.rowid", [json.dumps(self.editor.classes)])
        while batch := rows.fetchmany(_AT_ONCE):
            if free := self._free(database, [row[0] for row in batch]):
                return free[0]
        return None

    def _draw(
        self, database: Database, index: sqlite3.Connection, *, may_add: bool = True
    ) -> str | None:
        """A drawn article that is not answered yet, or the next by lot.

        The lot passes over nothing. An article that has an answer counts with it, and one of
        another editor's classes waits for that editor.
        """
        if not (first := index.execute("SELECT day FROM lots ORDER BY day LIMIT 1").fetchone()):
            return None
        recent = "SELECT article_id FROM desk_draws AS it WHERE day >= :first"
        waiting = 0
        unanswered = f"{recent} AND NOT {_IS_READ} AND NOT {_IS_TAKEN} ORDER BY +rowid"
        for article in self._select(database, unanswered, first=first[0]):
            if self._lacks_review(index, article):
                if self._has_own_class(index, article):
                    return article
                waiting += 1
        if not may_add:
            return None
        drawn = set(self._select(database, recent, first=first[0]))
        for row in index.execute("SELECT * FROM lots ORDER BY rowid"):
            if (article := row["article_id"]) in drawn:
                continue
            if waiting >= _WAITING_DRAWS or not _is_indexed(index, article):
                break
            database.put("desk_draws", [dict(row) | {"drawn_at": self.now.isoformat()}])
            if self._lacks_review(index, article) and self._free(database, [article], _IS_READ):
                if self._has_own_class(index, article):
                    return str(article)
                waiting += 1
        return None

    def _second(self, database: Database, index: sqlite3.Connection) -> str | None:
        """An article that one other editor has answered lately."""
        query = f"""
            SELECT article_id FROM (
                SELECT article_id FROM answers
                WHERE id > (SELECT max(id) FROM answers) - {_LATEST_ANSWERS}
                AND +day >= :since AND editor != :editor AND turn AND {STANDS}
            ) AS it
            WHERE (SELECT count(*) FROM answers WHERE article_id = it.article_id AND {STANDS}) = 1
            AND NOT {_IS_TAKEN}"""
        since = (self._midnight - timedelta(days=AUDIT_DAYS)).date().isoformat()
        articles = self._select(database, query, since=since)
        self.chance.shuffle(articles)
        return next((a for a in articles if self._has_own_class(index, a)), None)

    def _free(
        self, database: Database, articles: Sequence[str], done: str = _IS_ANSWERED
    ) -> list[str]:
        query = f"SELECT article_id FROM {_GIVEN} WHERE NOT ({done} OR {_IS_TAKEN})"
        return self._select(database, f"{query} ORDER BY key", articles=json.dumps(list(articles)))

    def _has_own_class(self, index: sqlite3.Connection, article: str) -> bool:
        found = index.execute("SELECT label FROM articles WHERE article_id = ?", [article])
        return any(not self.editor.classes or row[0] in self.editor.classes for row in found)

    @staticmethod
    def _lacks_review(index: sqlite3.Connection, article: str) -> bool:
        """Whether no workbook has answered it."""
        query = "SELECT 1 FROM articles WHERE article_id = ? AND label_from IS NOT 'review'"
        return index.execute(query, [article]).fetchone() is not None

    def _select(self, database: Database, query: str, **values: str) -> list[str]:
        values |= {"editor": self.editor.name, "now": self.now.isoformat()}
        return [row[0] for row in database.connection.execute(query, values)]

    def _turns(self, database: Database, where: str, *values: object) -> list[Turn]:
        rows = database.rows("turns", f"editor = ? AND {where}", self.editor.name, *values)
        return [Turn(**row) for row in rows]

    def _close(self, database: Database, number: int, article: str, state: str) -> bool:
        turns = self._turns(database, "id = ? AND article_id = ?", number, article)
        change = {"state": state, "expires_at": (self.now + _LEASE).isoformat()}
        database.put("turns", (turn.model_copy(update=change) for turn in turns))
        return bool(turns)


def _is_indexed(index: sqlite3.Connection, article: str) -> bool:
    return bool(index.execute("SELECT 1 FROM articles WHERE article_id = ?", [article]).fetchone())
