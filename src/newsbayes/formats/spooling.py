"""Output that is set aside lot by lot, since its columns are known only after its last row."""

import logging
import pickle
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any, Generic, TypeVar

import polars as pl

from newsbayes.formats.writing import typed_column
from newsbayes.i18n import _

logger = logging.getLogger(__name__)

T = TypeVar("T")
Cells = Sequence[Mapping[str, object]]

_REST = "other_columns"
_MOST_RARE = 50
_RARE = 1 / 20  # of the rows
_IN_MEMORY_BYTES = 4_000_000


@dataclass
class Spool(Generic[T]):
    """A list on disk, in a file that has no name and goes with its process."""

    file: IO[bytes]
    places: list[int] = field(default_factory=list)

    def append(self, item: T) -> None:
        self.places.append(self.file.seek(0, 2))
        self.file.write(pickle.dumps(item, pickle.HIGHEST_PROTOCOL))

    def __iter__(self) -> Iterator[T]:
        for place in self.places:
            self.file.seek(place)
            yield pickle.load(self.file)


@contextmanager
def spool(folder: Path) -> Iterator[Spool[Any]]:
    """One on this folder's disk, since the system's temporary folder may be in memory."""
    with SpooledTemporaryFile(_IN_MEMORY_BYTES, dir=str(folder)) as file:
        yield Spool(file)


@dataclass
class OwnColumns:
    """The columns that rows came with. Every lot gets the same columns, with the same types.

    Where rare columns are too many, they share one column of JSON.
    """

    lots: Spool[Cells]
    rows: int = 0
    uses: Counter[str] = field(default_factory=Counter)
    examples: dict[str, dict[object, object]] = field(default_factory=lambda: defaultdict(dict))
    """For each column, a value of each kind that bears on its type."""

    def append(self, cells: Cells) -> None:
        self.lots.append(cells)
        self.rows += sum(map(bool, cells))
        columns = defaultdict(list)
        for row in cells:
            for name, value in row.items():
                columns[name].append(value)
        for name, values in columns.items():
            self.uses[name] += len(values)
            self.examples[name] |= {str if type(v) is str else _kind(v): v for v in values}

    @cached_property
    def folded(self) -> set[str]:
        """The rare columns past the limit. Those that are as rare as each other go together."""
        rare = sorted((n for n in self.uses.values() if n < _RARE * self.rows), reverse=True)
        if len(rare) <= _MOST_RARE:
            return set()
        return {name for name, count in self.uses.items() if count <= rare[_MOST_RARE]}

    def names(self, ours: Sequence[str]) -> dict[str | None, str]:
        """Each column's name in the output, with input_ before any that is also one of ours.

        That of the folded ones is under None.
        """
        ours = [*ours, *[_REST] * bool(self.folded)]
        names: dict[str | None, str] = {n: n for n in self.uses if n not in self.folded}
        for name in [name for name in names.values() if name.strip().lower() in ours]:
            while names[name] == name or list(names.values()).count(names[name]) > 1:
                names[name] = f"input_{names[name]}"
        return names | ({None: _REST} if self.folded else {})

    def tables(self, ours: Sequence[str]) -> Iterator[pl.DataFrame]:
        """A table for each lot, to stand beside `ours`."""
        names = self.names(ours)
        for cells in self.lots:
            columns = {shown: self._column(name, cells) for name, shown in names.items()}
            yield pl.DataFrame(columns) if columns else pl.DataFrame(height=len(cells))

    def warn(self) -> None:
        if self.folded:
            message = _(
                "{count:,} columns are each in under one row in twenty, and the limit is {limit} "
                "such columns. Their values are in the column {column}, as JSON."
            )
            logger.warning(message.format(count=len(self.folded), limit=_MOST_RARE, column=_REST))

    def _column(self, name: str | None, cells: Cells) -> pl.Series:
        values: list[object]
        examples: list[object]
        if name is None:
            examples = [{}]
            values = [{n: row[n] for n in row if n in self.folded} or None for row in cells]
        else:
            examples, values = list(self.examples[name].values()), [row.get(name) for row in cells]
        return typed_column([*examples, *values]).slice(len(examples))


def _kind(value: object) -> object:
    match value:
        case int():
            return type(value), value.bit_length()
        case list():
            return list, all(type(item) is str for item in value), bool(value)
        case Decimal():
            return Decimal, value.as_tuple().exponent, value.adjusted()
        case datetime():
            return datetime, value.utcoffset()
    return type(value)
