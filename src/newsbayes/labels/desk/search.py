"""Finding stored articles by words, id or URL, each with the class that counts."""

import json
import re
import sqlite3
from dataclasses import dataclass, replace
from typing import Self

from newsbayes.labels.answers import STANDS
from newsbayes.workspace.cache.desk_index import reading_index, searchable
from newsbayes.workspace.folder import Workspace

PAGE = 50
_MOST_WORDS, _LONGEST_WORD = 8, 40
_COLUMNS = "a.id, a.article_id, day, site, source, label, label_from, editor, reprints"


@dataclass(frozen=True)
class Article:
    id: int
    """A later article has a higher one."""
    article_id: str
    day: str
    site: str | None
    source: str | None
    label: str | None
    label_from: str | None
    """source, prediction, review (a workbook), desk, or story (an answer about a reprint)."""
    editor: str | None
    reprints: int | None
    title: str
    body: str
    url: str | None

    @property
    def link(self) -> str | None:
        """The URL, if it is safe to follow."""
        return self.url if self.url and re.match("(?i)https?://", self.url) else None

    @classmethod
    def of(cls, index: sqlite3.Connection, row: sqlite3.Row) -> Self:
        text = index.execute("SELECT title, body, url FROM texts WHERE id = ?", [row["id"]])
        return cls(**dict(row), **dict(text.fetchone()))


@dataclass(frozen=True)
class Search:
    words: str = ""
    """Or an id, or a URL."""
    label: str = ""
    day: str = ""
    source: str = ""
    """Or a site."""
    before: int | None = None
    """The `id` at which the last page ended."""


def search(workspace: Workspace, wanted: Search) -> list[Article]:
    """A page of the articles, the latest first. Every word must occur."""
    filters = {
        "label": "(label = :label OR substr(label, 1, length(:label) + 1) = :label || '/')",
        "day": "day = :day",
        "source": ":source IN (source, site)",
    }
    where = [condition for name, condition in filters.items() if getattr(wanted, name)]
    words = wanted.words.strip()
    values = vars(wanted) | {"words": words, "phrases": _phrases(words)}
    named = "SELECT article_id FROM names WHERE name = :words UNION ALL SELECT :words"
    queries = [("articles AS a", "a.id", [f"article_id IN ({named})"] if words else [])]
    if values["phrases"]:
        joined = "words CROSS JOIN articles AS a ON a.id = words.rowid"
        queries.append((joined, "words.rowid", ["words MATCH :phrases"]))
    with reading_index(workspace) as index:
        rows = []
        for tables, key, own in queries:
            older = [f"{key} < :before"] if wanted.before else []
            condition = " AND ".join([*own, *where, *older]) or "1"
            query = f"SELECT {_COLUMNS} FROM {tables} WHERE {condition} ORDER BY {key} DESC"
            rows += index.execute(f"{query} LIMIT {PAGE}", values).fetchall()
        once = list({row["id"]: row for row in rows}.values())[:PAGE]
        return _with_answers(workspace, [Article.of(index, row) for row in once])


def articles_of(workspace: Workspace, ids: list[str]) -> list[Article]:
    """Those of these articles that are stored, in their order."""
    query = f"SELECT {_COLUMNS} FROM articles AS a WHERE article_id = ?"
    with reading_index(workspace) as index:
        found = [Article.of(index, row) for id in ids for row in index.execute(query, [id])]
    return _with_answers(workspace, found)


def doubtful_labels(workspace: Workspace) -> list[tuple[Article, str]]:
    """Articles whose source's label the live model contradicts, each with the model's class."""
    with reading_index(workspace) as index:
        doubts = dict(map(tuple, index.execute(f"SELECT * FROM doubts LIMIT {2 * PAGE}")))
    found = articles_of(workspace, list(doubts))
    return [(one, doubts[one.article_id]) for one in found if one.label_from == "source"][:PAGE]


def is_complete(workspace: Workspace) -> bool:
    """Whether the index has read every stored article."""
    with reading_index(workspace) as index:
        held = {row[0] for row in index.execute("SELECT name FROM parts")}
    return held.issuperset(workspace.manifest().names("articles"))


def source_names(workspace: Workspace) -> list[str]:
    """The largest sources and sites."""
    with reading_index(workspace) as index:
        return [row[0] for row in index.execute("SELECT name FROM sources ORDER BY rowid")]


def _phrases(words: str) -> str:
    """The query for FTS5, in which nothing that was typed is an operator."""
    typed = [word[:_LONGEST_WORD] for word in words.split()[:_MOST_WORDS]]
    tokens = (re.findall(r"[^\W_]+", word) for word in searchable(typed))
    return " ".join(f'"{" ".join(phrase)}"' for phrase in tokens if phrase)


def _with_answers(workspace: Workspace, articles: list[Article]) -> list[Article]:
    """The articles with the answers that were given since the index last looked."""
    where = f"article_id IN (SELECT value FROM json_each(?)) AND {STANDS}"
    ids = json.dumps([one.article_id for one in articles])
    with reading_index(workspace) as index:
        seen = index.execute("SELECT fingerprint FROM made_from WHERE name = 'last_answer'")
        last = int(next(seen, [0])[0])
    with workspace.database() as database:
        rows = database.rows("answers", f"{where} AND +id > ?", ids, last)
    new = {row["article_id"]: row for row in rows}
    return [
        replace(one, label=answer["labels"][0], label_from="desk", editor=answer["editor"])
        if (answer := new.get(one.article_id))
        else one
        for one in articles
    ]
