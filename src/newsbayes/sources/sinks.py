"""Delivering the feed: as one whole file under a prefix, or as an upsert into its own table."""

import json
from collections.abc import Collection, Sequence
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

_ROWS_AT_ONCE = 500
_KEY, _ERASED = "row_id", "erased"
_KEY_CHARS = 64
# A binary collation can be compared with any other, so a join to the crawler's table just works.
_MYSQL: dict[str, Any] = {
    f"{dialect}_{option}": value
    for dialect in ("mysql", "mariadb")
    for option, value in (("charset", "utf8mb4"), ("collate", "utf8mb4_bin"), ("engine", "InnoDB"))
}
_ID_PREFIX: dict[str, Any] = {"mysql_length": 190, "mariadb_length": 190}


def deliver(
    changes: pl.DataFrame,
    address: Address,
    *,
    file: str,
    table: str,
    own_columns: Sequence[str],
    whole_sources: Collection[str] = (),
) -> str:
    """Where the feed's changes went: into `table` of a database, or to `file` under a prefix.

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
    """Whether the database has that table, with anything in it."""
    space, _dot, bare = table.rpartition(".")

    def attempt() -> bool:
        with address.database(read_only=False) as connection:
            query = (
                sa.select(sa.literal_column("1", sa.Integer)).select_from(_table(table)).limit(1)
            )
            exists = sa.inspect(connection).has_table(bare, space or None)
            return exists and connection.execute(query).first() is not None

    return address.retrying(attempt)


def _upsert(
    changes: pl.DataFrame, address: Address, name: str, own: Sequence[str], whole: Collection[str]
) -> None:
    """One transaction deletes the changed rows and inserts them anew, as every dialect can."""
    latest = changes.unique(_KEY, keep="last", maintain_order=True)
    with address.database(read_only=False) as connection:
        table = _own_table(connection, name, _for_sql(latest.clear(), own).schema)
        if whole:
            # Another workspace may deliver to the same table.
            held = connection.execute(sa.select(table.c[_KEY], table.c.source_name))
            keys = pl.Series(_KEY, [key for key, source in held if source in whole], pl.String)
            gone = keys.to_frame().join(latest, on=_KEY, how="anti").with_columns(erased=True)
            latest = pl.concat([gone, latest], how="diagonal").select(latest.columns)
        for part in latest.iter_slices(_ROWS_AT_ONCE):
            connection.execute(table.delete().where(table.c[_KEY].in_(part[_KEY].to_list())))
            if rows := _for_sql(part, own).to_dicts():
                connection.execute(table.insert(), rows)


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
    """The feed's table, made if it is missing. Any other table of that name is refused."""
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
    if missing := [column for column in schema if column not in found]:
        raise RemoteError(
            _(
                "The table {table} is not the feed's own: it has no column {column}. "
                "Under [feed], name a table that does not exist yet."
            ).format(table=name, column=missing[0])
        )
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


def _for_sql(changes: pl.DataFrame, own: Sequence[str]) -> pl.DataFrame:
    """The rows that stay, their own columns as one of JSON: a crawled name is no identifier."""
    kept = changes.filter(~pl.col(_ERASED).fill_null(False)).drop(_ERASED)
    cells = flat(kept.select(own)).to_dicts() if own else [{}] * kept.height
    present = ({name: cell for name, cell in row.items() if cell is not None} for row in cells)
    texts = [json.dumps(row, ensure_ascii=False, default=str) for row in present]
    return (
        flat(kept.drop(own))
        .with_columns(pl.Series("own_columns", texts, dtype=pl.String))
        .with_columns(
            pl.col(pl.String).str.replace_all("\x00", "", literal=True),  # PostgreSQL refuses it
            pl.col(pl.Float32, pl.Float64).fill_nan(None),
        )
    )
