"""What the store holds at one moment: the parts of its tables, and the batches that it read."""

import os
from collections.abc import Iterable
from datetime import datetime
from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict

from newsbayes.workspace.store.database import Database

Table = Literal["articles", "rows", "repeats", "labels", "rejected", "erased", "pruned"]
TABLES: tuple[Table, ...] = get_args(Table)


class Shard(BaseModel):
    """An immutable file of articles, named for their ids."""

    model_config = ConfigDict(frozen=True)

    name: str
    articles: int
    chars: int


class Batch(BaseModel):
    """The rows of one delivery: a file, the lines appended to one, or a database's changes."""

    model_config = ConfigDict(frozen=True)

    sequence: int
    file_id: str
    """Its name for people."""
    file: str
    """A URL, or a path. One inside the workspace is relative, so that the workspace can move."""
    source: str
    """The `source_name` of its rows in the feed."""
    ingested_at: datetime
    reader_version: int
    previous: tuple[int, ...] = ()
    """The batches of the version of its file that it took the place of."""
    last_position: int = 0
    rows_read: int = 0
    added: int = 0
    updated: int = 0
    duplicates: int = 0
    rejected: int = 0
    labelled: int = 0
    withdrawn: bool = False
    authoritative: bool = False
    replaced: bool = False
    """Whether a later batch stands in for it, so that rows which only it held are gone."""


class Manifest(BaseModel):
    """A snapshot. Its parts stay on disk while the reader holds the lock of a run."""

    model_config = ConfigDict(frozen=True)

    articles: tuple[Shard, ...] = ()
    rows: tuple[str, ...] = ()
    repeats: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    rejected: tuple[str, ...] = ()
    erased: tuple[str, ...] = ()
    pruned: tuple[str, ...] = ()
    batches: tuple[Batch, ...] = ()
    withdrawn: tuple[str, ...] = ()
    """The file_id of each withdrawn batch, and of editors' withdrawn answers."""
    last_answer: int = 0

    @property
    def last_sequence(self) -> int:
        return self.batches[-1].sequence if self.batches else 0

    def names(self, table: Table) -> tuple[str, ...]:
        """The names of a table's parts."""
        if table == "articles":
            return tuple(shard.name for shard in self.articles)
        names: tuple[str, ...] = getattr(self, table)
        return names


_latest: dict[str, Manifest] = {}
"""By its revision, the manifest that was read last. A run asks for it many times."""


def read_manifest(database: Database) -> Manifest:
    revision = database.state("revision")
    if not (manifest := _latest.get(revision)):
        parts: dict[str, list[object]] = {table: [] for table in TABLES}
        for part in database.rows("parts"):
            parts[part["kind"]].append(part if part["kind"] == "articles" else part["name"])
        batches = database.rows("batches")
        ids = {batch["file_id"] for batch in batches if batch["withdrawn"]}
        withdrawn = sorted(ids | withdrawn_answers(database))
        manifest = Manifest.model_validate({**parts, "batches": batches, "withdrawn": withdrawn})
        _latest.clear()
        _latest[revision] = manifest
    return manifest.model_copy(update={"last_answer": database.last_rowid("answers")})


def withdrawn_answers(database: Database) -> set[str]:
    """Their file_ids."""
    found = database.connection.execute("SELECT DISTINCT file_id FROM answers WHERE withdrawn")
    return {name for (name,) in found}


def write_manifest(database: Database, before: Manifest, after: Manifest) -> None:
    """Lists the parts of `after`, and its new batches. The caller holds the "store" lock."""
    for table in TABLES:
        if after.names(table) != before.names(table):
            parts = after.articles if table == "articles" else None
            listed = map(dict, parts) if parts else ({"name": n} for n in after.names(table))
            database.delete("parts", "kind = ?", table)
            database.put("parts", ({"kind": table, **part} for part in listed))
    database.put("batches", after.batches[len(before.batches) :])
    pairs = zip(before.batches, after.batches, strict=False)
    mark(database, [old.sequence for old, new in pairs if new.replaced > old.replaced], "replaced")


def mark(database: Database, sequences: Iterable[int], flag: str, value: bool = True) -> None:
    """Sets a flag of these batches. Every change of the manifest ends here, for its revision."""
    rows = [row for n in sequences for row in database.rows("batches", "sequence = ?", n)]
    database.put("batches", ({**row, flag: value} for row in rows))
    database.set_state("revision", os.urandom(8).hex())
