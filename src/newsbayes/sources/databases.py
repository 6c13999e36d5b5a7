"""The rows of a table or a query that are new or changed since the last look.

A row is known by a hash of all its cells, and is read if that has not been seen. The cursor only
saves work: PostgreSQL and MySQL sum the hashes of the rows behind it, and while that sum stays
the same, only the rows past it are asked for. Of any other database, every row is hashed here.
"""

import hashlib
import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime
from decimal import Decimal
from functools import partial
from itertools import chain, compress, islice, pairwise
from pathlib import Path
from typing import IO, Any
from uuid import UUID

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from newsbayes.fingerprint import fingerprint
from newsbayes.formats.records.notices import Notice, summarise
from newsbayes.formats.records.options import Limits
from newsbayes.formats.records.rows import Row
from newsbayes.sources.connections import ROWS_AT_ONCE, Undecoded, stream
from newsbayes.sources.database_rows import RowMaker
from newsbayes.sources.preview import Preview, preview_rows
from newsbayes.sources.relations import Expression, Relation, Selection, inspect

Hashes = NDArray[np.uint64]
_Condition = sa.ColumnElement[bool]
_Batch = tuple[Hashes, list[tuple[Any, ...]]]

_MOST_LOOKUPS = 50_000  # past this many changed rows, one pass over the table is cheaper
_PAGE_ROWS = 2_000
_MOST_SCANS = 100
_SAMPLE_ROWS = 100
_ROWID: Expression = sa.literal_column("_rowid_")
_CURSOR_TYPES: dict[str, Callable[[str], object]] = {
    "int": int,
    "float": float,
    "Decimal": Decimal,
    "str": str,
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
}
# Not float: a single-precision number is not equal to the number that it was read as.
_EXACT_TYPES = {int, Decimal, str, date, datetime, bytes, UUID, type(None)}


class Cursor(BaseModel):
    """How far a source has been read. The default is its beginning."""

    model_config = ConfigDict(frozen=True)

    layout: str = ""
    """Stands for the options and the columns. With others, all is read again."""
    highest: tuple[str, str] | None = None
    """The cursor column's greatest value: the name of its type, and its text."""
    checksum: str = ""
    """The sum of the rows' hashes."""
    serial_is_key: bool = True
    """Whether the rows so far are known by their 序号, as those that release 0.1 stored are."""


@dataclass(frozen=True)
class Fetched:
    """What one look found. The rows wait in `spool`, so the database is soon left in peace."""

    cursor: Cursor
    seen: Hashes  # sorted
    rows: int
    maker: RowMaker | None
    spool: IO[bytes]

    def read(self, limits: Limits, notices: list[Notice] | None = None) -> Iterator[Row]:
        """The rows. Only one with a true key has a `source_id`. Wrong columns raise FileError."""
        if self.maker:
            yield from self.maker.rows(self._spooled(), limits, notices)

    def _spooled(self) -> Iterator[Sequence[Any]]:
        self.spool.seek(0)
        while rows := pickle.load(self.spool):
            yield from rows


def fetch(
    connection: sa.Connection, selection: Selection, cursor: Cursor, seen: Hashes, spool: IO[bytes]
) -> Fetched:
    """The rows that are not among those `seen`. `spool` is a private file, and is overwritten."""
    relation = inspect(connection, selection)
    options = selection.options.model_dump(exclude_defaults=True)
    layout = fingerprint(relation.cursor_name, relation.names, relation.primary_key, options)
    is_new: _Condition = sa.false()
    if cursor.highest and layout == cursor.layout:
        is_new = relation.cursor.is_not(None) & (relation.cursor > _value(cursor.highest))
    seen = seen if layout == cursor.layout else seen[:0]
    highest = _highest(connection, relation)

    unchanged, total = list[Hashes](), 0
    if relation.digest is None or not len(seen):
        batches = _all_rows(connection, relation, selection)
    else:
        behind = connection.scalar(relation.select(sa.func.sum(relation.digest)).where(~is_new))
        total, changed = int(behind or 0), list[_Condition]()
        if _checksum(total) == cursor.checksum:
            unchanged = [seen]
        else:
            unchanged, changed = _compare(connection, relation, relation.digest, ~is_new, seen)
            total = sum(int(hashes.sum()) for hashes in unchanged)
        batches = chain(
            (_unseen(b, seen) for rule in changed for b in _rows(connection, relation, rule)),
            _rows(connection, relation, is_new),
        )

    spool.seek(0)
    count, kept = 0, [seen[:0], *unchanged]
    for batch in batches:
        # Only hashes that were read are summed, so no write in the meantime can hide a row.
        kept.append(batch[0])
        total += int(batch[0].sum())
        if fresh := _unseen(batch, seen)[1]:
            _write(fresh, spool)
            count += len(fresh)
    _write([], spool)

    maker, serial_is_key = None, bool(cursor.layout) and cursor.serial_is_key
    if count:
        serial_is_key = serial_is_key and _has_earlier_rows(connection, relation, cursor)
        maker = RowMaker.of(connection, selection, relation, serial_is_key)
        serial_is_key = serial_is_key and maker.has_serial_key
        maker = replace(maker, earlier=_some_seen(connection, relation, seen))
    reached = Cursor(
        layout=layout, highest=highest, checksum=_checksum(total), serial_is_key=serial_is_key
    )
    # Asked for counts, numpy sorts, which is ten times as quick as its hash table.
    now_seen = np.unique(np.concatenate(kept), return_counts=True)[0]
    return Fetched(reached, now_seen, count, maker, spool)


def preview_database(
    connection: sa.Connection, selection: Selection, limits: Limits, known_classes: Iterable[str]
) -> Preview:
    """How the first rows would be read."""
    relation = inspect(connection, selection)
    maker = RowMaker.of(connection, selection, relation, serial_is_key=False)
    _hashes, rows = _hashed(
        relation, connection.execute(_whole_rows(relation).limit(_PAGE_ROWS)).all()
    )
    shown = preview_rows(Path(), partial(maker.rows, rows, limits))
    shown.notices = list(summarise(shown.notices, known_classes))
    if not selection.options.id_column:
        shown.roles.pop("id", None)
        if key := ", ".join(relation.primary_key) or " or ".join(maker.guessed):
            shown.roles["id"] = key
        shown.unused_columns = [n for n in shown.unused_columns if n not in relation.primary_key]
    return shown


def _highest(connection: sa.Connection, relation: Relation) -> tuple[str, str] | None:
    """The greatest value that a cursor can hold, if it is near the top."""
    if relation.digest is None:
        values = [connection.scalar(relation.select(sa.func.max(relation.cursor)))]
    else:
        query = relation.select(relation.cursor).where(relation.cursor.is_not(None))
        values = list(connection.scalars(query.order_by(relation.cursor.desc()).limit(100)))
    usable = (v for v in values if type(v).__name__ in _CURSOR_TYPES and _is_real(relation, v))
    return next(((type(value).__name__, str(value)) for value in usable), None)


def _value(highest: tuple[str, str]) -> object:
    return _CURSOR_TYPES[highest[0]](highest[1])


def _is_real(relation: Relation, value: object) -> bool:
    return not (relation.has_loose_times and isinstance(value, str))


def _has_earlier_rows(connection: sa.Connection, relation: Relation, cursor: Cursor) -> bool:
    """Whether the table was not emptied since the last look, after which its numbers restart."""
    lowest = connection.scalar(relation.select(relation.cursor).order_by(relation.cursor).limit(1))
    try:
        return cursor.highest is not None and (lowest is None or lowest <= _value(cursor.highest))
    except TypeError:  # another column has become the cursor
        return True


def _compare(
    connection: sa.Connection,
    relation: Relation,
    digest: Expression,
    is_behind: _Condition,
    seen: Hashes,
) -> tuple[list[Hashes], list[_Condition]]:
    """The hashes of the rows that are as they were, and conditions that cover the others."""
    unchanged = []
    values: list[object] = []
    for rows in stream(connection, relation.select(digest, relation.cursor).where(is_behind)):
        hashes = np.array([row[0] for row in rows], np.uint64)
        unchanged.append(hashes[is_seen := _among(hashes, seen)])
        if len(values) <= _MOST_LOOKUPS:
            values += (row[1] for row in compress(rows, ~is_seen))
    can_look_up = all(type(v) in _EXACT_TYPES and _is_real(relation, v) for v in values)
    if len(values) > _MOST_LOOKUPS or not can_look_up:
        return unchanged, [is_behind]
    known = [value for value in dict.fromkeys(values) if value is not None]
    changed: list[_Condition] = [relation.cursor.is_(None)] * (None in values)
    for start in range(0, len(known), ROWS_AT_ONCE):
        changed.append(relation.cursor.in_(known[start : start + ROWS_AT_ONCE]))
    return unchanged, changed


def _some_seen(connection: sa.Connection, relation: Relation, seen: Hashes) -> list[Sequence[Any]]:
    if not len(seen):
        return []
    query = _whole_rows(relation).limit(_SAMPLE_ROWS)
    hashes, rows = _hashed(relation, connection.execute(query).all())
    return list(compress(rows, _among(hashes, seen)))


def _rows(connection: sa.Connection, relation: Relation, condition: _Condition) -> Iterator[_Batch]:
    query = _whole_rows(relation).where(condition).order_by(relation.cursor)
    return (_hashed(relation, rows) for rows in stream(connection, query))


def _whole_rows(relation: Relation) -> sa.Select[Any]:
    digest = [] if relation.digest is None else [relation.digest]
    return relation.select(*map(relation.column, relation.names), *digest)


def _all_rows(
    connection: sa.Connection, relation: Relation, selection: Selection
) -> Iterator[_Batch]:
    if connection.dialect.name != "sqlite":
        yield from _rows(connection, relation, sa.true())
        return
    # SQLite's reader keeps writers out until its statement ends, so each takes one page of rows.
    order, everything = relation.cursor, _whole_rows(relation)
    # Where `id_column` repeats, the cursor must say which row is the latest.
    if selection.table and not selection.options.id_column:
        with suppress(sa.exc.OperationalError):
            if connection.scalar(relation.select(_ROWID).limit(1)) is not None:
                order = _ROWID
    values = connection.scalars(relation.select(order).where(order.is_not(None)).order_by(order))
    ends = [v for v in islice(values, _PAGE_ROWS - 1, None, _PAGE_ROWS) if type(v) is not Undecoded]
    if order is not _ROWID:  # without an index, each page costs a pass over the table
        ends = ends[:: len(ends) // _MOST_SCANS + 1]
    pages = [order.is_(None)] + [
        (order.is_not(None) if start is None else order > start)
        & (sa.true() if end is None else order <= end)
        for start, end in pairwise([None, *ends, None])
    ]
    for page in pages:
        yield _hashed(relation, connection.execute(everything.where(page).order_by(order)).all())


def _hashed(relation: Relation, rows: Sequence[Any]) -> _Batch:
    if relation.digest is not None:
        return np.array([row[-1] for row in rows], np.uint64), [row[:-1] for row in rows]
    plain = list(map(tuple, rows))
    digests = [hashlib.blake2b(repr(row).encode(), digest_size=8).digest() for row in plain]
    return np.frombuffer(b"".join(digests), "<u8"), plain


def _unseen(batch: _Batch, seen: Hashes) -> _Batch:
    is_unseen = ~_among(batch[0], seen)
    return batch[0][is_unseen], list(compress(batch[1], is_unseen))


def _among(hashes: Hashes, seen: Hashes) -> NDArray[np.bool_]:
    is_seen: NDArray[np.bool_] = seen.searchsorted(hashes, "right") > seen.searchsorted(hashes)
    return is_seen


def _checksum(total: int) -> str:
    return str(total % 2**64)  # as numpy's sums wrap


def _write(rows: Sequence[tuple[Any, ...]], spool: IO[bytes]) -> None:
    pickler = pickle.Pickler(spool)
    pickler.dispatch_table = {memoryview: lambda view: (bytes, (bytes(view),))}  # from psycopg2
    pickler.dump(rows)
