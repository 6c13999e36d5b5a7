"""A new, empty database, and the stamp that names a workspace's format."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.resources import files
from pathlib import Path

from newsbayes import atomic
from newsbayes.workspace.store.database import Database

STAMP = "manifest.json"
"""It holds the format's version and nothing else. Every release looks for that here."""


@contextmanager
def new_database(path: Path | None) -> Iterator[Database]:
    """One in memory, to fill. It appears whole at `path` when the block ends well."""
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript((files(__package__) / "schema.sql").read_text("utf-8"))
        database = Database(path or Path(), connection)
        database.set_state("schema", database.schema_checksum())
        database.set_state("revision", os.urandom(8).hex())
        yield database
        if path:
            connection.commit()
            with atomic.publishing(path) as draft:
                draft.write_bytes(connection.serialize())


def stamp_text(version: int) -> str:
    return json.dumps({"format_version": version}) + "\n"


def write_stamp(root: Path, version: int) -> None:
    atomic.write_text(root / STAMP, stamp_text(version))
