"""What a table's first rows show beyond its header, and the notes on what was left unused."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple

from newsbayes.formats.records.columns import Roles, excerpt, name_key, named_columns
from newsbayes.formats.records.fields import GROUP, decoded, field, leaves
from newsbayes.formats.records.looks import (
    Column,
    chinese_chars,
    columns_of,
    named_column,
    text_column,
)
from newsbayes.formats.records.notices import Note
from newsbayes.formats.records.options import ReadOptions
from newsbayes.formats.records.values import text_of
from newsbayes.i18n import _, mark

_UNUSED = {
    "body": mark("The column {column!r} holds long text, and was not used."),
    "title": mark("The column {column!r} looks like headlines, and was not used."),
    "date": mark("The column {column!r} holds dates, and was not used."),
}
_SHOWN_VALUES = 3
_SHOWN_COLUMNS = 5


class Survey:
    """The columns that the values choose, by role, where "" is none, and what there is to say."""

    def __init__(
        self,
        rows: Sequence[dict[str, object]],
        roles_of: Callable[[dict[str, object]], Roles],
        options: ReadOptions,
    ) -> None:
        self.guesses: dict[str, str] = {}
        self.notes: list[Note] = []
        self._rows, self._named = rows, named_columns(options)
        self._roles = roles = merged(map(roles_of, rows))
        self._keys = set(map(name_key, {name for cells in rows for name in cells}))
        if roles.reviewed_id:
            return
        # Beside a body, a list of objects holds comments or related stories.
        lists = {n for cells in rows for n, cell in cells.items() if isinstance(cell, list)}
        self._free = [
            column
            for column in columns_of(rows, roles.taken | {GROUP, "annotations", "completions"})
            if not (roles.body and "." in column.name and column.name.partition(".")[0] in lists)
        ]
        # An annotation tool's dates are those of the annotation.
        has_dates = self._keys.isdisjoint({"annotations", "completions", "annotationid"})
        for role in ("body", "title", "date") if has_dates else ("body", "title"):
            if role not in self._named:
                self._look_for(role)
        self._joined_fields()
        is_scored = "predicted" in self._keys
        is_open = options.label_from in ("auto", "column") and "label" not in self._named
        if is_open and not (is_scored or roles.annotation):
            self._choose_label()

    def _column(self, name: str) -> Column:
        values = (field(cells, name) for cells in self._rows)
        return Column(name, [value for value in values if value not in (None, "", [])])

    def _look_for(self, role: str) -> None:
        """Takes the column that clearly has a missing role, or else names one that may."""
        roles = self._roles
        if not getattr(roles, role):
            name = named_column(self._free, role)
            if role == "body" and not (name or roles.title or named_column(self._free, "title")):
                name = text_column(self._rows, roles.taken)
            if name:
                self.guesses[role] = name
                self._free = [column for column in self._free if column.name != name]
                return
        elif role != "body":
            return
        texts = (*roles.title, *roles.body, *self.guesses.values())
        used = max((self._column(name).chars for name in texts), default=0)
        fit = [
            column
            for column in self._free
            if 2 * len(column.values) >= len(self._rows) and column.looks_like(role)
            if role != "body" or column.chars > 1.5 * used
            if role != "title" or 1.5 * column.chars < used
        ]
        if fit:
            best = max(fit, key=lambda column: (column.is_named_like(role), column.chars))
            self._free.remove(best)
            flag, name = f"--{role}-column", excerpt(best.name, 60)
            advice = _("To use it, pass {flag} {column}.").format(flag=flag, column=name)
            sentence = f"{_(_UNUSED[role]).format(column=name)} {advice}"
            kind = "unused_text" if role == "body" else "unused_column"
            self.notes.append(Note(kind, sentence, flag, best.name))

    def _choose_label(self) -> None:
        """Passes over a usual column that holds no classes, and tells of any choice."""
        usual = [column for name in self._roles.label if (column := self._column(name)).values]
        # A flat export has the annotation under whatever name its project chose.
        is_annotated = "annotationid" in self._keys
        others = [
            column
            for column in self._free
            if column.looks_like("label") or (is_annotated and 0 < column.chars < 15)
        ]
        others = ranked(c for c in others if not c.has_no_classes(True))
        has_rival = any(column.looks_like("label") for column in (*usual, *others))
        sound = [column for column in usual if not column.has_no_classes(has_rival)]
        heirs = [column for column in others if column.has_sections or is_annotated]
        if is_annotated and not usual:
            sound = heirs[:1]
        taken = next(iter(sound or heirs * bool(usual)), None)
        if sound == usual:
            candidates = [
                *usual[:1],
                *(c for c in others if is_annotated or not (taken and _restates(c, taken))),
            ]
        else:
            self.guesses["label"] = taken.name if taken else ""
            candidates = [*usual, *others]
        if candidates and (candidates != [taken] or candidates[0].has_no_classes(True)):
            self.notes.append(label_choice(candidates, taken))

    def _joined_fields(self) -> None:
        """Notes a title or a body of objects, whose types and addresses went into the text."""
        sentence = _(
            "The column {column!r} holds objects, and all their fields went into the text. To take "
            "one field alone, name it, as in {flag} {path}."
        )
        for role in ("title", "body"):
            for name in getattr(self._roles, role):
                paths = Counter[str]()
                for cell in self._column(name).values:
                    parts = list(leaves({name: decoded(cell)}))
                    # WordPress's {"rendered": ..., "protected": false} gives its text alone.
                    if len(parts) > 1 and text_of(cell) not in (text_of(v) for _p, v in parts):
                        for path, value in parts:
                            paths[path] += chinese_chars(value)
                if len(paths) > 1:
                    flag, path = f"--{role}-column", excerpt(paths.most_common(1)[0][0], 60)
                    told = sentence.format(column=excerpt(name, 60), flag=flag, path=path)
                    self.notes.append(Note("joined_fields", told, flag, name))


def merged(roles: Iterable[Roles]) -> Roles:
    """Each role's columns in any of the records."""
    by_role = zip(*map(astuple, dict.fromkeys(roles)), strict=True)
    return Roles(*(tuple(dict.fromkeys(sum(names, ()))) for names in by_role))


def ranked(columns: Iterable[Column]) -> list[Column]:
    """The likeliest to be the class first."""
    return sorted(
        columns, key=lambda c: (not c.has_sections, not c.is_named_like("label"), not c.chars)
    )


def label_choice(candidates: Sequence[Column], taken: Column | None) -> Note:
    shown = "; ".join(
        _("{column!r} ({values})").format(
            column=excerpt(column.name, 60),
            values=", ".join(map(excerpt, [*dict.fromkeys(column.labels)][:_SHOWN_VALUES])),
        )
        for column in candidates[:_SHOWN_COLUMNS]
    )
    sentence = (
        _("Labels were taken from {taken!r}. The candidates: {columns}. Choose with {flag}.")
        if taken
        else _(
            "No labels were taken, as no column is clearly the class. The candidates: {columns}. "
            "Name one, as in {flag} {taken}, or confirm with --label-from none."
        )
    )
    flag, name = "--label-column", (taken or candidates[0]).name
    told = sentence.format(taken=excerpt(name, 60), columns=shown, flag=flag)
    return Note("label_choice", told, flag, name)


def _restates(other: Column, taken: Column) -> bool:
    """Whether the column is the same classes again, under names that are no better."""
    if len(other.labels) != len(taken.labels) or other.has_sections > taken.has_sections:
        return False
    pairs = set(zip(other.labels, taken.labels, strict=True))
    return len(pairs) == len(set(other.labels)) == len(set(taken.labels))
