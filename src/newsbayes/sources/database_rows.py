"""What a driver returns, as rows: bytes become text, and a row gets its id if it has one."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import sqlalchemy as sa

from newsbayes.formats.records.columns import assign_roles, excerpt, find_column, name_key
from newsbayes.formats.records.faults import ContentError, FileError
from newsbayes.formats.records.notices import Notice
from newsbayes.formats.records.options import Limits
from newsbayes.formats.records.rows import Row
from newsbayes.formats.records.tables import Table
from newsbayes.formats.records.values import name_of
from newsbayes.i18n import _
from newsbayes.sources.connections import ROWS_AT_ONCE, Unconverted, Undecoded
from newsbayes.sources.reading import read_records
from newsbayes.sources.relations import Relation, Selection

_SERIAL = "序号"
_NAMED_FAULTS = 100  # past these, rejections share one reason, which keeps their count readable
_ODD_TYPES = {bytes, memoryview, Undecoded, Unconverted}


@dataclass(frozen=True)
class RowMaker:
    """Makes rows of one relation's cells."""

    selection: Selection
    relation: Relation
    prose: frozenset[str]
    """The columns that must hold text, even if they are declared as binary."""
    hexadecimal: frozenset[str]
    """The columns of a key that hold bytes which are no text."""
    guessed: dict[str, set[object]]
    """With no key declared: the columns that are named like an id, and their repeated values."""
    earlier: Sequence[Sequence[Any]] = ()
    """Some rows that were read before, as a few new ones say little about the columns."""

    @classmethod
    def of(
        cls,
        connection: sa.Connection,
        selection: Selection,
        relation: Relation,
        serial_is_key: bool,
    ) -> Self:
        """A 序号 may start again at any time, so it is no id unless `serial_is_key`."""
        try:
            roles = assign_roles(relation.names, selection.options)
        except ContentError as error:
            raise FileError(f"{selection.name}: {error}") from None
        guessed = {}
        if named := selection.options.id_column:
            key = [name for name in relation.names if name == find_column(named, relation.names)]
        elif not (key := relation.primary_key):
            serial_is_key |= name_key(relation.cursor_name) == _SERIAL  # the user says it grows
            key = [name for name in roles.id if serial_is_key or name_key(name) != _SERIAL]
            guessed = {name: _repeated(connection, relation, name) for name in key}
        binary = (name for name in key if _is_opaque(connection, relation, name))
        prose = frozenset((*roles.title, *roles.body, *roles.label, *relation.undecoded))
        return cls(selection, relation, prose, frozenset(binary), guessed)

    @property
    def has_serial_key(self) -> bool:
        return any(name_key(name) == _SERIAL and not rep for name, rep in self.guessed.items())

    def rows(
        self,
        fetched: Iterable[Sequence[Any]],
        limits: Limits,
        notices: list[Notice] | None,
        on_table: Callable[[Table], None] | None = None,
    ) -> Iterator[Row]:
        """One row for each that was fetched. Wrong columns raise FileError."""
        name, options = self.selection.name, self.selection.options
        found: dict[int, tuple[str | None, str | None]] = {}  # the reader looks ahead

        def records() -> Iterator[dict[str, object]]:
            for position, values in enumerate(fetched, 1):
                cells, unreadable = self._cells(values)
                found[position] = (self._id(values, cells), unreadable)
                yield cells

        faults = 0
        earlier = [self._cells(values)[0] for values in self.earlier]
        for row in read_records(
            records(),
            options,
            limits,
            name=name,
            notices=notices,
            on_table=on_table,
            earlier=earlier,
        ):
            source_id, unreadable = found.pop(row.position)
            if not options.id_column:
                row.source_id = source_id
            if unreadable:
                faults += 1
                row.reason = self._reason(row, unreadable, is_named=faults <= _NAMED_FAULTS)
            yield row

    def _cells(self, values: Sequence[Any]) -> tuple[dict[str, object], str | None]:
        """The cells by column, and the first column that cannot be read, if there is one."""
        relation, encoding = self.relation, self.selection.options.encoding
        cells: dict[str, Any] = dict(zip(relation.names, values, strict=True))
        unreadable = []
        if relation.has_loose_times and isinstance(cells[relation.cursor_name], str):
            unreadable.append(relation.cursor_name)
        is_foreign = False
        for name, cell in cells.items() if not _ODD_TYPES.isdisjoint(map(type, values)) else ():
            if type(cell) is Unconverted:
                cells[name] = str(cell)
                unreadable.append(name)
            elif type(cell) in _ODD_TYPES:
                data = bytes(cell)
                if name in self.hexadecimal:
                    cells[name] = data.hex().upper()
                elif (text := _decoded(data, "utf-8")) is not None:
                    cells[name] = text
                elif encoding and (text := _decoded(data, encoding)) is not None:
                    cells[name], is_foreign = text, True
                elif name in relation.western:
                    cells[name] = data.decode(relation.western[name], "replace")
                elif name in self.prose or type(cell) is Undecoded:
                    cells[name] = data.decode(errors="replace")
                    unreadable.append(name)
                else:
                    cells[name] = data.hex().upper()
        # A short word of GBK, such as 学习, can be valid UTF-8 too, of letters below U+0800.
        for name, cell in cells.items() if is_foreign and encoding else ():
            if isinstance(cell, str) and cell and min(cell) > "\x7f" and max(cell) < "\u0800":
                cells[name] = _decoded(cell.encode(), encoding or "") or cell
        return cells, next(iter(unreadable), None)

    def _id(self, values: Sequence[Any], cells: dict[str, object]) -> str | None:
        if key := self.relation.primary_key:
            return name_of([cells[name] for name in key])
        for name, repeated in self.guessed.items():
            if source_id := name_of(cells[name]):
                value = values[self.relation.names.index(name)]
                return None if _hashable(value) in repeated else source_id
        return None

    def _reason(self, row: Row, column: str, is_named: bool) -> str:
        if is_named:
            reason = _(
                "unreadable: in the row {id}, {column} holds an impossible time or broken text; "
                "if the text is not UTF-8, set the source's encoding"
            )
        else:
            reason = _(
                "unreadable: {column} holds an impossible time or broken text; "
                "if the text is not UTF-8, set the source's encoding"
            )
        cursor = self.relation.cursor_name
        known_by = row.source_id or f"{cursor} = {row.cells[cursor]}"
        return reason.format(id=excerpt(known_by, 80), column=excerpt(column, 60))


def _repeated(connection: sa.Connection, relation: Relation, name: str) -> set[object]:
    (column,) = relation.select(relation.column(name)).subquery().c
    query = sa.select(column).group_by(column).having(sa.func.count() > 1)
    return set(map(_hashable, connection.scalars(query)))


def _is_opaque(connection: sa.Connection, relation: Relation, name: str) -> bool:
    """Judged by the column, as one random key in many is text by chance. BINARY pads with NULs."""
    if name in relation.undecoded:
        return False
    sample = connection.scalars(relation.select(relation.column(name)).limit(ROWS_AT_ONCE)).all()
    binary = (bytes(value) for value in sample if type(value) in (bytes, memoryview))
    texts = (_decoded(data.rstrip(b"\0"), "utf-8") for data in binary)
    return any(not text or not text.isprintable() for text in texts)


def _hashable(value: object) -> object:
    return bytes(value) if isinstance(value, bytes | memoryview) else str(value)


def _decoded(data: bytes, encoding: str) -> str | None:
    with suppress(UnicodeDecodeError):
        return data.decode(encoding)
    return None
