"""Bringing the desk's index up to date with the store."""

import json
import secrets
import sqlite3
import time
from contextlib import suppress
from dataclasses import dataclass

import polars as pl

from newsbayes.fingerprint import fingerprint
from newsbayes.labels.answers import answers_state
from newsbayes.labels.audit import audit_population
from newsbayes.labels.classes import ClassList
from newsbayes.labels.desk.guess import guesses
from newsbayes.labels.desk.order import by_lot, by_worth, contradicted
from newsbayes.labels.draws import answers
from newsbayes.labels.review import review_queue
from newsbayes.labels.stories import covering_labels
from newsbayes.scoring.feed import with_final_label
from newsbayes.settings import Settings
from newsbayes.text.normalise import article_text
from newsbayes.workspace.cache.desk_index import (
    NoIndexError,
    drop_index,
    is_damage,
    reading_index,
    searchable,
    writing_index,
)
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.predictions import prediction_files, predictions
from newsbayes.workspace.registry import open_model, read_registry
from newsbayes.workspace.store import tables
from newsbayes.workspace.store.manifest import Manifest, read_manifest
from newsbayes.workspace.store.rows import rows
from newsbayes.workspace.store.stories import stories, story_files
from newsbayes.workspace.versions import read_out_of_fold, unreadable_file

_STEP_SECONDS = 10  # for which shards are added, before the lock is let go
_FIRST_ID = 2**32  # older articles get the ids below
_SOURCES = 50
_STATE = pl.Schema(
    {
        **dict.fromkeys(("source", "label", "label_from", "editor"), pl.String()),
        "reprints": pl.Int64(),
        "article_id": pl.String(),
    }
)
_SITE = pl.col("url").str.extract(r"(?i)^https?://(?:[^/?#]*@)?(?:www\.)?([^/?#:]+)")
_NEXT_UP = """
SELECT article_id, title, body FROM (
    SELECT * FROM (SELECT article_id FROM queue ORDER BY rowid LIMIT 500)
    UNION SELECT article_id FROM queue WHERE place < 50
    UNION SELECT * FROM (
        SELECT article_id FROM lots WHERE article_id NOT IN (SELECT value FROM json_each(:drawn))
        ORDER BY rowid LIMIT 100
    )
    EXCEPT SELECT article_id FROM guesses WHERE model_version = :live
) CROSS JOIN articles USING (article_id) CROSS JOIN texts USING (id)
"""


@dataclass
class Indexer:
    workspace: Workspace
    state: pl.DataFrame | None = None
    """Each article's source and class, as the index has them."""
    state_from: str = ""
    is_whole: bool = False

    def catch_up(self, settings: Settings) -> None:
        while self.step(settings):
            time.sleep(0.1)  # for an erasure that waits for the lock

    def step(self, settings: Settings) -> bool:
        """Whether there is more to do. The latest articles go first, so that work can start."""
        workspace = self.workspace
        with workspace.lock("desk"):
            classes, live = ClassList.of(workspace, settings), read_registry(workspace).live
            paths = (*prediction_files(workspace), *story_files(workspace))
            files = [(path.name, path.stat().st_mtime_ns) for path in paths]
            with workspace.database() as database:
                manifest = read_manifest(database)
                stored = fingerprint(files, database.state("revision"), live, repr(classes))
                answered = fingerprint(stored, answers_state(database))
            if self.is_whole and answered == self.state_from == _made_from(workspace, "answered"):
                return False
            self.is_whole = False
            try:
                self._follow(manifest, classes, live, stored, answered)
                has_more = self._add_parts(manifest, settings)
                if live:
                    self._guess_ahead(live)
            except sqlite3.DatabaseError as error:
                if not is_damage(error):
                    raise
                drop_index(workspace)
                return True
            self.is_whole = not has_more
            return has_more

    def _follow(
        self, manifest: Manifest, classes: ClassList, live: str | None, stored: str, answered: str
    ) -> None:
        """Makes anew what follows from the store and the answers, whose fingerprints are given."""
        workspace = self.workspace
        with writing_index(workspace) as index:
            made = dict(index.execute("SELECT * FROM made_from"))
            if made.get("stored") != stored:
                _fill(index, "lots", by_lot(audit_population(workspace, classes), self._seed()))
            if made.get("answered") == answered == self.state_from:
                return
            if self.state is None or made.get("answered") != self.state_from:
                held = index.execute(f"SELECT {', '.join(_STATE)} FROM articles").fetchall()
                self.state = pl.DataFrame(held, _STATE, orient="row")
            state = self._state(manifest, classes)
            changed = state.join(self.state, on="article_id", how="semi").join(
                self.state, on=_STATE.names(), how="anti", nulls_equal=True
            )
            index.executemany(
                "UPDATE articles SET source = ?, label = ?, label_from = ?, editor = ?, "
                "reprints = ? WHERE article_id = ?",
                changed.iter_rows(),
            )
            _fill(index, "queue", by_worth(review_queue(workspace, classes), classes))
            if live and not unreadable_file(workspace, live):
                given = state.filter(label_from="source")
                _fill(
                    index, "doubts", contradicted(read_out_of_fold(workspace, live), given, classes)
                )
            now = {"stored": stored, "answered": answered, "last_answer": manifest.last_answer}
            index.executemany("REPLACE INTO made_from VALUES (?, ?)", now.items())
        self.state, self.state_from = state, answered

    def _state(self, manifest: Manifest, classes: ClassList) -> pl.DataFrame:
        workspace = self.workspace
        labels = covering_labels(workspace, manifest, classes)
        made = predictions(workspace).select("article_id", "classes").unique("article_id")
        ids = tables.articles(workspace, manifest).select("article_id")
        sources = rows(workspace, manifest).select("article_id", "source")
        found = with_final_label(ids, labels, made, classes)
        for other in (labels.lazy().select("article_id", "file"), sources):
            found = found.join(other.unique("article_id", keep="first"), "article_id", "left")
        reprints = stories(workspace).with_columns(reprints=pl.len().over("story_id") - 1)
        is_answered = pl.col("article_id").is_in(answers(workspace)["article_id"].implode())
        label_from = (
            pl.when((pl.col("final_label_from") == "review") & ~is_answered)
            .then(pl.lit("story"))
            .when(pl.col("file").str.starts_with(tables.EDITOR))
            .then(pl.lit("desk"))
            .otherwise("final_label_from")
        )
        found = found.join(reprints.lazy(), on="article_id", how="left").with_columns(
            pl.col("source").str.replace(r"^/.*/", ""),  # the machine's folders are not for editors
            label="final_label",
            label_from=label_from,
            editor="reviewed_by",
        )
        return found.select(_STATE.names()).cast(_STATE).collect()

    def _add_parts(self, manifest: Manifest, settings: Settings) -> bool:
        with writing_index(self.workspace) as index:
            held = set(index.execute("SELECT * FROM parts"))
        parts = [("articles", name) for name in manifest.names("articles")]
        last = max((n for n, part in enumerate(parts) if part in held), default=len(parts) - 1)
        order = [*parts[last:], *reversed(parts[: max(last, 0)])]
        order += [("rows", name) for name in reversed(manifest.rows)]
        missing, end = [part for part in order if part not in held], time.time() + _STEP_SECONDS
        for kind, name in missing:
            if time.time() > end:
                return True
            with writing_index(self.workspace) as index:
                if kind == "articles":
                    self._add_shard(index, name, settings, is_older=(kind, name) in parts[:last])
                else:
                    self._add_names(index, name)
                index.execute("INSERT INTO parts VALUES (?, ?)", (kind, name))
        if not missing and held == set(order):
            return False
        with writing_index(self.workspace) as index:
            index.executemany("DELETE FROM parts WHERE kind = ? AND name = ?", held - set(order))
            _count_sources(index)
            [articles] = index.execute("SELECT count(*) FROM articles").fetchone()
        if articles > sum(shard.articles for shard in manifest.articles):  # as after a repair
            drop_index(self.workspace)
            return True
        return False

    def _add_shard(
        self, index: sqlite3.Connection, name: str, settings: Settings, *, is_older: bool
    ) -> None:
        """A shard that was merged from others brings no article again."""
        assert self.state is not None
        shard = tables.scan_parts(self.workspace, "articles", [name]).collect()
        known = "SELECT 1 FROM articles WHERE article_id = ?"
        shard = shard.filter(
            [not index.execute(known, [a]).fetchone() for a in shard["article_id"]]
        )
        end = f"SELECT {'min' if is_older else 'max'}(id) FROM articles"
        edge = index.execute(end).fetchone()[0] or _FIRST_ID
        day = pl.col("ingested_at").dt.convert_time_zone(settings.schedule.timezone).dt.date()
        shard = shard.join(self.state, on="article_id", how="left", maintain_order="left")
        shard = shard.with_columns(
            id=pl.int_range(pl.len()) + (edge - shard.height if is_older else edge + 1),
            day=pl.coalesce(pl.col("published_at").dt.date(), day).cast(pl.String),
            site=_SITE.str.to_lowercase(),
            text=searchable(shard.select(tables.ARTICLE_TEXT).to_series().to_list()),
        )
        _insert(index, "articles", shard.select("id", "day", "site", *_STATE))
        _insert(index, "texts", shard.select("id", "title", "body", "url"))
        _insert(index, "words", shard.select("text", rowid="id"))

    def _add_names(self, index: sqlite3.Connection, part: str) -> None:
        found = tables.scan_parts(self.workspace, "rows", [part])
        names = pl.concat(found.select("article_id", name=name) for name in ("url", "source_id"))
        _insert(index, "names", names.drop_nulls().sort("name").collect(), "OR IGNORE")

    def _guess_ahead(self, live: str) -> None:
        """Guesses for the front of the queue, of each class in it, and of the lots."""
        with self.workspace.database() as database:
            drawn = database.connection.execute(
                "SELECT json_group_array(article_id) FROM desk_draws"
            )
            values = {"live": live, "drawn": drawn.fetchone()[0]}
        with writing_index(self.workspace) as index:
            if next_up := index.execute(_NEXT_UP, values).fetchall():
                texts = [article_text(title, body) for _id, title, body in next_up]
                made = map(
                    vars,
                    guesses(open_model(self.workspace, live), texts, [row[0] for row in next_up]),
                )
                index.execute("DELETE FROM guesses WHERE model_version != ?", [live])
                index.executemany(
                    "INSERT INTO guesses VALUES (?, ?, ?)",
                    (
                        (row[0], live, json.dumps(one))
                        for row, one in zip(next_up, made, strict=True)
                    ),
                )

    def _seed(self) -> int:
        """The lots' seed. It stays, so that a new index gives each article the lot that it had."""
        with self.workspace.database(write=True) as database:
            if (seed := database.state("lots")) is None:
                database.set_state("lots", seed := secrets.randbits(32))
            return int(seed)


def _made_from(workspace: Workspace, name: str) -> str | None:
    """None once the index has been deleted, or a pruning has taken articles out of it."""
    with suppress(NoIndexError), reading_index(workspace) as index:
        for row in index.execute("SELECT fingerprint FROM made_from WHERE name = ?", [name]):
            return str(row[0])
    return None


def _count_sources(index: sqlite3.Connection) -> None:
    index.execute("DELETE FROM sources")
    for column in ("source", "site"):
        index.execute(
            f"INSERT INTO sources SELECT {column}, count(*) FROM articles WHERE {column} NOT NULL "
            f"GROUP BY 1 ORDER BY 2 DESC LIMIT {_SOURCES}"
        )


def _fill(index: sqlite3.Connection, name: str, table: pl.DataFrame) -> None:
    index.execute(f"DELETE FROM {name}")
    _insert(index, name, table)


def _insert(index: sqlite3.Connection, name: str, table: pl.DataFrame, clause: str = "") -> None:
    columns, marks = ", ".join(table.columns), ", ".join("?" * table.width)
    index.executemany(
        f"INSERT {clause} INTO {name} ({columns}) VALUES ({marks})", table.iter_rows()
    )
