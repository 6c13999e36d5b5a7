"""cache/desk/: the stored articles in SQLite, so that the desk never reads Parquet.

One process fills it, under the "desk" lock. It can be deleted at any time, and `erase` does so.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import polars as pl

from newsbayes import atomic
from newsbayes.text.normalise import article_text, normalise
from newsbayes.workspace.folder import Workspace

_LAYOUT = 1  # of the tables; a new number makes a new file
_SCHEMA = """
PRAGMA journal_mode = WAL;
-- The parts of the store that are in here, and a fingerprint of what each other table came from.
CREATE TABLE parts (kind TEXT, name TEXT, PRIMARY KEY (kind, name));
CREATE TABLE made_from (name TEXT PRIMARY KEY, fingerprint TEXT);

-- A later article has a higher id. This table is narrow, so that a filter can scan it.
CREATE TABLE articles (
    id INTEGER PRIMARY KEY, article_id TEXT UNIQUE, day TEXT, site TEXT, source TEXT,
    label TEXT, label_from TEXT, editor TEXT, reprints INTEGER
);
CREATE TABLE texts (id INTEGER PRIMARY KEY, title TEXT, body TEXT, url TEXT);
CREATE VIRTUAL TABLE words USING fts5(text, content = '', columnsize = 0);
-- Every row's URL and own id.
CREATE TABLE names (name TEXT, article_id TEXT, PRIMARY KEY (name, article_id)) WITHOUT ROWID;
CREATE TABLE sources (name TEXT, articles INTEGER);

-- What waits for a person, in order: the doubtful predictions, the recent predictions by lot,
-- and the labels that the live model contradicts.
CREATE TABLE queue (article_id TEXT, class TEXT, place INTEGER);
CREATE TABLE lots (
    article_id TEXT, day TEXT, predicted TEXT, needs_review INTEGER, model_version TEXT
);
CREATE INDEX lots_by_day ON lots (day);
CREATE TABLE doubts (article_id TEXT, class TEXT);
-- The live model's guesses for the articles that come next.
CREATE TABLE guesses (article_id TEXT PRIMARY KEY, model_version TEXT, guess TEXT);
"""


class NoIndexError(Exception):
    """The index is still to be made."""


def index_file(workspace: Workspace) -> Path:
    return workspace.cache / "desk" / f"index-{_LAYOUT}.db"


@contextmanager
def reading_index(workspace: Workspace) -> Iterator[sqlite3.Connection]:
    """Rows come by name. An index that is damaged is deleted, and so is made again."""
    try:
        with closing(_connect(index_file(workspace))) as index:
            index.row_factory = sqlite3.Row
            yield index
    except sqlite3.DatabaseError as error:
        if is_damage(error):
            drop_index(workspace)
        elif getattr(error, "sqlite_errorcode", 0) & 0xFF != sqlite3.SQLITE_CANTOPEN:
            raise
        raise NoIndexError from error


@contextmanager
def writing_index(workspace: Workspace) -> Iterator[sqlite3.Connection]:
    """One transaction, of an index that is made if need be. The caller holds the "desk" lock."""
    if not (file := index_file(workspace)).exists():
        drop_index(workspace)
        with atomic.publishing(file) as draft, closing(sqlite3.connect(draft)) as new:
            new.executescript(_SCHEMA)
    with closing(_connect(file)) as index, index:
        index.execute("PRAGMA synchronous = NORMAL")
        index.execute("PRAGMA cache_size = -100000")  # KiB
        yield index


def forget_articles(workspace: Workspace, ids: pl.Series, parts: Iterable[str]) -> None:
    """Takes them out, so that the desk stays open meanwhile. The caller holds the "desk" lock.

    The store's `parts` that held them are read again, so any that is still stored comes back.
    """
    if not index_file(workspace).exists():
        return
    named = "article_id IN (SELECT value FROM json_each(?))"
    try:
        with writing_index(workspace) as index:
            for part in ids.to_frame().iter_slices():
                values = [json.dumps(part.to_series().to_list())]
                query = f"SELECT id, title, body FROM articles JOIN texts USING (id) WHERE {named}"
                found = index.execute(query, values).fetchall()
                texts = searchable([article_text(title, body) for _id, title, body in found])
                index.executemany(
                    "INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)",
                    zip((row[0] for row in found), texts, strict=True),
                )
                index.executemany("DELETE FROM texts WHERE id = ?", (row[:1] for row in found))
                for table in ("articles", "names", "queue", "lots", "guesses"):
                    index.execute(f"DELETE FROM {table} WHERE {named}", values)
            index.executemany("DELETE FROM parts WHERE name = ?", ([name] for name in parts))
            index.execute("DELETE FROM made_from")
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise
        drop_index(workspace)


def drop_index(workspace: Workspace) -> None:
    atomic.remove(index_file(workspace).parent)


def is_damage(error: sqlite3.DatabaseError) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def searchable(texts: list[str]) -> pl.Series:
    """The texts as FTS5 gets them. Each Han character is a token and a word is a phrase of them,
    so a search finds it however a segmenter would have cut the sentence."""
    plain = pl.Series(list(map(normalise, texts)), dtype=pl.String)
    return plain.str.replace_all(r"\p{Han}", " $0 ")


def _connect(file: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{file.as_uri()}?mode=rw", 30, uri=True)
