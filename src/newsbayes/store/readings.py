"""What an ingest reads besides files: the batches of databases and buckets."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from newsbayes.ingest.rows import Row


class AbandonedError(Exception):
    """Raised by a batch's rows to drop the batch without a word. Its source reports the cause."""


@dataclass(frozen=True)
class Batch:
    """Rows from a database or an object, which become one entry in the ledger."""

    source: str
    """A URL without a password, the same for every batch of a table."""
    rows: Iterable[Row]
    content: str = ""
    """What tells this version of an object from its others. A keyed batch needs none."""
    keyed: bool = False
    """Whether the batch adds to the earlier ones, and a source_id seen again changes its row."""
    size_bytes: int = 0
    state: Callable[[], Mapping[str, str]] = dict
    """The cursors to commit with the rows. It is called once they have all been read."""
