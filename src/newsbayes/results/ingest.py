"""What an ingest returns."""

from newsbayes.formats.records.notices import Notice
from newsbayes.i18n import Text
from newsbayes.results import Result


class FileFault(Result):
    file: str
    message: Text


class Rejection(Result):
    file: str
    reason: str
    rows: int


class FileRead(Result):
    file: str
    rows: int


class IngestResult(Result):
    """The counts of an ingest, where rows_read = added + updated + duplicates + rejected."""

    rows_read: int
    added: int
    updated: int
    duplicates: int
    rejected: int
    labelled: int
    files_read: int
    files_known: int
    files_failed: tuple[FileFault, ...]
    files_waiting: tuple[str, ...]
    rejections: tuple[Rejection, ...]
    """The most frequent; rejected/ has every row."""
    files: tuple[FileRead, ...] = ()
    """The first of the files that were read."""
    notices: tuple[Notice, ...] = ()
    """What the readers guessed or left out."""
