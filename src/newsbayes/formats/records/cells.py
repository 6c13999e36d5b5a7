"""A table's records to rows, with notes on what was guessed or left out on the way."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from itertools import chain, islice
from typing import TypeVar

from newsbayes.formats.records.cell_notes import counted_note
from newsbayes.formats.records.columns import (
    Roles,
    assign_roles,
    excerpt,
    named_columns,
    no_such_column,
)
from newsbayes.formats.records.dates import date_of, orders_of
from newsbayes.formats.records.decoding import unknown_encoding
from newsbayes.formats.records.faults import ContentError
from newsbayes.formats.records.fields import GROUP, Lifted, field, own_cells
from newsbayes.formats.records.garbage import is_garbage
from newsbayes.formats.records.growing import Progress
from newsbayes.formats.records.labels import VectorError, is_confirmed, labels_of, with_answers
from newsbayes.formats.records.looks import Column, columns_of
from newsbayes.formats.records.notices import Note
from newsbayes.formats.records.options import Limits, ReadOptions
from newsbayes.formats.records.rows import Row
from newsbayes.formats.records.survey import Survey, label_choice, merged, ranked
from newsbayes.formats.records.tables import Record, Table
from newsbayes.formats.records.values import name_of, rejection, text_of
from newsbayes.i18n import _
from newsbayes.text.class_names import MOST_LABELS, is_too_deep

_Value = TypeVar("_Value")
_Cells = dict[str, object]

_HEAD_RECORDS = 100
_HEAD_CHARS = 2_000_000
_AHEAD_RECORDS = 50_000
_AHEAD_CHARS = 50_000_000
_ASCII = re.compile("[\x00-\x7f]+")


class _RivalsError(Exception):
    """A row whose candidate columns for one role differ, so that it is rejected."""


class RowReader:
    """The rows of one table. What its first rows show is kept in its progress, for the rest."""

    def __init__(
        self, table: Table, options: ReadOptions, limits: Limits, given_label: str | None = None
    ) -> None:
        self._table, self._options, self._limits = table, options, limits
        self._progress = table.progress or Progress()
        self._guesses = self._progress.guesses
        self._given_labels = (given_label,) if given_label else ()
        self._roles_of = lru_cache(maxsize=256)(self._assign_roles)
        self._paths = {role: n for role, n in named_columns(options).items() if "." in n}
        self._may_refuse = not self._progress.filled
        self._is_whole = options.several_labels == "whole"
        self._counts: Counter[tuple[str, str]] = Counter()
        self._examples: dict[tuple[str, str], str] = {}
        self._questions: dict[str, Column] = {}
        self._notes: list[Note] = []

    def rows(
        self, member: str | None = None, is_wanted: Callable[[int], bool] | None = None
    ) -> Iterator[Row]:
        """One row for each record. ContentError is raised when the table's columns are wrong.

        Where a position is not wanted, only what bears on the notes or on later rows is read.
        """
        table, is_first = self._table, not self._progress.filled
        records = ((at, with_answers(cells), fault) for at, cells, fault in table.records)
        head = list(_head(records, _HEAD_RECORDS, _HEAD_CHARS))
        if is_first:
            self._survey(head)
        unseen = self._paths if is_first and not table.is_one_article else {}
        ahead = self._find_date_order(head, records)
        is_detected = is_first and table.encoding == "gb18030" and not self._options.encoding
        texts = Counter[bool]()
        for count, (position, cells, fault) in enumerate(chain(head, ahead, records), 1):
            row = Row(position, member, cells=cells.own if type(cells) is Lifted else cells)
            if fault:
                row.reason = _(fault)
            else:
                try:
                    is_whole = not is_wanted or count <= len(head) or is_wanted(position)
                    self._fill(row, cells, self._roles(cells), is_whole)
                except _RivalsError as rivals:
                    row.reason = str(rivals)
                except VectorError:
                    row.reason = _(
                        "unclear: the label is a vector such as [0, 1, 0], which names no class; "
                        "choose a column of class names with --label-column"
                    )
                if unseen:
                    unseen = self._still_unseen(unseen, cells, row)
            if count <= len(head):
                self._may_refuse = self._may_refuse and count < len(head)
                if is_detected and (text := _ASCII.sub("", (row.title + row.body)[:2000])):
                    texts[is_garbage(text)] += 1
                # Big5 and most other two-byte encodings are valid GB18030, and garbage as that.
                if count == len(head) and texts[True] > texts[False]:
                    raise unknown_encoding()
            yield row
        for role, name in unseen.items() if head else ():
            raise no_such_column(name, role, own_cells(head[0][1]))

    def notes(self) -> list[Note]:
        """What was guessed or left out, once the rows have been taken."""
        notes = [*self._table.notes, *self._notes]
        if self._questions.keys() - {self._guesses.get("annotation")}:
            taken = Column(self._guesses["annotation"], [])
            notes.append(label_choice([*self._questions.values()], taken))
        return notes + [
            counted_note(*key, n, self._examples[key]) for key, n in self._counts.items()
        ]

    def _survey(self, head: list[Record]) -> None:
        rows = [*(cells for _position, cells, fault in head if not fault), *self._table.earlier]
        self._progress.filled = Counter(
            name for cells in rows for name, cell in cells.items() if cell not in (None, "")
        )
        if rows and not self._table.is_one_article:
            survey = Survey(rows, self._roles, self._options)
            self._guesses |= survey.guesses
            self._notes = survey.notes
            self._roles_of.cache_clear()
            answers = [{n: cells[n] for n in self._roles(cells).annotation} for cells in rows]
            if questions := ranked(columns_of(answers)):
                self._guesses["annotation"] = questions[0].name
        self._table.used = merged(map(self._roles, rows))

    def _find_date_order(self, head: list[Record], records: Iterator[Record]) -> list[Record]:
        """Settles how 5/3/2024 is read, and returns the records that it read ahead to do so."""
        if self._options.date_order:
            self._guesses["date_order"] = self._options.date_order
        known = [*head, *((0, cells, None) for cells in self._table.earlier)]
        found = [orders for record in known if (orders := self._date_orders(record))]
        if "date_order" in self._guesses or not found:
            return []
        orders, ahead = set.intersection(*found), []
        for record in _head(records, _AHEAD_RECORDS, _AHEAD_CHARS) if len(orders) > 1 else ():
            ahead.append(record)
            if len(orders := self._date_orders(record) or orders) == 1:
                break
        if len(orders) == 1:
            self._guesses["date_order"] = orders.pop()
        return ahead

    def _date_of(self, cell: object) -> datetime | None:
        return date_of(cell, self._guesses.get("date_order"))

    def _date_orders(self, record: Record) -> set[str] | None:
        return _first(record[1], self._roles(record[1]).date, orders_of)

    def _roles(self, cells: _Cells) -> Roles:
        if self._table.roles and type(cells) is not Lifted:
            return self._roles_of(None)
        # The object whose fields were lifted can still be the start of a path.
        paths = self._paths.values() if type(cells) is Lifted else ()
        return self._roles_of((*cells, *(path for path in paths if path not in cells)))

    def _assign_roles(self, names: tuple[str, ...] | None) -> Roles:
        roles = assign_roles(names, self._options) if names else self._table.roles or Roles()
        guessed = {
            role: (name,) if name else ()
            for role, name in self._guesses.items()
            if role == "label" or (role in ("title", "body", "date") and not getattr(roles, role))
        }
        return replace(roles, **guessed)

    def _still_unseen(self, paths: dict[str, str], cells: _Cells, row: Row) -> dict[str, str]:
        if row.reviewed_id:
            return {}
        roles = self._roles(cells)
        return {
            role: path
            for role, path in paths.items()
            if not any(
                name in cells or field(cells, name) is not None for name in getattr(roles, role)
            )
        }

    def _fill(self, row: Row, cells: _Cells, roles: Roles, is_whole: bool) -> None:
        if roles.title and (is_whole or len(roles.title) > 1):
            row.title = self._only(cells, roles.title, text_of, "title") or ""
        if roles.body and (is_whole or len(roles.body) > 1):
            row.body = self._only(cells, roles.body, text_of, "body") or ""
        if roles.id and is_whole:
            row.source_id = _first(cells, roles.id, name_of)
        if roles.url and is_whole:
            row.url = _first(cells, roles.url, name_of)
        if roles.date:
            row.published_at = _first(cells, roles.date, self._date_of)
            if row.published_at is None and (written := _first(cells, roles.date, name_of)):
                kind = "date_order" if orders_of(written) else "date"
                self._count(kind, roles.date[0], written)
        if roles.reviewed_id:
            self._fill_review(row, cells, roles)
            return
        if is_whole:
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
                others = (
                    name for column in roles.also_predicted for name in labels_of(cells[column])
                )
                row.labels = (*labels_of(cells[roles.predicted[0]], True), *others)

    def _labels(self, cells: _Cells, roles: Roles) -> tuple[str, ...]:
        column = self._question(cells, roles.annotation) if roles.annotation else ""
        labels = labels_of(cells.get(column)) if column else None
        if not labels and roles.label:
            column = roles.label[0]
            labels = self._only(cells, roles.label, self._labels_of, "label")
        if deep := next(filter(is_too_deep, labels or ()), None):
            self._count("deep_label", column, deep)
        if not labels or len(labels) == 1:
            return labels or ()
        rule, whole = self._options.several_labels, ",".join(labels)
        if rule in (None, "all") and len(labels) > MOST_LABELS:
            self._count("many_labels", column, whole)
        elif rule is None and not roles.reviewed_id:
            self._count("several_labels", column, whole)
        return {"none": (), "whole": (whole,), "first": labels[:1]}.get(rule or "all", labels)

    def _question(self, cells: _Cells, answered: tuple[str, ...]) -> str:
        """The one question whose answers are labels, which the first answers decide."""
        questions = [Column(name, [cells[name]]) for name in answered]
        for question in questions:
            values = self._questions.setdefault(question.name, Column(question.name, [])).values
            values += question.values * (len(values) < _HEAD_RECORDS)
        return self._guesses.setdefault("annotation", ranked(questions)[0].name)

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
        usual, rival, *_others = sorted(
            values.values(), key=lambda n: -self._progress.filled.get(n, 0)
        )
        is_stray = self._progress.filled.get(usual, 0) >= max(
            1, 2 * self._progress.filled.get(rival, 0)
        )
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


def _head(records: Iterator[Record], most_records: int, most_chars: int) -> Iterator[Record]:
    chars = 0
    for record in islice(records, most_records):
        yield record
        chars += sum(len(cell) for cell in record[1].values() if isinstance(cell, str))
        if chars > most_chars:
            return


def _first(
    cells: _Cells, columns: tuple[str, ...], read: Callable[[object], _Value]
) -> _Value | None:
    for column in columns:
        if value := read(cells[column] if column in cells else field(cells, column)):
            return value
    return None
