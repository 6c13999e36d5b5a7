"""problems.json: the trouble that runs came upon, kept until its cause is gone."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime

from pydantic import BaseModel

from newsbayes import atomic
from newsbayes.results.problems import Problem
from newsbayes.versioned import read_versioned
from newsbayes.workspace.folder import Workspace

_FORMAT_VERSION = 1


class ProblemLog(BaseModel):
    format_version: int = _FORMAT_VERSION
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
    path = workspace.problems_file
    return read_versioned(path, ProblemLog, _FORMAT_VERSION) if path.exists() else ProblemLog()


@contextmanager
def editing_problem_log(workspace: Workspace) -> Iterator[ProblemLog]:
    with workspace.lock("problems"):
        log = read_problem_log(workspace)
        before = log.model_copy(deep=True)
        yield log
        if log != before:
            atomic.write_text(workspace.problems_file, log.model_dump_json(indent=1))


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
