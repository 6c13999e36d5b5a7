"""Telling a file's format, by its content where that is plain, and opening archives."""

import gzip
import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import IO, TextIO, cast

from newsbayes.ingest import delimited, plain
from newsbayes.ingest.columns import assign_roles, check_columns, named_columns
from newsbayes.ingest.decoding import detect_encoding, open_text
from newsbayes.ingest.faults import ContentError, LimitError, check_size
from newsbayes.ingest.files import asset_folders, folder_label, is_clutter
from newsbayes.ingest.json_records import DOCUMENT_START, has_a_value_a_line, read_json
from newsbayes.ingest.lines import read_lines
from newsbayes.ingest.options import Limits, ReadOptions
from newsbayes.ingest.pages import read_page
from newsbayes.ingest.parquet import read_parquet
from newsbayes.ingest.tables import Table
from newsbayes.ingest.workbooks import check_workbook, is_workbook, read_workbook

_JSON_LINES = {".jsonl", ".ndjson", ".jl", ".jsonlines"}
_JSON = {".json", *_JSON_LINES}
_DELIMITED = {".csv", ".tsv", ".tab", ".psv"}
_PAGES = {".html", ".htm", ".shtml", ".xhtml"}
_PLAIN = {".txt", ".text", ".dat", ".train", ".test", ".dev", ".valid", ""}
_TEXT = _JSON | _DELIMITED | _PAGES | _PLAIN | {".xml"}
_BINARY = {".parquet", ".xlsx", ".xlsm", ".xls", ".ods", ".zip", ".gz"}
_SOGOU_START = re.compile(r"(<\?xml[^>]*>\s*)?(<\w+>\s*)?<doc>")
_PAGE_START = re.compile(r"<!doctype html|<html", re.I)
_HEAD_CHARS = 500_000
_HEAD_LINES = 400
_FEW_LINES = 3
_FORMATS = "CSV, TSV, Excel, Parquet, JSON, JSON Lines, .txt or HTML, plain or in gzip or zip"


@dataclass(frozen=True)
class Place:
    """Where a table is: a file, or something inside one."""

    name: str
    folder_label: str | None
    member: str | None = None
    depth: int = 0

    def inside(self, member: str | None) -> "Place":
        return replace(self, member="/".join(filter(None, (self.member, member))) or None)


Found = tuple[Place, Table | ContentError]


class Opener:
    """Finds the tables in one file, keeping count of what its archives unpack to."""

    def __init__(self, options: ReadOptions, limits: Limits) -> None:
        self.options = options
        self.limits = limits
        self.unpacked_bytes = 0

    def tables(self, stream: IO[bytes], size_bytes: int, place: Place) -> Iterator[Found]:
        """The tables in order; each must be read before the next is asked for."""
        magic = stream.read(4)
        stream.seek(0)
        suffix = PurePosixPath(place.name).suffix.lower()
        if suffix[1:].isdigit():  # a rotated log, or a name that ends in a date
            suffix = ""
        if magic.startswith(b"\x1f\x8b"):
            yield from self._gzip(stream, place)
        elif magic == b"PAR1":
            yield place, read_parquet(stream, self.options, self.limits)
        elif suffix not in _TEXT | _BINARY:
            raise ContentError(f"{suffix} is not a format that is read. Save it as {_FORMATS}.")
        elif magic in (b"PK\x03\x04", b"PK\x05\x06"):
            yield from self._zip(stream, place)
        elif magic == b"\xd0\xcf\x11\xe0":
            check_size("the workbook is", size_bytes, self.limits.document_bytes, "document_bytes")
            yield from self._workbook(stream, place)
        elif suffix in _BINARY:
            raise ContentError(
                f"it is not a real {suffix} file. Give it the extension of what it holds, or "
                "save it again."
            )
        else:
            text = open_text(stream, self.options.encoding)
            table = self._text_table(text, suffix, size_bytes, place)
            table.encoding = text.encoding
            yield place, table

    def _unpack(self, size_bytes: int) -> None:
        self.unpacked_bytes += size_bytes
        limit = self.limits.unpacked_bytes
        check_size("unpacked, it is", self.unpacked_bytes, limit, "unpacked_bytes")

    def _deeper(self, place: Place) -> Place:
        if place.depth >= self.limits.nesting:
            raise LimitError(
                f"its archives are nested over {self.limits.nesting} deep. "
                "Unpack it, or raise nesting under [limits] in newsbayes.toml."
            )
        return replace(place, depth=place.depth + 1)

    def _gzip(self, stream: IO[bytes], place: Place) -> Iterator[Found]:
        place = replace(self._deeper(place), name=re.sub(r"(?i)\.gz(ip)?$", "", place.name))
        with gzip.GzipFile(fileobj=stream, mode="rb") as unpacked:
            # gzip records its size only modulo 4 GiB, so it is measured before any row is read.
            while chunk := unpacked.read(1 << 20):
                self._unpack(len(chunk))
            size_bytes = unpacked.tell()
            unpacked.seek(0)
            yield from self.tables(cast(IO[bytes], unpacked), size_bytes, place)

    def _zip(self, stream: IO[bytes], place: Place) -> Iterator[Found]:
        with zipfile.ZipFile(stream) as archive:
            self._unpack(sum(member.file_size for member in archive.infolist()))
            if is_workbook(archive):
                check_workbook(archive, self.limits)
                yield from self._workbook(stream, place)
                return
            place = self._deeper(place)
            members = _members(archive, self.options.encoding)
            # Zipping a folder puts its name above everything, and that name is no class.
            roots = {path.parts[0] for path, _ in members}
            for path, member in members:
                if member.flag_bits & 1:
                    raise ContentError("it has a password. Unpack it first.")
                label = folder_label(path.parts[len(roots) == 1 : -1]) or place.folder_label
                inner = replace(place.inside(str(path)), name=path.name, folder_label=label)
                try:
                    with archive.open(member) as content:
                        yield from self.tables(content, member.file_size, inner)
                except LimitError:
                    raise
                except ContentError as error:
                    yield inner, error

    def _workbook(self, stream: IO[bytes], place: Place) -> Iterator[Found]:
        for sheet in read_workbook(stream, self.options):
            if isinstance(sheet, Table):
                yield place.inside(sheet.sheet), sheet
            else:
                yield place.inside(sheet[0]), sheet[1]

    def _text_table(self, text: TextIO, suffix: str, size_bytes: int, place: Place) -> Table:
        options = self.options
        head = io.StringIO(text.read(_HEAD_CHARS).removeprefix("\ufeff")).readlines()[:_HEAD_LINES]
        start = "".join(head).lstrip()[:500]
        lines = read_lines(text)
        if not start:
            return plain.read_line_articles(lines, "text")
        if _SOGOU_START.match(start):
            return plain.read_sogou(lines)
        if suffix in _PAGES or (suffix in _PLAIN and _PAGE_START.match(start)):
            return read_page(text)
        is_lines = has_a_value_a_line(head, suffix in _JSON_LINES)
        if (
            suffix in _JSON
            or (suffix not in _DELIMITED and is_lines)
            or DOCUMENT_START.match(start)
        ):
            return read_json(is_lines, text, size_bytes, options, self.limits)
        if suffix == ".xml":
            raise ContentError(f"the only XML read is Sogou's <doc> dump. Save it as {_FORMATS}.")
        if suffix in _PLAIN and plain.has_a_field_a_line(head, options):
            return plain.read_article(text, self.limits)
        if delimited.has_header(head, options):
            return delimited.read_delimited(head, lines, options)
        if suffix in _PLAIN and options.columns and len(options.columns) == 1:
            check_columns({options.columns[0]: head[0]}, options)
            roles = assign_roles(options.columns, options)
            return plain.read_line_articles(lines, options.columns[0], roles)
        is_described = options.columns or any(map(str.isdecimal, named_columns(options).values()))
        # In a class's folder, it takes more to show that a text is not one article.
        is_in_class = bool(place.folder_label) and options.label_from in ("auto", "folder")
        if suffix in _PLAIN and is_in_class and not is_described and len(head) < _FEW_LINES:
            return plain.read_article(text, self.limits)
        may_be_lines = suffix != ".csv" and not is_described
        if may_be_lines and (table := plain.read_labelled_lines(head, lines, is_in_class)):
            return table
        if suffix in _DELIMITED or is_described or delimited.looks_like_table(head, is_in_class):
            return delimited.read_delimited(head, lines, options)
        if options.label_from == "file":
            return plain.read_line_articles(lines, "text")
        return plain.read_article(text, self.limits)


def _members(
    archive: zipfile.ZipFile, given_encoding: str | None
) -> list[tuple[PurePosixPath, zipfile.ZipInfo]]:
    files = [member for member in archive.infolist() if not member.is_dir()]
    # Chinese Windows writes names in GBK and macOS in UTF-8, and neither says so.
    raw = {m: m.filename.encode("cp437") for m in files if not m.flag_bits & 0x800}
    try:
        encoding = detect_encoding(b"\n".join(raw.values()))
    except ContentError:
        if given_encoding is None:
            raise
        encoding = given_encoding
    names = [raw[m].decode(encoding, "replace") if m in raw else m.filename for m in files]
    paths = [PurePosixPath(name.replace("\\", "/")) for name in names]
    assets = asset_folders(path.name for path in paths)
    return sorted(
        (
            pair
            for pair in zip(paths, files, strict=True)
            if not any(is_clutter(part) or part in assets for part in pair[0].parts)
        ),
        key=lambda pair: pair[0],
    )
