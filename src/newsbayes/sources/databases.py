"""The rows of a table or a query that are new or changed since the last look.

Rows past the cursor are read. A cursor alone would miss a row that ties with it, one whose
transaction commits late, one whose cursor is NULL, and a changed label. So the server also sums
up the rows behind the cursor. If the sums have moved, a few short columns of those rows are
compared with the hashes of the rows seen, and the rows that differ are read too.
"""

import hashlib
import pickle
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from itertools import compress
from typing import IO, Any

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from newsbayes.fingerprint import fingerprint
from newsbayes.formats.records.columns import assign_roles, find_column
from newsbayes.formats.records.faults import FileError
from newsbayes.formats.records.options import ReadOptions
from newsbayes.i18n import _

Hashes = NDArray[np.uint64]
_Condition = sa.ColumnElement[bool]

_ROWS_AT_ONCE = 1_000
_MOST_LOOKUPS = 50_000  # past this many changed rows, one pass over the table is cheaper
_OPENING_CHARS = sa.literal_column("40", sa.Integer)
_PRIME = sa.literal_column("2147483647", sa.Integer)  # the square of a remainder fits 64 bits
_CURSOR_TYPES: dict[str, Callable[[str], object]] = {
    "int": int,
    "float": float,
    "Decimal": Decimal,
    "str": str,
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
}


@dataclass(frozen=True)
class Selection:
    """A table or a query, and how to read it. `name` is what messages call it."""

    name: str
    table: str | None
    query: str | None
    cursor_column: str
    options: ReadOptions


class Cursor(BaseModel):
    """How far a source has been read. The default is its beginning."""

    model_config = ConfigDict(frozen=True)

    layout: str = ""
    """Stands for the options and the columns compared. With others, all is read again."""
    highest: tuple[str, str] | None = None
    """The cursor column's greatest value: the name of its type, and its text."""
    checksum: str = fingerprint({})


@dataclass(frozen=True)
class Fetched:
    """What one look found. The rows wait in `spool`, so the database is soon left in peace."""

    cursor: Cursor
    seen: Hashes  # sorted
    rows: int
    names: Sequence[str]
    primary_key: Sequence[str]
    spool: IO[bytes]

    def records(self) -> Iterator[dict[str, object]]:
        self.spool.seek(0)
        while rows := pickle.load(self.spool):
            yield from (dict(zip(self.names, row, strict=True)) for row in rows)


def fetch(
    connection: sa.Connection, selection: Selection, cursor: Cursor, seen: Hashes, spool: IO[bytes]
) -> Fetched:
    """The rows that are not among those `seen`. `spool` is a private file, and is overwritten."""
    table = _inspect(connection, selection)
    if table.layout != cursor.layout:
        cursor, seen = Cursor(), seen[:0]
    is_new: _Condition = table.cursor.is_not(None)
    if cursor.highest:
        kind, text = cursor.highest
        is_new &= table.cursor > _CURSOR_TYPES[kind](text)

    # The sums come before the rows, so that what commits in between shows in the next sums.
    highest = _highest(connection, table, selection)
    behind, past = _sums(connection, table, is_new)
    wanted, kept = [is_new] * bool(past), [seen]
    # Without a number to sum, a row that moved past the cursor could hide one that came late.
    if fingerprint(behind) != cursor.checksum or (past and table.number is None):
        unchanged, changed = _compare(connection, table, ~is_new, seen)
        wanted, kept = [*changed, *wanted], unchanged

    spool.seek(0)
    count, marks = 0, len(table.marks)
    for condition in wanted:
        query = table.select(*table.marks, *table.columns).where(condition).order_by(table.cursor)
        for rows in _stream(connection, query):
            kept.append(hashes := _hashes(rows, marks))
            if fresh := [row[marks:] for row in compress(rows, ~_among(hashes, seen))]:
                _write(fresh, spool)
                count += len(fresh)
    _write([], spool)
    behind.update(past)
    reached = Cursor(layout=table.layout, highest=highest, checksum=fingerprint(behind))
    # Asked for counts, numpy sorts, which is ten times as quick as its hash table.
    now_seen = np.unique(np.concatenate([seen[:0], *kept]), return_counts=True)[0]
    return Fetched(reached, now_seen, count, table.names, table.primary_key, spool)


def first_records(
    connection: sa.Connection, selection: Selection, count: int
) -> tuple[list[dict[str, object]], Sequence[str]]:
    """Some rows, for a preview, and the columns of the primary key."""
    table = _inspect(connection, selection)
    rows = connection.execute(table.select(*table.columns).limit(count))
    return [dict(zip(table.names, row, strict=True)) for row in rows], table.primary_key


class _AsItComes(sa.types.UserDefinedType[Any]):
    """Values pass to and from the driver unconverted, whatever the column's declared type."""

    cache_ok = True


@dataclass(frozen=True)
class _Table:
    """The expressions by which a table or a query is read."""

    source: sa.FromClause
    names: list[str]
    primary_key: list[str]
    layout: str
    cursor: sa.ColumnElement[Any]
    number: sa.ColumnElement[Any] | None
    """A key that is a whole number."""
    labels: list[sa.ColumnElement[str]]
    text: sa.ColumnElement[str]
    marks: list[sa.ColumnElement[Any]]
    """What tells a row from the others and from its earlier self. The cursor comes first."""

    @property
    def columns(self) -> list[sa.ColumnElement[Any]]:
        return [_column(name) for name in self.names]

    def select(self, *columns: sa.ColumnElement[Any]) -> sa.Select[Any]:
        numbered = (column.label(f"newsbayes_{index}") for index, column in enumerate(columns))
        return sa.select(*numbered).select_from(self.source)


def _inspect(connection: sa.Connection, selection: Selection) -> _Table:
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
    if not (cursor := find_column(selection.cursor_column, names)):
        message = _(
            "{source} has no column {column}. Its columns: {columns}.\n"
            "Name one of them as its cursor_column in newsbayes.toml."
        )
        raise FileError(
            message.format(
                source=selection.name, column=selection.cursor_column, columns=", ".join(names)
            )
        )
    primary_key = []
    if name:
        constraint = sa.inspect(connection).get_pk_constraint(name, space or None)
        primary_key = constraint["constrained_columns"]

    roles = assign_roles(names, selection.options)
    holds_label = (selection.options.label_column or "").partition(".")[0]
    labels = list(roles.label) or [holds_label] * (holds_label in names)
    keys = primary_key or list(roles.id or roles.url)
    text = (*roles.title, *roles.body, cursor)[0]
    values = (
        connection.scalar(sa.select(_column(key)).select_from(source).limit(1)) for key in keys
    )
    numbers = [key for key, value in zip(keys, values, strict=True) if isinstance(value, int)]
    options = selection.options.model_dump(exclude_defaults=True)
    return _Table(
        source,
        names,
        primary_key,
        layout=fingerprint(cursor, keys, labels, text, options),
        cursor=_column(cursor),
        number=_column(numbers[0]) if numbers else None,
        labels=[*map(_as_text, labels)],
        text=_as_text(text),
        marks=[
            *map(_column, (cursor, *keys)),
            *map(_as_text, labels),
            sa.func.substring(_as_text(text), sa.literal_column("1"), _OPENING_CHARS),
        ],
    )


def _highest(
    connection: sa.Connection, table: _Table, selection: Selection
) -> tuple[str, str] | None:
    value = connection.scalar(table.select(sa.func.max(table.cursor)))
    if value is not None and type(value).__name__ not in _CURSOR_TYPES:
        message = _(
            "{source}: the column {column} holds neither numbers, times nor text. "
            "Choose an id or a time of last change as its cursor_column."
        )
        raise FileError(message.format(source=selection.name, column=selection.cursor_column))
    return None if value is None else (type(value).__name__, str(value))


def _sums(
    connection: sa.Connection, table: _Table, is_new: _Condition
) -> tuple[Counter[str], Counter[str]]:
    """Sums for each label, of the rows behind the cursor and of those past it. They add up."""
    one = sa.literal_column("1", sa.Integer)
    key = sa.cast(one if table.number is None else table.number, sa.BigInteger) % _PRIME
    terms = (one, key * key % _PRIME, key * sa.func.char_length(table.text) % _PRIME)
    rows = table.select(*terms, sa.case((is_new, 1), else_=0), *table.labels).subquery()
    summed, groups = rows.c.values()[: len(terms)], rows.c.values()[len(terms) :]
    sums: tuple[Counter[str], Counter[str]] = (Counter(), Counter())
    query = sa.select(*map(sa.func.sum, summed), *groups).group_by(*groups)
    for row in connection.execute(query):
        is_past, *labels = row[len(terms) :]
        for index, total in enumerate(row[: len(terms)]):
            sums[is_past][repr((index, labels))] += int(total or 0)
    return sums


def _compare(
    connection: sa.Connection, table: _Table, is_behind: _Condition, seen: Hashes
) -> tuple[list[Hashes], list[_Condition]]:
    """The hashes of the rows that are as they were, and conditions that cover the others."""
    unchanged = []
    values: dict[object, None] = {}
    for rows in _stream(connection, table.select(*table.marks).where(is_behind)):
        hashes = _hashes(rows, len(table.marks))
        unchanged.append(hashes[is_seen := _among(hashes, seen)])
        if len(values) <= _MOST_LOOKUPS:
            values.update(dict.fromkeys(row[0] for row in compress(rows, ~is_seen)))
    # A single-precision number is not equal to the number that it was read as.
    if len(values) > _MOST_LOOKUPS or any(isinstance(value, float) for value in values):
        return unchanged, [is_behind]
    known = [value for value in values if value is not None]
    changed: list[_Condition] = [table.cursor.is_(None)] * (None in values)
    for start in range(0, len(known), _ROWS_AT_ONCE):
        changed.append(table.cursor.in_(known[start : start + _ROWS_AT_ONCE]))
    return unchanged, changed


def _stream(connection: sa.Connection, query: sa.Select[Any]) -> Iterator[Sequence[Any]]:
    with connection.execute(query.execution_options(yield_per=_ROWS_AT_ONCE)) as result:
        yield from result.partitions()


def _write(rows: Sequence[tuple[Any, ...]], spool: IO[bytes]) -> None:
    pickler = pickle.Pickler(spool)
    pickler.dispatch_table = {memoryview: lambda view: (bytes, (bytes(view),))}  # from psycopg2
    pickler.dump(rows)


def _hashes(rows: Sequence[Any], marks: int) -> Hashes:
    digests = [hashlib.blake2b(repr(row[:marks]).encode(), digest_size=8).digest() for row in rows]
    return np.frombuffer(b"".join(digests), "<u8")


def _among(hashes: Hashes, seen: Hashes) -> NDArray[np.bool_]:
    is_seen: NDArray[np.bool_] = seen.searchsorted(hashes, "right") > seen.searchsorted(hashes)
    return is_seen


def _quoted(name: str) -> sa.quoted_name:
    return sa.quoted_name(name, quote=True)


def _column(name: str) -> sa.ColumnElement[Any]:
    return sa.column(_quoted(name), _AsItComes())


def _as_text(name: str) -> sa.ColumnElement[str]:
    return sa.cast(_column(name), sa.Unicode())
