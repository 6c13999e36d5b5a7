"""Telling a file's format, by its content where that is plain, and finding the tables in it."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import IO, TextIO

from newsbayes.formats import archives, delimited, plain, workbooks, xml_records
from newsbayes.formats.files import PAGES, folder_label, folder_labels
from newsbayes.formats.json_records import (
    DOCUMENT_START,
    has_a_value_a_line,
    read_json,
    read_json_lines,
)
from newsbayes.formats.pages import read_page
from newsbayes.formats.parquet import read_parquet
from newsbayes.formats.records import growing
from newsbayes.formats.records.columns import assign_roles, check_columns, named_columns
from newsbayes.formats.records.decoding import open_text, read_head, read_lines, sample_of
from newsbayes.formats.records.faults import ContentError, LimitError, check_size
from newsbayes.formats.records.growing import Bookmark, Progress, Tail
from newsbayes.formats.records.notices import Note
from newsbayes.formats.records.options import Limits, ReadOptions
from newsbayes.formats.records.tables import Part, Table
from newsbayes.formats.sqlite import read_sqlite
from newsbayes.i18n import _

_JSON_LINES = {".jsonl", ".ndjson", ".jl", ".jsonlines"}
_JSON = {".json", *_JSON_LINES}
_DELIMITED = {".csv", ".tsv", ".tab", ".psv"}
_XML = {".xml", ".rss", ".atom", ".rdf"}
_PLAIN = {".txt", ".text", ".dat", ".train", ".test", ".dev", ".valid", ""}
_MAY_GROW = _JSON | _DELIMITED | _PLAIN
_TEXT = _MAY_GROW | _XML | {*PAGES, ".xls"}  # web back offices export text under that name
_BINARY = {".parquet", ".xlsx", ".xlsm", ".ods", ".zip", ".tar", ".db", ".sqlite", ".sqlite3"}
_BINARY |= {".gz", ".tgz", ".bz2", ".xz"}
_SOGOU_START = re.compile(r"(<\?xml[^>]*>\s*)?(<\w+>\s*)?<doc>")
_SOGOU_FIELD = re.compile("<(docno|contenttitle)>")
_PAGE_START = re.compile(r"(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)*(<!doctype html|<html)", re.I | re.S)
_XML_START = re.compile(r"<\?xml|<rss[\s>]|<feed[\s>]")
_MAGIC = re.compile(
    rb"PAR1|SQLite format 3|PK\x03\x04|PK\x05\x06|\xd0\xcf\x11\xe0|\xff\xfe|\xfe\xff"
)
_MAGIC_BYTES = 265
_FEW_LINES = 3


@dataclass(frozen=True)
class Place:
    """Where a table is: a file, or something inside one."""

    name: str
    folder_label: str | None
    member: str | None = None
    depth: int = 0
    classes_below: frozenset[str] = frozenset()
    own_folder: str | None = None

    @property
    def suffix(self) -> str:
        suffix = PurePosixPath(self.name).suffix.lower()
        return "" if suffix[1:].isdigit() else suffix  # a rotated log, or a name with a date

    def inside(self, member: str | None) -> "Place":
        return replace(self, member="/".join(filter(None, (self.member, member))) or None)


Found = tuple[Place, Table | ContentError | Note]


class Opener:
    """A search for the tables in one file, which keeps count of what its archives unpack to."""

    def __init__(self, options: ReadOptions, limits: Limits) -> None:
        self.options = options
        self.limits = limits
        self.unpacked_bytes = 0

    def tables(self, stream: IO[bytes], size_bytes: int, place: Place) -> Iterator[Found]:
        """The tables in order; each must be read before the next is asked for."""
        magic = _magic(stream)
        if archives.is_compressed(magic):
            yield from self._compressed(stream, magic, place)
        elif magic.startswith(b"PAR1"):
            yield place, read_parquet(stream, self.options, self.limits)
        elif magic.startswith(b"SQLite format 3\0"):
            yield from _inside(place, read_sqlite(stream, self.options))
        elif archives.is_tar(magic):
            with archives.tar_members(stream, self.options) as members:
                # The holes of a sparse member take no room in the archive.
                self._unpack(max(0, sum(member.size_bytes for member in members) - size_bytes))
                yield from self._members(members, place)
        elif place.suffix not in _TEXT | _BINARY:
            raise ContentError(
                _(
                    "{suffix} is not a format that is read. Save the file as CSV, Excel, Parquet, "
                    "JSON, JSON Lines, XML, SQLite, HTML or .txt, plain or in an archive."
                ).format(suffix=place.suffix)
            )
        elif magic.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            yield from self._zip(stream, place)
        elif magic.startswith(b"\xd0\xcf\x11\xe0"):
            check_size(size_bytes, self.limits.document_bytes, "document_bytes")
            yield from _inside(place, workbooks.read_workbook(stream, self.options))
        elif place.suffix in _BINARY:
            raise ContentError(
                _(
                    "This is not a real {suffix} file. Give it the extension of what it holds, or "
                    "save it again."
                ).format(suffix=place.suffix)
            )
        else:
            yield from self._text(stream, size_bytes, place)

    def tables_in_tail(
        self, stream: IO[bytes], size_bytes: int, place: Place, tail: Tail
    ) -> Iterator[Found]:
        """The same for a file that may grow: from the tail's bookmark on, which is then moved."""
        start = tail.start if tail.start and tail.start.offset <= size_bytes else None
        new_bytes = size_bytes - (start.offset if start else 0)
        check_size(new_bytes, self.limits.file_bytes, "file_bytes")
        if not (start or self._may_grow(stream, place)):
            yield from self.tables(stream, size_bytes, place) if tail.is_settled else ()
            return
        end = size_bytes if tail.is_settled else growing.end_of_complete_lines(stream, size_bytes)
        if start and end <= start.offset:
            tail.reached = start
            return
        first, position = growing.resume_point(stream, start) if start else (0, 0)
        lines = growing.window(stream, first, end)
        progress = Progress(tail.is_settled, position=position)
        encoding = (start.encoding if start else None) or self.options.encoding
        try:
            text = open_text(lines, encoding)
            if start:
                table = self._table_past(start, text, progress)
            else:
                table = self._text_table(text, end, place, progress)
        except ContentError:
            if tail.is_settled or start or place.suffix in _JSON_LINES | _DELIMITED:
                raise
            return  # perhaps a document of which only the start is there
        table.encoding = text.encoding
        if table.progress or tail.is_settled:
            yield place, table
        if table.progress:
            tail.reached = Bookmark(
                offset=growing.start_of_last_lines(stream, end, progress.unfinished_lines),
                position=progress.position,
                encoding=text.encoding if encoding or sample_of(lines) else None,
                separator=progress.separator,
                names=progress.names,
                filled=progress.filled,
                guesses=progress.guesses,
            )

    def _may_grow(self, stream: IO[bytes], place: Place) -> bool:
        """Whether the file may be lines in an encoding whose line ends can be found as bytes."""
        magic = _magic(stream)
        is_wide = b"\0" in "\n".encode(self.options.encoding or "ascii")
        is_binary = archives.is_compressed(magic) or archives.is_tar(magic) or _MAGIC.match(magic)
        return place.suffix in _MAY_GROW and not (is_wide or is_binary)

    def _table_past(self, start: Bookmark, text: TextIO, progress: Progress) -> Table:
        progress.separator, progress.names = start.separator, start.names
        progress.filled, progress.guesses = start.filled, dict(start.guesses)
        if start.separator:
            return delimited.read_rows_below_header(read_lines(text), self.options, progress)
        return read_json_lines(text, self.options, progress)

    def _unpack(self, size_bytes: int) -> None:
        self.unpacked_bytes += size_bytes
        check_size(self.unpacked_bytes, self.limits.unpacked_bytes, "unpacked_bytes")

    def _deeper(self, place: Place) -> Place:
        if place.depth >= self.limits.nesting:
            raise LimitError(
                _(
                    "The archives are nested over {limit} deep. "
                    "Unpack the file, or raise nesting under [limits] in newsbayes.toml."
                ).format(limit=self.limits.nesting)
            )
        return replace(place, depth=place.depth + 1)

    def _compressed(self, stream: IO[bytes], magic: bytes, place: Place) -> Iterator[Found]:
        place = replace(self._deeper(place), name=archives.uncompressed_name(place.name))
        with archives.uncompressed(stream, magic, self._unpack) as (content, size_bytes):
            if archives.is_tar(_magic(content)):  # a .tar.gz is one archive
                place = replace(place, depth=place.depth - 1)
            yield from self.tables(content, size_bytes, place)

    def _zip(self, stream: IO[bytes], place: Place) -> Iterator[Found]:
        with zipfile.ZipFile(stream) as archive:
            self._unpack(sum(member.file_size for member in archive.infolist()))
            if workbooks.is_workbook(archive):
                sound = workbooks.checked_workbook(archive, stream, self.limits)
                yield from _inside(place, workbooks.read_workbook(sound, self.options))
            else:
                yield from self._members(archives.zip_members(archive, self.options), place)

    def _members(self, members: list[archives.Member], place: Place) -> Iterator[Found]:
        place = self._deeper(place)
        # Packing a folder puts its name above everything, and that name is no class.
        top = len({member.path.parts[0] for member in members}) == 1
        paths = [member.path.parts[top:] for member in members]
        classes = frozenset(filter(None, (folder_label(path[:-1]) for path in paths)))
        for member, (label, own_folder) in zip(members, folder_labels(paths), strict=True):
            inner = replace(
                place.inside(str(member.path)),
                name=member.path.name,
                folder_label=label or place.folder_label,
                classes_below=classes - {label, own_folder},
                own_folder=own_folder,
            )
            try:
                with member.open() as content:
                    yield from self.tables(content, member.size_bytes, inner)
            except LimitError:
                raise
            except ContentError as error:
                yield inner, error

    def _text(self, stream: IO[bytes], size_bytes: int, place: Place) -> Iterator[Found]:
        options = self.options
        text = open_text(stream, options.encoding, place.suffix not in _MAY_GROW)
        if place.suffix == ".xls" or workbooks.is_xml_workbook(text):
            check_size(size_bytes, self.limits.document_bytes, "document_bytes")
            yield from _inside(place, workbooks.read_text_workbook(text, options))
        else:
            table = self._text_table(text, size_bytes, place, Progress())
            table.encoding = text.encoding
            yield place, table

    def _text_table(self, text: TextIO, size_bytes: int, place: Place, progress: Progress) -> Table:
        options, suffix = self.options, place.suffix
        head = read_head(text)
        start = "".join(head).lstrip()[:2000]
        if not start:
            return plain.read_line_articles(read_lines(text), "text")
        if _SOGOU_START.match(start) and (suffix not in _XML or _SOGOU_FIELD.search(start)):
            return xml_records.read_sogou(read_lines(text), options)
        if suffix in PAGES or (suffix in _PLAIN and _PAGE_START.match(start)):
            return read_page(text, options)
        if (suffix in _XML and start[0] == "<") or (suffix in _PLAIN and _XML_START.match(start)):
            check_size(size_bytes, self.limits.document_bytes, "document_bytes")
            return xml_records.read_xml(text, options)
        if not _is_described(options) and (
            about := plain.read_about(head, place.name, place.classes_below)
        ):
            return about
        is_lines = has_a_value_a_line(head, suffix in _JSON_LINES)
        if is_lines and (suffix not in _DELIMITED or DOCUMENT_START.match(start)):
            return read_json_lines(text, options, progress)
        if suffix in _JSON or DOCUMENT_START.match(start):
            return read_json(text, size_bytes, options, self.limits)
        if suffix in _XML:
            raise ContentError(_("This is not XML. Give the file the extension of what it holds."))
        return self._lines_table(text, head, place, progress)

    def _lines_table(
        self, text: TextIO, head: list[str], place: Place, progress: Progress
    ) -> Table:
        """A table with separators, labelled lines, an article a line, or one article."""
        options, is_plain = self.options, place.suffix in _PLAIN
        lines = read_lines(text)
        columns = options.columns or ()
        is_described = _is_described(options)
        # In a class's folder, it takes more to show that a text is not one article.
        is_in_class = bool(place.folder_label) and options.label_from in ("auto", "folder")
        if is_plain and plain.has_a_field_a_line(head, options):
            return plain.read_article(text, self.limits, is_in_class)
        if delimited.has_header(head, options):
            return delimited.read_delimited(head, lines, options, progress)
        if is_plain and len(columns) == 1:
            check_columns({columns[0]: head[0]}, options)
            return plain.read_line_articles(lines, columns[0], assign_roles(columns, options))
        if is_plain and (table := plain.read_spaced_lines(head, lines, options)):
            return table
        if is_plain and is_in_class and not is_described and len(head) < _FEW_LINES:
            return plain.read_article(text, self.limits, is_in_class)
        may_be_lines = place.suffix != ".csv" and not is_described
        if may_be_lines and (table := plain.read_labelled_lines(head, lines, is_in_class)):
            return table
        if not is_plain or is_described or delimited.looks_like_table(head, is_in_class):
            return delimited.read_delimited(head, lines, options, progress)
        if options.label_from == "file":
            return plain.read_line_articles(lines, "text")
        return plain.read_article(text, self.limits, is_in_class)


def _is_described(options: ReadOptions) -> bool:
    """Whether the user has said what the columns of a table without a header are."""
    return bool(options.columns) or any(map(str.isdecimal, named_columns(options).values()))


def _magic(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    magic = stream.read(_MAGIC_BYTES)
    stream.seek(0)
    return magic


def _inside(place: Place, parts: Iterator[Part]) -> Iterator[Found]:
    return ((place.inside(name), content) for name, content in parts)
