"""One pass over a file, an object or a database's changes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import polars as pl

from newsbayes.formats.records.rows import Row
from newsbayes.workspace.store.database import Database
from newsbayes.workspace.store.manifest import Batch

How = Literal["new", "appended", "rewritten", "replaced", "again"]
"""How a reading stands to the `previous` batches of its file.

A "rewritten" file has other content, and the rows that it dropped stay. A reading that is
"replaced", by a person's other flags, takes them along. So does a file that is read "again", which
is no word from its author, and so never counts as a correction.
"""


class AbandonedError(Exception):
    """Raised by fetched rows to drop their batch without a word. Its source reports the cause."""


@dataclass(frozen=True)
class Fetch:
    """Rows from a database or an object, which become one batch."""

    name: str
    """A URL without a password, the same for every batch of a table."""
    rows: Iterable[Row]
    remember: Callable[[Database, int], None] = lambda _database, _sequence: None
    """Notes how far the source was read, in the transaction that commits this batch."""
    previous: tuple[int, ...] = ()
    how: How = "new"
    keyed: bool = False
    """Whether it is a database's, where a source_id that is seen again changes its row."""


@dataclass(frozen=True)
class Reading:
    batches: Sequence[Batch]
    """One, but for a file that is read again: then one for each earlier batch, and for the rest."""
    previous: tuple[int, ...] = ()
    how: How = "new"

    @property
    def number(self) -> int:
        return self.batches[0].sequence


def readings_table(readings: Sequence[Reading]) -> pl.DataFrame:
    """The `reading`, `how` and `source` of each new batch's `sequence`."""
    rows = [(b.sequence, r.number, r.how, b.source) for r in readings for b in r.batches]
    schema = {"sequence": pl.Int64, "reading": pl.Int64, "how": pl.String, "source": pl.String}
    return pl.DataFrame(rows, schema, orient="row")


def previous_table(readings: Sequence[Reading]) -> pl.DataFrame:
    """The `sequence` of each previous batch of each `reading`."""
    rows = [(reading.number, sequence) for reading in readings for sequence in reading.previous]
    return pl.DataFrame(rows, {"reading": pl.Int64, "sequence": pl.Int64}, orient="row")
