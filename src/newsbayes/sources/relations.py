"""A table, a view or a query: its columns and its key, and the SQL that differs between servers."""

from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import mysql, postgresql

from newsbayes.formats.records.columns import find_column
from newsbayes.formats.records.faults import FileError
from newsbayes.formats.records.options import ReadOptions
from newsbayes.i18n import _

Expression = sa.ColumnElement[Any]

_MYSQL = ("mysql", "mariadb")
_MYSQL_TIMES = {7, 10, 12}  # the type codes of TIMESTAMP, DATE and DATETIME
_POSTGRESQL_TEXTS = {25, 114, 1042, 1043, 3802}  # those of text, json, char, varchar and jsonb


@dataclass(frozen=True)
class Selection:
    """A table or a query, and how to read it. `name` is what messages call it."""

    name: str
    table: str | None
    query: str | None
    cursor_column: str
    options: ReadOptions


@dataclass
class Relation:
    """What the server says of a selection."""

    source: sa.FromClause
    names: list[str]
    cursor_name: str
    primary_key: list[str] = field(default_factory=list)
    digest: Expression | None = None
    """A number of 60 bits that stands for a whole row, where the server can work one out."""
    undecoded: dict[str, Expression] = field(default_factory=dict)
    """The text columns that are fetched as bytes, since they may not hold what they claim to."""
    western: dict[str, str] = field(default_factory=dict)
    """Of those, the ones that claim a single-byte encoding, and its name."""
    has_loose_times: bool = False
    """Whether the cursor is a time of MySQL's, which comes as text if it is no real one."""

    @property
    def cursor(self) -> Expression:
        return _column(self.cursor_name)

    def column(self, name: str) -> Expression:
        return self.undecoded.get(name, _column(name))

    def select(self, *columns: Expression) -> sa.Select[Any]:
        numbered = (column.label(f"newsbayes_{index}") for index, column in enumerate(columns))
        return sa.select(*numbered).select_from(self.source)


def inspect(connection: sa.Connection, selection: Selection) -> Relation:
    """It needs no right but SELECT. Raises FileError if the cursor column is missing."""
    source: sa.FromClause
    space, _dot, name = (selection.table or "").rpartition(".")
    if selection.query:
        # A colon would mark a parameter, and a closing comment would swallow the bracket.
        statement = selection.query.strip().rstrip(";").replace(":", r"\:")
        source = sa.text(f"{statement}\n").columns().subquery("source")
    else:
        source = sa.table(_quoted(name), schema=_quoted(space) if space else None)
    with connection.execute(sa.select(sa.text("*")).select_from(source).limit(0)) as nothing:
        names = list(nothing.keys())
        types = dict(zip(names, (entry[1] for entry in nothing.cursor.description), strict=True))
    if not (cursor := find_column(selection.cursor_column, names)) or cursor not in names:
        message = _(
            "{source} has no column {column}. Its columns: {columns}.\n"
            "Name one of them as its cursor_column in newsbayes.toml."
        )
        raise FileError(
            message.format(
                source=selection.name, column=selection.cursor_column, columns=", ".join(names)
            )
        )
    relation = Relation(source, names, cursor)
    if name and set(key := _primary_key(connection, space, name)) <= set(names):
        relation.primary_key = key
    if connection.dialect.name == "postgresql":
        _add_postgresql(connection, relation, types)
    elif connection.dialect.name in _MYSQL:
        _add_mysql(connection, relation, types)
    return relation


def _primary_key(connection: sa.Connection, space: str, name: str) -> list[str]:
    if connection.dialect.name not in _MYSQL:
        return sa.inspect(connection).get_pk_constraint(name, space or None)["constrained_columns"]
    # SQLAlchemy would ask for SHOW CREATE TABLE, for which a view needs a right of its own.
    query = sa.text(
        "SELECT column_name FROM information_schema.statistics WHERE index_name = 'PRIMARY' "
        "AND table_schema = COALESCE(:space, DATABASE()) AND table_name = :name "
        "ORDER BY seq_in_index"
    )
    return list(connection.scalars(query, {"space": space or None, "name": name}))


def _add_postgresql(connection: sa.Connection, relation: Relation, types: dict[str, Any]) -> None:
    row = sa.cast(sa.func.row(*map(_column, relation.names)), sa.Text)
    digits = sa.func.concat(sa.text("'x'"), sa.func.substr(sa.func.md5(row), 1, 15))
    relation.digest = sa.cast(sa.cast(digits, postgresql.BIT(60)), sa.BigInteger)
    query = "SELECT current_setting('server_encoding'), current_setting('client_encoding')"
    stored, sent = connection.exec_driver_sql(query).one()
    if stored in ("SQL_ASCII", "LATIN1") and sent == "UTF8":
        for name in (name for name in relation.names if types[name] in _POSTGRESQL_TEXTS):
            text = sa.cast(_column(name), sa.Text)
            relation.undecoded[name] = sa.func.convert_to(text, sa.text(f"'{stored}'"))
        relation.western = dict.fromkeys(relation.undecoded if stored == "LATIN1" else (), "latin1")


def _add_mysql(connection: sa.Connection, relation: Relation, types: dict[str, Any]) -> None:
    columns = [*map(_column, relation.names)]
    # Joined whole, long cells could pass max_allowed_packet, and the result would be NULL.
    row = sa.func.concat_ws(",", *(sa.func.ifnull(sa.func.crc32(c), "") for c in columns))
    digits = sa.func.left(sa.func.sha2(row, 256), 15)
    relation.digest = sa.cast(sa.func.conv(digits, 16, 10), sa.BigInteger)
    relation.has_loose_times = types[relation.cursor_name] in _MYSQL_TIMES
    charsets = connection.execute(relation.select(*map(sa.func.charset, columns)).limit(1)).first()
    for name, charset in zip(relation.names, charsets or (), strict=False):
        # MySQL's UTF-8 lets in half of an emoji, at which the driver would give up.
        if charset == "latin1" or charset.startswith("utf8"):
            as_bytes = sa.cast(sa.func.concat(_column(name)), mysql.BINARY)
            relation.undecoded[name] = sa.type_coerce(as_bytes, _AsItComes())
        if charset == "latin1":
            relation.western[name] = "cp1252"


class _AsItComes(sa.types.UserDefinedType[Any]):
    """Values pass to and from the driver unconverted, whatever the column's declared type."""

    cache_ok = True


def _quoted(name: str) -> sa.quoted_name:
    return sa.quoted_name(name, quote=True)


def _column(name: str) -> Expression:
    return sa.column(_quoted(name), _AsItComes())
