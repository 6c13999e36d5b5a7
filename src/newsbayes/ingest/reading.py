"""Any file to rows: the one path that ingest, train, score and evaluate share."""

import re
from collections.abc import Callable, Generator, Iterator
from functools import lru_cache
from pathlib import PurePosixPath
from typing import TypeVar

from newsbayes.ingest.columns import Roles, assign_roles, excerpt, settings_for
from newsbayes.ingest.dates import date_of
from newsbayes.ingest.faults import ContentError, FileError, check_size
from newsbayes.ingest.files import SourceFile, own_folder_label, readable_name
from newsbayes.ingest.formats import Opener, Place
from newsbayes.ingest.garbage import is_garbage
from newsbayes.ingest.options import Limits, ReadOptions
from newsbayes.ingest.rows import Row
from newsbayes.ingest.tables import Table
from newsbayes.ingest.values import label_of, name_of, text_of

__all__ = ["FileError", "read_rows"]

_Value = TypeVar("_Value")
_WORD = re.compile(r"[^\W_]")
_GARBAGE = "garbage: not readable Chinese; if the encoding is wrong, set it with --encoding"


def read_rows(
    file: SourceFile,
    options: ReadOptions,
    limits: Limits,
    *,
    on_table: Callable[[Table], None] | None = None,
) -> Generator[Row, None, None]:
    """One row for each input row, in order, rejected ones too.

    A fault of the whole file raises FileError, possibly after some rows. A sheet or a member of a
    zip that cannot be opened is one rejected row, unless nothing else in the file can be either.
    """
    place = Place(file.path.name, file.folder_label)
    if options.label_from == "folder" and place.folder_label is None:
        place = Place(place.name, own_folder_label(file.path))
    try:
        size_bytes = file.path.stat().st_size
        check_size("it is", size_bytes, limits.file_bytes, "file_bytes")
        unread = []
        has_table = False
        with file.path.open("rb") as stream:
            found = Opener(options, limits).tables(stream, size_bytes, place)
            for place, table in found:
                if isinstance(table, ContentError):
                    unread.append((place, table))
                    yield Row(1, place.member, reason="not read: " + " ".join(str(table).split()))
                    continue
                has_table = True
                if on_table:
                    on_table(table)
                yield from _rows(table, place, options, limits)
        if unread and not has_table:
            place, error = unread[0]
            raise error
    except ContentError as error:
        inside = f" ({excerpt(place.member, 80)})" if place.member else ""
        raise FileError(f"{file.path}{inside}: {error}") from None
    except (FileNotFoundError, PermissionError) as error:
        raise FileError(f"{file.path}: {error.strerror}. Check the path and its rights.") from None
    except MemoryError:
        raise FileError(f"{file.path}: it does not fit into memory. Split it.") from None
    except BaseException as error:
        # Each library has its own errors for damaged input, and a Rust panic is no Exception.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        cause = excerpt(error, 100) or type(error).__name__
        raise FileError(
            f"{file.path}: it is damaged or cut off ({cause}). Copy or export it again."
        ) from error


def _rows(table: Table, place: Place, options: ReadOptions, limits: Limits) -> Iterator[Row]:
    roles_of = lru_cache(maxsize=256)(lambda names: assign_roles(names, options))
    given_label = _label_of_place(place, table, options)
    takes_column = options.label_from in ("auto", "column")
    member, article_chars = place.member, limits.article_chars
    for position, cells, reason in table.records:
        roles: Roles = table.roles or roles_of(tuple(cells))
        if reason:
            yield Row(position, member, reason=reason, cells=cells)
            continue
        title = _only(cells, roles.title, text_of, "title") or "" if roles.title else ""
        body = _only(cells, roles.body, text_of, "body") or "" if roles.body else ""
        row = Row(position, member, title, body, None, None, None, given_label, None, cells)
        if roles.label and (takes_column or roles.reviewed_id):
            row.label = _only(cells, roles.label, label_of, "label")
        if roles.id:
            row.source_id = _first(cells, roles.id, name_of)
        if roles.url:
            row.url = _first(cells, roles.url, name_of)
        if roles.date:
            row.published_at = _first(cells, roles.date, date_of)
        if roles.reviewed_id:
            row.reviewed_id = _first(cells, roles.reviewed_id, name_of)
            row.reason = None if row.reviewed_id else "empty: a review row without an article_id"
        else:
            row.reason = _rejection(title + body, article_chars)
        yield row


def _rejection(text: str, article_chars: int) -> str | None:
    if not text:
        return "empty: no title and no body"
    if len(text) > article_chars:
        return f"too long: over {article_chars:,} characters (article_chars under [limits])"
    if is_garbage(text):
        return _GARBAGE
    return None if _WORD.search(text) else "nothing but punctuation"


def _label_of_place(place: Place, table: Table, options: ReadOptions) -> str | None:
    if options.label_from == "file":
        return label_of(readable_name(PurePosixPath(place.name).stem))
    if options.label_from == "folder" or (options.label_from == "auto" and table.is_one_article):
        return label_of(place.folder_label)
    return None


def _first(
    cells: dict[str, object], columns: tuple[str, ...], read: Callable[[object], _Value]
) -> _Value | None:
    for column in columns:
        if value := read(cells[column]):
            return value
    return None


def _only(
    cells: dict[str, object], columns: tuple[str, ...], read: Callable[[object], _Value], role: str
) -> _Value | None:
    """The one value that a role's candidate columns hold. Empty and equal ones do not compete."""
    if len(columns) == 1:
        return read(cells[columns[0]])
    values = {value: column for column in columns if (value := read(cells[column]))}
    if len(values) > 1:
        rivals = " or ".join(f"{name!r} (“{excerpt(value)}”)" for value, name in values.items())
        raise ContentError(f"the {role} could be {rivals}.\nChoose with {settings_for(role)}.")
    return next(iter(values), None)
