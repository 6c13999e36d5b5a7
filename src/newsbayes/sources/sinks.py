"""Delivering the feed: as one whole file under a prefix, or as an upsert into its own table."""

import json
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl
import sqlalchemy as sa
from sqlalchemy.dialects import mysql

from newsbayes import atomic
from newsbayes.fingerprint import fingerprint
from newsbayes.formats.writing import flat, write_table
from newsbayes.i18n import _
from newsbayes.sources.remote import Address, RemoteError
from newsbayes.text.json_text import cells_json

_ROWS_AT_ONCE = 500
_KEY, _ERASED = "row_id", "erased"
_KEY_CHARS = 64
_ALWAYS = (_KEY, "source_name", "source_id", "final_label", "final_label_from", "own_columns")
"""Columns that every release gave the table, and by which it is known as ours."""
_UNFINISHED = "_unfinished"
_LONGEST_PAUSE_SECONDS = 0.2
# A binary collation can be compared with any other, so a join to the crawler's table just works.
_MYSQL: dict[str, Any] = {
    f"{dialect}_{option}": value
    for dialect in ("mysql", "mariadb")
    for option, value in (("charset", "utf8mb4"), ("collate", "utf8mb4_bin"), ("engine", "InnoDB"))
}
_ID_PREFIX: dict[str, Any] = {"mysql_length": 190, "mariadb_length": 190}


def deliver(
    changes: Iterable[pl.DataFrame],
    address: Address,
    *,
    file: str,
    table: str,
    own_columns: Mapping[str | None, str],
    whole_sources: Collection[str] = (),
) -> str:
    """Where the feed's changes went: into `table` of a database, or to `file` under a prefix.

    They come in lots, which can be gone through again, with `OwnColumns.names` as `own_columns`.
    Of `whole_sources` the changes hold every row, so the table loses any others of theirs.
    Delivering them again changes nothing. Raises RemoteError once the retries are spent.
    """
    if address.is_database:
        address.retrying(lambda: _upsert(changes, address, table, own_columns, whole_sources))
        return f"{address.shown} ({table})"
    with TemporaryDirectory() as folder:
        write_table(changes, Path(folder) / file)
        address.retrying(lambda: _upload(address, Path(folder) / file))
    return f"{address.shown}/{file}"


def has_rows(address: Address, table: str) -> bool:
    """Whether the database has that table, with a whole delivery in it."""

    def attempt() -> bool:
        with address.database(read_only=False) as connection:
            return _is_filled(connection, table)

    return address.retrying(attempt)


def _is_filled(connection: sa.Connection, table: str) -> bool:
    space, _dot, bare = table.rpartition(".")
    exists = partial(sa.inspect(connection).has_table, schema=space or None)
    if not exists(bare) or (connection.dialect.name == "sqlite" and exists(bare + _UNFINISHED)):
        return False
    query = sa.select(sa.literal_column("1", sa.Integer)).select_from(_table(table)).limit(1)
    return connection.execute(query).first() is not None


def _upsert(
    changes: Iterable[pl.DataFrame],
    address: Address,
    name: str,
    own: Mapping[str | None, str],
    whole: Collection[str],
) -> None:
    """Deletes the changed rows and inserts them anew, as every dialect can.

    That is one transaction but in SQLite, where it would lock the crawler out. There each slice
    is committed, and an empty table beside the feed's marks a first filling that has not ended.
    """
    empty = next(iter(changes)).clear()
    with address.database(read_only=False) as connection:
        table = _own_table(connection, name, _for_sql(empty, own).schema)
        takes_turns = connection.dialect.name == "sqlite"
        marker = _table(name + _UNFINISHED, sa.Column("unused", sa.Integer))
        if takes_turns and not _is_filled(connection, name):
            marker.create(connection, checkfirst=True)
        gone = pl.Series(_KEY, list(_keys_of(connection, table, whole)) if whole else [], pl.String)
        for lot in changes if len(gone) else ():
            gone = gone.filter(~gone.is_in(lot[_KEY].implode()))
        erased = pl.concat([empty, gone.to_frame().with_columns(erased=True)], how="diagonal")
        lots = (
            lot.unique(_KEY, keep="last", maintain_order=True) for lot in chain([erased], changes)
        )
        for part in (part for lot in lots for part in lot.iter_slices(_ROWS_AT_ONCE)):
            rows, began = _for_sql(part, own).to_dicts(), time.monotonic()
            connection.execute(table.delete().where(table.c[_KEY].in_(part[_KEY].to_list())))
            if rows:
                connection.execute(table.insert(), rows)
            if takes_turns:
                connection.commit()
                # SQLite has no queue: a writer that waits only looks again now and then.
                time.sleep(min(time.monotonic() - began, _LONGEST_PAUSE_SECONDS))
        if takes_turns:
            marker.drop(connection, checkfirst=True)


def _keys_of(connection: sa.Connection, table: sa.Table, sources: Collection[str]) -> Iterator[str]:
    """The keys of those sources' rows alone, as another workspace may deliver to the table."""
    key, last = table.c[_KEY], ""
    query = sa.select(key, table.c.source_name).order_by(key).limit(10 * _ROWS_AT_ONCE)
    while rows := connection.execute(query.where(key > last)).all():
        yield from (row_id for row_id, source in rows if source in sources)
        last = rows[-1][0]


def _upload(address: Address, local: Path) -> None:
    """It is renamed into place, since only some file systems hide a file until it is whole."""
    system, prefix = address.file_system()
    draft = f"{prefix}/{atomic.UNFINISHED}{local.name}.part"
    with address.file_errors():
        if "s3" in system.protocol:
            # An upload is whole or absent there, and a rename would need the right to delete.
            system.put_file(str(local), f"{prefix}/{local.name}")
            return
        system.makedirs(prefix, exist_ok=True)
        system.put_file(str(local), draft)
        system.mv(draft, f"{prefix}/{local.name}")


def _table(name: str, *parts: sa.schema.SchemaItem) -> sa.Table:
    space, _dot, bare = name.rpartition(".")
    options: dict[str, Any] = {"schema": space or None, "quote": True, "quote_schema": True}
    return sa.Table(bare, sa.MetaData(), *parts, **options, **_MYSQL)


def _own_table(connection: sa.Connection, name: str, schema: pl.Schema) -> sa.Table:
    """The feed's table, made or widened as needed. Any other table of that name is refused."""
    columns = [
        sa.Column(column, sa.Unicode(_KEY_CHARS), primary_key=True, quote=True)
        if column == _KEY
        else sa.Column(column, _sql_type(kind), quote=True)
        for column, kind in schema.items()
    ]
    # For the join to the crawler's table. Either kind of index takes an id of any length.
    index = sa.Index(f"ix_{fingerprint(name)}", "source_id", postgresql_using="hash", **_ID_PREFIX)
    table = _table(name, *columns, index)
    table.create(connection, checkfirst=True)
    found = {
        column["name"] for column in sa.inspect(connection).get_columns(table.name, table.schema)
    }
    if missing := [column for column in _ALWAYS if column not in found]:
        raise RemoteError(
            _(
                "The table {table} is not the feed's own: it has no column {column}. "
                "Under [feed], name a table that does not exist yet."
            ).format(table=name, column=missing[0])
        )
    for column in columns:
        if column.name not in found:
            definition = sa.schema.CreateColumn(column).compile(connection)
            quoted = connection.dialect.identifier_preparer.format_table(table)
            connection.exec_driver_sql(f"ALTER TABLE {quoted} ADD {definition}")
            connection.commit()  # or PostgreSQL would keep readers out for the whole delivery
    return table


def _sql_type(kind: pl.DataType) -> sa.types.TypeEngine[Any]:
    if kind == pl.Boolean:
        return sa.Boolean()
    if kind.is_integer():
        return sa.BigInteger()
    if kind.is_float():
        return sa.Double()
    if isinstance(kind, pl.Datetime):
        zoned = sa.DateTime(timezone=kind.time_zone is not None)
        return zoned.with_variant(mysql.DATETIME(fsp=6), "mysql", "mariadb")
    if kind == pl.Date:
        return sa.Date()
    return sa.UnicodeText().with_variant(mysql.LONGTEXT(), "mysql", "mariadb")


def _for_sql(changes: pl.DataFrame, names: Mapping[str | None, str]) -> pl.DataFrame:
    """The rows that stay, their own columns as one of JSON: a crawled name is no identifier."""
    kept = changes.filter(~pl.col(_ERASED).fill_null(False)).drop(_ERASED)
    own = list(names.values())
    cells = _storable(kept.select(own)).to_dicts() if own else [{}] * kept.height
    if folded := names.get(None):
        cells = [json.loads(row.pop(folded) or "{}") | row for row in cells]
    texts = [
        cells_json({n.replace("\0", ""): cell for n, cell in row.items() if cell is not None})
        for row in cells
    ]
    return _storable(kept.drop(own)).with_columns(pl.Series("own_columns", texts, dtype=pl.String))


def _storable(frame: pl.DataFrame) -> pl.DataFrame:
    return flat(frame).with_columns(
        pl.col(pl.String).str.replace_all("\0", "", literal=True),  # PostgreSQL refuses it
        pl.col(pl.Float32, pl.Float64).fill_nan(None),
    )
