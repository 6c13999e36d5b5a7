"""The trouble that runs came upon, kept until its cause is gone."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime

from pydantic import BaseModel

from newsbayes.results.problems import Problem
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store.database import Database, plain


class ProblemLog(BaseModel):
    noted: list[Problem] = []
    """What only a run could see. The other problems are derived from the store each time."""
    first_seen: dict[str, datetime] = {}
    """By id, for every open problem."""
    alerted: list[str] = []
    dismissed: list[str] = []

    def keep_only(self, problems: Iterable[Problem]) -> None:
        """Forgets every other problem, and what was done about it."""
        since = {problem.id: problem.since for problem in problems}
        self.noted = [problem for problem in self.noted if problem.id in since]
        self.first_seen = {key: self.first_seen.get(key, time) for key, time in since.items()}
        self.alerted = [key for key in self.alerted if key in since]
        self.dismissed = [key for key in self.dismissed if key in since]


def read_problem_log(workspace: Workspace) -> ProblemLog:
    with workspace.database() as database:
        return _read(database)


@contextmanager
def editing_problem_log(workspace: Workspace) -> Iterator[ProblemLog]:
    """One transaction."""
    with workspace.database(write=True) as database:
        before = _read(database)
        yield (log := before.model_copy(deep=True))
        if log != before:
            noted = {problem.id: plain(problem) for problem in log.noted}
            times = plain(log)["first_seen"]
            database.delete("problems")
            for key in dict.fromkeys([*noted, *times, *log.alerted, *log.dismissed]):
                done = {"alerted": key in log.alerted, "dismissed": key in log.dismissed}
                row = {"id": key, "noted": noted.get(key), "first_seen": times.get(key), **done}
                database.put("problems", [row])


def _read(database: Database) -> ProblemLog:
    rows = database.rows("problems")
    return ProblemLog(
        noted=[row["noted"] for row in rows if "noted" in row],
        first_seen={row["id"]: row["first_seen"] for row in rows if "first_seen" in row},
        alerted=[row["id"] for row in rows if row["alerted"]],
        dismissed=[row["id"] for row in rows if row["dismissed"]],
    )


def note_problems(
    workspace: Workspace, kind: str, found: Iterable[Problem], checked: Iterable[str] | None = None
) -> None:
    """Stores what a check of one kind found, in place of what it found before.

    `checked` holds the subjects that it looked at, if not all; the others' problems stay.
    """
    fresh = {problem.id: problem for problem in found}
    subjects = None if checked is None else set(checked)
    if not fresh and all(old.kind != kind for old in read_problem_log(workspace).noted):
        return
    with editing_problem_log(workspace) as log:
        kept = [
            old
            for old in log.noted
            if old.id not in fresh
            and (old.kind != kind or (subjects is not None and old.subject not in subjects))
        ]
        gone = {old.id for old in log.noted} - {old.id for old in kept} - set(fresh)
        log.noted = [*kept, *fresh.values()]
        log.first_seen = {
            **{key: problem.since for key, problem in fresh.items()},
            **{key: time for key, time in log.first_seen.items() if key not in gone},
        }
        log.alerted = [key for key in log.alerted if key not in gone]
        log.dismissed = [key for key in log.dismissed if key not in gone]


def note_alerted(workspace: Workspace, problems: Iterable[Problem]) -> None:
    """An alert has told of these, so no later run's will."""
    with editing_problem_log(workspace) as log:
        log.alerted = sorted({*log.alerted, *(problem.id for problem in problems)})
