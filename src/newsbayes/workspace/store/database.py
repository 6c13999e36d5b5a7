"""The workspace's SQLite database. Every row carries a checksum, which each reading tests."""

import errno
import json
import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from newsbayes.errors import DamagedFileError
from newsbayes.i18n import AS_CODES

_WAIT_SECONDS = 120
_SYSTEM_ERRORS = {
    sqlite3.SQLITE_FULL: errno.ENOSPC,
    sqlite3.SQLITE_IOERR: errno.EIO,
    sqlite3.SQLITE_BUSY: errno.EBUSY,
    sqlite3.SQLITE_CANTOPEN: errno.EACCES,
    sqlite3.SQLITE_READONLY: errno.EACCES,
}


@dataclass(frozen=True)
class Database:
    """One transaction. Names of tables and conditions come from our code, and values are bound."""

    path: Path
    connection: sqlite3.Connection

    def rows(self, table: str, where: str = "1", *values: object) -> list[dict[str, Any]]:
        """The rows in the order of their rowid, with JSON columns decoded and nulls left out."""
        encoded = self._json_columns(table)
        query = f"SELECT * FROM {table} WHERE {where} ORDER BY rowid"
        cursor = self.connection.execute(query, values)
        names, found = [column[0] for column in cursor.description], []
        for stored in cursor:
            row = {n: value for n, value in zip(names, stored, strict=True) if value is not None}
            if row.pop("checksum", None) != _checksum(row):
                raise DamagedFileError(self.path)
            found.append(row | {name: json.loads(row[name]) for name in encoded if name in row})
        return found

    def put(self, table: str, records: Iterable[BaseModel | Mapping[str, object]]) -> None:
        """Adds the records, each in place of any with the same key."""
        encoded = self._json_columns(table)
        for record in records:
            row = {
                name: json.dumps(value, ensure_ascii=False) if name in encoded else value
                for name, value in plain(record).items()
                if value is not None
            }
            row["checksum"] = _checksum(row)
            self.connection.execute(
                f"REPLACE INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})",
                list(row.values()),
            )

    def delete(self, table: str, where: str = "1", *values: object) -> None:
        self.connection.execute(f"DELETE FROM {table} WHERE {where}", values)

    def last_rowid(self, table: str) -> int:
        return self.connection.execute(f"SELECT max(rowid) FROM {table}").fetchone()[0] or 0

    def state(self, name: str) -> Any:
        """The single value of this name, or None."""
        return next((row["value"] for row in self.rows("state", "name = ?", name)), None)

    def set_state(self, name: str, value: object) -> None:
        self.put("state", [{"name": name, "value": value}])

    def verify(self) -> None:
        """Reads all of it, and raises if it is not as it was written."""
        if self.connection.execute("PRAGMA integrity_check").fetchall() != [("ok",)]:
            raise DamagedFileError(self.path)
        if self.state("schema") != self.schema_checksum():
            raise DamagedFileError(self.path)
        tables = self.connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        for (table,) in tables.fetchall():
            self.rows(table)

    def schema_checksum(self) -> int:
        return _checksum(dict(self.connection.execute("SELECT name, sql FROM sqlite_master")))

    def _json_columns(self, table: str) -> list[str]:
        columns = self.connection.execute(f"PRAGMA table_info({table})")
        return [column[1] for column in columns if column[2].startswith("JSON")]


@contextmanager
def transaction(path: Path, *, write: bool = False) -> Iterator[Database]:
    """Commits when the block ends well. Keep it short: other writers wait for it.

    The journal is SQLite's default and not WAL, which needs shared memory. So the database is one
    file, which works on a network file system and moves by `tar`.
    """
    try:
        with closing(sqlite3.connect(path, _WAIT_SECONDS, isolation_level=None)) as connection:
            connection.execute("PRAGMA secure_delete = ON")
            connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield Database(path, connection)
            connection.execute("COMMIT")
    except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
        raise
    except sqlite3.DatabaseError as error:
        if number := _SYSTEM_ERRORS.get(getattr(error, "sqlite_errorcode", 0) & 0xFF):
            raise OSError(number, os.strerror(number), str(path)) from error
        raise DamagedFileError(path) from error


def plain(record: BaseModel | Mapping[str, object]) -> dict[str, Any]:
    """The record as JSON values. Its messages become codes with values, to suit any language."""
    if isinstance(record, BaseModel):
        return record.model_dump(mode="json", context=AS_CODES)
    return dict(record)


def _checksum(row: Mapping[str, object]) -> int:
    values = [(name, int(v) if isinstance(v, bool) else v) for name, v in sorted(row.items())]
    return zlib.crc32(ascii(values).encode())
