"""Who said what: each editor's answers a day, and how often second opinions agree."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any

from newsbayes.labels.answers import WAS_READ, standing_answers
from newsbayes.models.intervals import Estimate
from newsbayes.workspace.folder import Workspace

_DAYS = 7
_OPINIONS = 1_000  # the latest, on which agreement is measured


@dataclass(frozen=True)
class Opinions:
    """Two editors' answers about one article, the second given without sight of the first."""

    article_id: str
    first: dict[str, Any]
    second: dict[str, Any]
    is_settled: bool
    """Whether someone has answered since."""

    @property
    def agree(self) -> bool:
        return set(self.first["labels"]) == set(self.second["labels"])


@dataclass
class Work:
    name: str
    by_day: Counter[str] = field(default_factory=Counter)
    agreed: int = 0
    compared: int = 0


@dataclass(frozen=True)
class Team:
    days: list[str]
    editors: list[Work]
    compared: int
    agreement: Estimate
    disagreements: int
    """Those that are not settled."""


def team(workspace: Workspace, today: date) -> Team:
    days = [(today - timedelta(days=back)).isoformat() for back in reversed(range(_DAYS))]
    query = (
        "SELECT editor, day, count(*) FROM answers "
        f"WHERE day >= ? AND {WAS_READ} GROUP BY editor, day"
    )
    with workspace.database() as database:
        work = {row["name"]: Work(row["name"]) for row in database.rows("editors")}
        for name, day, answers in database.connection.execute(query, [days[0]]):
            work.setdefault(name, Work(name)).by_day[day] = answers
    pairs = second_opinions(workspace)
    for pair in pairs:
        for name in {pair.first["editor"], pair.second["editor"]} & work.keys():
            work[name].compared += 1
            work[name].agreed += pair.agree
    agreement = Estimate.of_share(sum(pair.agree for pair in pairs), len(pairs))
    unsettled = sum(not (pair.agree or pair.is_settled) for pair in pairs)
    return Team(days, list(work.values()), len(pairs), agreement, unsettled)


def disagreements(workspace: Workspace) -> list[Opinions]:
    """Those that nobody has settled, the latest first."""
    return [pair for pair in second_opinions(workspace) if not (pair.agree or pair.is_settled)]


def second_opinions(workspace: Workspace) -> list[Opinions]:
    query = (
        "SELECT id, article_id FROM turns WHERE chosen = 'second' AND state = 'answered' "
        f"ORDER BY id DESC LIMIT {_OPINIONS}"
    )
    with workspace.database() as database:
        turns = database.connection.execute(query).fetchall()
    found = []
    for start in range(0, len(turns), 100):  # an answer waits for one of these transactions
        with workspace.database() as database:
            given = [(n, standing_answers(database, id)) for n, id in turns[start : start + 100]]
        for turn, answers in given:
            places = [n for n, answer in enumerate(answers) if answer.get("turn") == turn]
            if places and places[0] and answers[0]["editor"] != answers[places[0]]["editor"]:
                first, second = answers[0], answers[places[0]]
                found.append(Opinions(first["article_id"], first, second, second != answers[-1]))
    return found


def history(workspace: Workspace, article_id: str) -> list[dict[str, Any]]:
    """The desk's answers about an article, the latest first, withdrawn ones too."""
    with workspace.database() as database:
        return database.rows("answers", "article_id = ? AND NOT is_undone", article_id)[::-1]
