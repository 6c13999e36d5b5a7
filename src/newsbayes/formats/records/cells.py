"""A table's records to rows, with notes on what was guessed or left out on the way."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import astuple
from functools import lru_cache
from itertools import chain
from typing import TypeVar

from newsbayes.formats.records.columns import (
    Roles,
    assign_roles,
    excerpt,
    named_columns,
    no_such_column,
)
from newsbayes.formats.records.dates import date_of
from newsbayes.formats.records.decoding import unknown_encoding
from newsbayes.formats.records.faults import ContentError
from newsbayes.formats.records.fields import GROUP, Lifted, decoded, field, leaves, own_cells
from newsbayes.formats.records.garbage import is_garbage
from newsbayes.formats.records.labels import VectorError, annotated_labels, is_confirmed, labels_of
from newsbayes.formats.records.notices import Note
from newsbayes.formats.records.options import Limits, ReadOptions
from newsbayes.formats.records.rows import Row
from newsbayes.formats.records.tables import Record, Table
from newsbayes.formats.records.values import name_of, rejection, text_of
from newsbayes.i18n import _, ngettext

_Value = TypeVar("_Value")
_Cells = dict[str, object]

_HEAD_RECORDS = 100
_HEAD_CHARS = 2_000_000
_SHORTEST_BODY = 15
_ASCII = re.compile("[\x00-\x7f]+")


class _RivalsError(Exception):
    """A row whose candidate columns for one role differ, so that it is rejected."""


class RowReader:
    """The rows of one table. `filled` may be set to an earlier reading's before they are taken."""

    def __init__(
        self, table: Table, options: ReadOptions, limits: Limits, given_label: str | None = None
    ) -> None:
        self.filled: dict[str, int] = {}
        """How many of the first records fill each column."""
        self._table, self._options, self._limits = table, options, limits
        self._given_labels = (given_label,) if given_label else ()
        self._roles_of = lru_cache(maxsize=256)(lambda names: assign_roles(names, options))
        self._paths = {role: n for role, n in named_columns(options).items() if "." in n}
        self._head: list[Record] = []
        self._may_refuse = True
        self._is_whole = options.several_labels == "whole"
        self._counts: Counter[tuple[str, str]] = Counter()
        self._examples: dict[tuple[str, str], str] = {}

    def rows(self, member: str | None = None) -> Iterator[Row]:
        """One row for each record. ContentError is raised when the table's columns are wrong."""
        table, options = self._table, self._options
        self._head = _head(table.records)
        is_resumed = bool(self.filled)
        self.filled = self.filled or _filled(self._head)
        self._may_refuse = not is_resumed
        unseen = {} if is_resumed or table.is_one_article else self._paths
        is_guessed = table.encoding == "gb18030" and not (options.encoding or is_resumed)
        head_records, texts = len(self._head), Counter[bool]()
        for count, (position, cells, fault) in enumerate(chain(self._head, table.records), 1):
            row = Row(position, member, cells=cells.own if type(cells) is Lifted else cells)
            if fault:
                row.reason = _(fault)
            else:
                try:
                    self._fill(row, cells, table.roles or self._roles(cells))
                except _RivalsError as rivals:
                    row.reason = str(rivals)
                except VectorError:
                    row.reason = _(
                        "unclear: the label is a vector such as [0, 1, 0], which names no class; "
                        "choose a column of class names with --label-column"
                    )
                if unseen:
                    unseen = self._still_unseen(unseen, cells, row)
            if count <= head_records:
                is_last = count == head_records
                self._may_refuse = self._may_refuse and not is_last
                if is_guessed and (text := _ASCII.sub("", (row.title + row.body)[:2000])):
                    texts[is_garbage(text)] += 1
                # Big5 and most other two-byte encodings are valid GB18030, and garbage as that.
                if is_last and texts[True] > texts[False]:
                    raise unknown_encoding()
            yield row
        for role, name in unseen.items() if self._head else ():
            raise no_such_column(name, role, own_cells(self._head[0][1]))

    def notes(self) -> list[Note]:
        """What was guessed or left out, once the rows have been taken."""
        counted = [
            self._counted(kind, column, rows) for (kind, column), rows in self._counts.items()
        ]
        of_head = [*self._unused_text(), *self._joined_fields(), *self._unnamed_annotation()]
        return [*self._table.notes, *of_head, *counted]

    def _roles(self, cells: _Cells) -> Roles:
        if type(cells) is Lifted:
            # The object whose fields were lifted can still be the start of a path.
            return self._roles_of((*cells, *(p for p in self._paths.values() if p not in cells)))
        return self._roles_of(tuple(cells))

    def _still_unseen(self, paths: dict[str, str], cells: _Cells, row: Row) -> dict[str, str]:
        if row.reviewed_id:
            return {}
        roles = self._table.roles or self._roles(cells)
        return {
            role: path
            for role, path in paths.items()
            if not any(
                name in cells or field(cells, name) is not None for name in getattr(roles, role)
            )
        }

    def _fill(self, row: Row, cells: _Cells, roles: Roles) -> None:
        if roles.title:
            row.title = self._only(cells, roles.title, text_of, "title") or ""
        if roles.body:
            row.body = self._only(cells, roles.body, text_of, "body") or ""
        if roles.id:
            row.source_id = _first(cells, roles.id, name_of)
        if roles.url:
            row.url = _first(cells, roles.url, name_of)
        if roles.date:
            row.published_at = _first(cells, roles.date, date_of)
            if row.published_at is None and (written := _first(cells, roles.date, name_of)):
                self._count("date", roles.date[0], written)
        if roles.reviewed_id:
            self._fill_review(row, cells, roles)
            return
        row.reason = rejection(row.title + row.body, self._limits.article_chars)
        row.labels = self._given_labels
        if self._options.label_from in ("auto", "column") and (roles.label or roles.annotation):
            row.labels = self._labels(cells, roles)
            group = cells.group_column if type(cells) is Lifted else None
            if group and row.label and not self._options.label_column:
                self._count("group_label", group, row.label)
        is_under_key = type(cells) is Lifted and GROUP in cells and GROUP not in cells.own
        if is_under_key and not row.label and not self._options.label_column:
            self._count("unused_group", GROUP, str(cells[GROUP]))

    def _fill_review(self, row: Row, cells: _Cells, roles: Roles) -> None:
        row.reviewed_id = _first(cells, roles.reviewed_id, name_of)
        row.labels = self._labels(cells, roles)
        row.editor = _first(cells, roles.editor, name_of)
        if not row.reviewed_id:
            row.reason = _("empty: a review row without an article_id")
        elif row.label is None and roles.confirmed:
            is_right = is_confirmed(cells[roles.confirmed[0]])
            if is_right is None:
                row.reason = _("unclear: not marked as right with ✓, and no corrected class given")
            elif is_right and roles.predicted:
                row.labels = labels_of(cells[roles.predicted[0]], True)

    def _labels(self, cells: _Cells, roles: Roles) -> tuple[str, ...]:
        labels = _first(cells, roles.annotation, annotated_labels) if roles.annotation else None
        column = (roles.annotation if labels or not roles.label else roles.label)[0]
        if not labels and roles.label:
            labels = self._only(cells, roles.label, self._labels_of, "label")
        if not labels or len(labels) == 1:
            return labels or ()
        rule = self._options.several_labels
        if rule is None:
            self._count("several_labels", column, ",".join(labels))
            return labels
        return {"none": (), "whole": (",".join(labels),), "first": labels[:1]}[rule]

    def _labels_of(self, cell: object) -> tuple[str, ...]:
        return labels_of(
            cell, self._is_whole or (type(cell) is str and cell in self._table.classes)
        )

    def _only(
        self, cells: _Cells, columns: tuple[str, ...], read: Callable[[object], _Value], role: str
    ) -> _Value | None:
        """The value of a role's candidate columns. Empty and equal ones do not compete."""
        if len(columns) == 1:
            return read(cells[name] if (name := columns[0]) in cells else field(cells, name))
        values = {value: column for column in columns if (value := read(cells[column]))}
        if len(values) < 2:
            return next(iter(values), None)
        usual, rival, *_others = sorted(values.values(), key=lambda n: -self.filled.get(n, 0))
        is_stray = self.filled.get(usual, 0) >= max(1, 2 * self.filled.get(rival, 0))
        if is_stray and role != "label":
            self._count(role, rival, usual)
            return read(cells[usual])
        if is_stray or not self._may_refuse:
            reason = _("unclear: {first!r} and {second!r} differ; choose with --{role}-column")
            raise _RivalsError(reason.format(first=usual, second=rival, role=role))
        first, second = (excerpt(name_of(cells[name])) for name in (usual, rival))
        raise ContentError(
            _(
                "The column to use could be {first!r} (“{first_value}”) or {second!r} "
                "(“{second_value}”).\nChoose with --{role}-column ({role}_column in "
                "newsbayes.toml)."
            ).format(first=usual, first_value=first, second=rival, second_value=second, role=role)
        )

    def _count(self, kind: str, column: str, example: str) -> None:
        self._counts[kind, column] += 1
        self._examples.setdefault((kind, column), example)

    def _counted(self, kind: str, column: str, rows: int) -> Note:
        if kind == "date":
            name, flag = "unread_dates", "--date-column"
            sentence = ngettext(
                "In the column {column!r}, {rows:,} date could not be read and was left empty: "
                "“{example}”. If another column has whole dates, name it with {flag}.",
                "In the column {column!r}, {rows:,} dates such as “{example}” could not be read "
                "and were left empty. If another column has whole dates, name it with {flag}.",
                rows,
            )
        elif kind == "several_labels":
            name, flag = kind, "--several-labels"
            sentence = ngettext(
                "In the column {column!r}, {rows:,} row has several labels, “{example}”, and only "
                "the first is learned. Choose first, none or whole with {flag}.",
                "In the column {column!r}, {rows:,} rows have several labels, such as “{example}”, "
                "and only the first is learned. Choose first, none or whole with {flag}.",
                rows,
            )
        elif kind == "group_label":
            name, flag = kind, "--label-column"
            sentence = ngettext(
                "{rows:,} row took its label, “{example}”, from the {column!r} of the group around "
                "it. If that is no class, name another column with {flag}, or drop it with map "
                "under [labels].",
                "{rows:,} rows took their labels, such as “{example}”, from the {column!r} of the "
                "group around them. If that is no class, name another column with {flag}, or drop "
                "it with map under [labels].",
                rows,
            )
        elif kind == "unused_group":
            name, flag = kind, "--label-column"
            sentence = ngettext(
                "{rows:,} row stands under the key “{example}”, and has no label. If such keys are "
                "classes, take them with {flag} {column}.",
                "{rows:,} rows stand under keys such as “{example}”, and have no label. If the "
                "keys are classes, take them with {flag} {column}.",
                rows,
            )
        else:
            name, flag = "rival_column", f"--{kind}-column"
            sentence = ngettext(
                "{rows:,} row has {column!r} beside the usual {example!r}, which was taken. "
                "Choose with {flag}.",
                "{rows:,} rows have {column!r} beside the usual {example!r}, which was taken. "
                "Choose with {flag}.",
                rows,
            )
        example = excerpt(self._examples[kind, column])
        values = {"column": excerpt(column, 60), "rows": rows, "example": example, "flag": flag}
        return Note(name, sentence.format(**values), flag, column)

    def _unused_text(self) -> list[Note]:
        """A note on the unused column that holds clearly more text than the one that was used."""
        if self._table.is_one_article or self._options.body_column:
            return []
        used, unused = Counter[str](), Counter[str]()
        sound = [cells for _position, cells, fault in self._head if not fault]
        for cells in sound:
            roles = self._table.roles or self._roles(cells)
            if roles.reviewed_id:
                return []
            for role, names in (("title", roles.title), ("body", roles.body)):
                used[role] += max((_chinese_chars(field(cells, n)) for n in names), default=0)
            taken = {name for names in astuple(roles) for name in names}
            free = {name: cell for name, cell in cells.items() if name not in taken}
            # Beside a body, a list of objects holds comments or related stories.
            for path, value in leaves(free):
                is_listed = isinstance(free.get(path.partition(".")[0]), list) and path not in free
                if path not in taken and not (is_listed and roles.body):
                    unused[path] += _chinese_chars(value)
        return [
            Note(
                "unused_text",
                _(
                    "The column {column!r} holds long text, and was not used. If it is the body, "
                    "name it with --body-column {column}."
                ).format(column=excerpt(column, 60)),
                "--body-column",
                column,
            )
            for column, chars in unused.most_common(1)
            if chars >= _SHORTEST_BODY * len(sound) and chars > 1.5 * max(used.values())
        ]

    def _joined_fields(self) -> list[Note]:
        """A note on a title or a body of objects, whose types and addresses went into the text."""
        chars: dict[tuple[str, str], Counter[str]] = {}
        for _position, cells, fault in self._head:
            roles = Roles() if fault else self._table.roles or self._roles(cells)
            for role, names in (("title", roles.title), ("body", roles.body)):
                for name in names:
                    cell = field(cells, name)
                    parts = list(leaves({name: decoded(cell)}))
                    # WordPress's {"rendered": ..., "protected": false} gives its text alone.
                    if len(parts) > 1 and text_of(cell) not in (text_of(v) for _p, v in parts):
                        for path, value in parts:
                            chars.setdefault((role, name), Counter())[path] += _chinese_chars(value)
        sentence = _(
            "The column {column!r} holds objects, and all their fields went into the text. To take "
            "one field alone, name it, as in {flag} {path}."
        )
        notes = []
        for (role, name), paths in chars.items():
            flag, path = f"--{role}-column", excerpt(paths.most_common(1)[0][0], 60)
            if len(paths) > 1:
                told = sentence.format(column=excerpt(name, 60), flag=flag, path=path)
                notes.append(Note("joined_fields", told, flag, name))
        return notes

    def _unnamed_annotation(self) -> list[Note]:
        """Label Studio's flat exports put the annotation under whatever name the project chose."""
        if self._options.label_column or not {"annotation_id", "annotator"} <= self.filled.keys():
            return []
        roles = self._roles_of(tuple(self.filled))
        taken = {name for names in astuple(roles) for name in names}
        others = (
            [
                name
                for name, cell in self._head[0][1].items()
                if name not in taken and 0 < _chinese_chars(cell) < _SHORTEST_BODY
            ]
            if self._head
            else []
        )
        sentence = _(
            "This is an annotation tool's export, and the column {column!r} was not used. If it "
            "holds the annotated class, name it with --label-column {column}."
        )
        return [
            Note("annotation", sentence.format(column=excerpt(name, 60)), "--label-column", name)
            for name in others[-1:]
        ]


def _head(records: Iterator[Record]) -> list[Record]:
    head, chars = [], 0
    for record in records:
        head.append(record)
        chars += sum(len(cell) for cell in record[1].values() if isinstance(cell, str))
        if len(head) == _HEAD_RECORDS or chars > _HEAD_CHARS:
            break
    return head


def _filled(head: list[Record]) -> dict[str, int]:
    sound = (cells for _position, cells, fault in head if not fault)
    return Counter(n for cells in sound for n, cell in cells.items() if cell not in (None, ""))


def _chinese_chars(cell: object) -> int:
    """Roughly how many there are: each takes two bytes more than an ASCII character."""
    text = cell if isinstance(cell, str) else str(cell)
    return (len(text.encode(errors="replace")) - len(text)) // 2


def _first(
    cells: _Cells, columns: tuple[str, ...], read: Callable[[object], _Value]
) -> _Value | None:
    for column in columns:
        if value := read(cells[column] if column in cells else field(cells, column)):
            return value
    return None
