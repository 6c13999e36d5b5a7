"""One reading of a file or a source: the batch that is handed in, and the ledger's entry."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import starmap

import polars as pl

from newsbayes.fingerprint import fingerprint
from newsbayes.formats import READER_VERSION
from newsbayes.formats.records.growing import Bookmark
from newsbayes.formats.records.options import ReadOptions
from newsbayes.formats.records.rows import Row
from newsbayes.workspace import tables
from newsbayes.workspace.folder import Manifest, Workspace


class AbandonedError(Exception):
    """Raised by a batch's rows to drop the batch without a word. Its source reports the cause."""


@dataclass(frozen=True)
class Batch:
    """Rows from a database or an object, which become one entry in the ledger."""

    source: str
    """A URL without a password, the same for every batch of a table."""
    rows: Iterable[Row]
    content: str = ""
    """A later reading of an object with the same replaces this one. A keyed batch needs none."""
    file_id: str = ""
    """Of an object: its `object_id`."""
    withdrawn: bool = False
    """Whether it is a withdrawn object that has grown."""
    keyed: bool = False
    """Whether the batch adds to the earlier ones, and a source_id seen again changes its row."""
    size_bytes: int = 0
    checksum: int | None = None
    state: Callable[[], Mapping[str, str]] = dict
    """The cursors to commit with the rows. It is called once they have all been read."""


@dataclass(frozen=True)
class Reading:
    """An entry of the ledger without its counts: a file, what was appended to one, or a batch."""

    sequence: int
    file: str
    source: str
    origin: int
    file_id: str
    content: str
    size_bytes: int = 0
    modified_ns: int = 0
    flags: str = "{}"
    folder_label: str | None = None
    reader_version: int = READER_VERSION
    bookmark: str | None = None
    checksum: int | None = None

    @cached_property
    def end(self) -> Bookmark | None:
        """Where it ended, in a file that can grow."""
        return Bookmark.model_validate_json(self.bookmark) if self.bookmark else None


def object_id(url: str, version: str, options: ReadOptions) -> str:
    """The file_id of an object's reading: its version and what decides how it is read."""
    return fingerprint(url, version, options.model_dump(exclude_defaults=True))


def standing_readings(workspace: Workspace, manifest: Manifest) -> list[Reading]:
    """The readings that no later one has replaced, oldest first."""
    ledger = tables.stored_ledger(workspace, manifest).filter(tables.IS_LATEST_READING)
    entries = ledger.select(field.name for field in fields(Reading)).sort("sequence").collect()
    return [Reading(*entry) for entry in entries.iter_rows()]


def latest_readings(workspace: Workspace, manifest: Manifest, prefix: str) -> dict[str, Reading]:
    """By URL, the latest reading of each object under the prefix."""
    ledger = tables.ledger(workspace, manifest).filter(pl.col("file").str.starts_with(prefix))
    entries = ledger.select(field.name for field in fields(Reading)).sort("sequence").collect()
    return {reading.file: reading for reading in starmap(Reading, entries.iter_rows())}
