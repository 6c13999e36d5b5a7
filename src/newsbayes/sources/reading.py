"""Any file, or any stream of records, to rows: the path that every command shares."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from pathlib import PurePosixPath
from typing import IO

from newsbayes.formats.detect import Found, Opener, Place
from newsbayes.formats.files import SourceFile, own_folder_label, readable_name
from newsbayes.formats.records.cells import RowReader
from newsbayes.formats.records.columns import excerpt
from newsbayes.formats.records.decoding import cannot_open
from newsbayes.formats.records.faults import ContentError, FileError, check_size
from newsbayes.formats.records.growing import Tail
from newsbayes.formats.records.notices import Note, Notice, folder_class
from newsbayes.formats.records.options import Limits, ReadOptions
from newsbayes.formats.records.rows import Row
from newsbayes.formats.records.tables import Table, checked
from newsbayes.formats.records.values import label_of
from newsbayes.i18n import _, language, mark

__all__ = ["FileError", "read_records", "read_rows"]


def read_rows(
    file: SourceFile,
    options: ReadOptions,
    limits: Limits,
    *,
    notices: list[Notice] | None = None,
    tail: Tail | None = None,
    on_table: Callable[[Table], None] | None = None,
    is_wanted: Callable[[int], bool] | None = None,
) -> Generator[Row, None, None]:
    """One row for each input row, in order, rejected ones too.

    A fault of the whole file raises FileError, possibly after some rows. A sheet or a member of an
    archive that cannot be opened is one rejected row, unless nothing else in the file can be.
    `notices` is added to, and `tail.reached` set, once the rows are exhausted.
    A row whose position is not wanted may come without its text. Nothing else changes with that.
    """
    name = file.name or readable_name(str(file.path))
    reading = _Reading(name, options, limits, tail, on_table, is_wanted)
    try:
        with file.path.open("rb") as stream:
            yield from reading.rows(file, stream)
    except ContentError as error:
        raise FileError(f"{reading.where()}: {error}") from None
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise cannot_open(name, error) from None
    except MemoryError:
        message = _("{file} does not fit into memory. Split it.")
        raise FileError(message.format(file=name)) from None
    except BaseException as error:
        # Each library has its own errors for damaged input, and a Rust panic is no Exception.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        message = _("{file} is damaged or cut off ({cause}). Copy or export it again.")
        # The libraries speak English only.
        cause = (excerpt(error, 100) if language() == "en" else "") or type(error).__name__
        raise FileError(message.format(file=name, cause=cause)) from error
    if notices is not None:
        notices += reading.notices


def read_records(
    records: Iterable[dict[str, object]],
    options: ReadOptions,
    limits: Limits,
    *,
    name: str,
    notices: list[Notice] | None = None,
    on_table: Callable[[Table], None] | None = None,
    earlier: Sequence[dict[str, object]] = (),
) -> Generator[Row, None, None]:
    """One row for each record, such as a database's, with the columns recognised as in a file.

    Wrong columns raise FileError, which calls the records `name`. Their own errors pass through.
    """
    numbered = ((position, cells, None) for position, cells in enumerate(records, 1))
    table = Table(mark("table"), checked(numbered, options), earlier=earlier)
    if on_table:
        on_table(table)
    reader = RowReader(table, options, limits)
    try:
        yield from reader.rows()
    except ContentError as error:
        raise FileError(f"{name}: {error}") from None
    if notices is not None:
        notices += (note.about(name) for note in reader.notes())


class _Reading:
    """One pass through one file, which knows where it is and what there is to say."""

    def __init__(
        self,
        name: str,
        options: ReadOptions,
        limits: Limits,
        tail: Tail | None,
        on_table: Callable[[Table], None] | None,
        is_wanted: Callable[[int], bool] | None,
    ) -> None:
        self.notices: list[Notice] = []
        self._name, self._options, self._limits = name, options, limits
        self._tail, self._on_table, self._is_wanted = tail, on_table, is_wanted
        self._member: str | None = None

    def where(self) -> str:
        return f"{self._name} ({excerpt(self._member, 80)})" if self._member else self._name

    def rows(self, file: SourceFile, stream: IO[bytes]) -> Iterator[Row]:
        label = file.folder_label
        if self._options.label_from == "folder" and not (label or file.own_folder):
            label = own_folder_label(PurePosixPath(file.name or file.path))
        name = PurePosixPath(self._name).name
        place = Place(name, label, classes_below=file.classes_below, own_folder=file.own_folder)
        size_bytes = file.path.stat().st_size
        opener = Opener(self._options, self._limits)
        if self._tail is None:
            check_size(size_bytes, self._limits.file_bytes, "file_bytes")
            yield from self._rows(opener.tables(stream, size_bytes, place))
        else:
            yield from self._rows(opener.tables_in_tail(stream, size_bytes, place, self._tail))

    def _rows(self, found: Iterator[Found]) -> Iterator[Row]:
        unread = []
        has_table = False
        for place, content in found:
            self._member = place.member
            if isinstance(content, Note):
                self.notices.append(content.about(self.where()))
            elif isinstance(content, ContentError):
                unread.append((place.member, content))
                reason = _("not read: {cause}").format(cause=" ".join(str(content).split()))
                yield Row(1, place.member, reason=reason)
            else:
                has_table = True
                yield from self._table_rows(content, place)
            self._member = None
        if unread and not has_table:
            self._member, error = unread[0]
            raise error

    def _table_rows(self, table: Table, place: Place) -> Iterator[Row]:
        if self._on_table:
            self._on_table(table)
        label = self._label_of_place(place, table)
        reader = RowReader(table, self._options, self._limits, label)
        yield from reader.rows(place.member, self._is_wanted)
        self.notices += (note.about(self.where()) for note in reader.notes())
        if label and self._options.label_from == "auto":
            self.notices.append(folder_class(self.where(), label))
        elif place.own_folder and table.is_one_article and self._options.label_from == "auto":
            sentence = _(
                "The folder “{folder}” holds one article, and was not taken as its class. If it is "
                "one, pass --label-from folder."
            ).format(folder=excerpt(place.own_folder))
            self.notices.append(Note("own_folder", sentence, "--label-from").about(self.where()))

    def _label_of_place(self, place: Place, table: Table) -> str | None:
        source = self._options.label_from
        if source == "file":
            return label_of(PurePosixPath(place.name).stem)
        if source == "folder":
            return label_of(place.folder_label or place.own_folder)
        return label_of(place.folder_label) if source == "auto" and table.is_one_article else None
