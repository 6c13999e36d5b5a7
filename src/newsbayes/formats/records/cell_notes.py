"""The words for what a reader met in a number of rows."""

from newsbayes.formats.records.columns import excerpt
from newsbayes.formats.records.notices import Note
from newsbayes.i18n import ngettext


def counted_note(kind: str, column: str, rows: int, example: str) -> Note:
    flag: str | None
    if kind == "date":
        name, flag = "unread_dates", "--date-column"
        sentence = ngettext(
            "In the column {column!r}, {rows:,} date could not be read and was left empty: "
            "“{example}”. If another column has whole dates, name it with {flag}.",
            "In the column {column!r}, {rows:,} dates such as “{example}” could not be read "
            "and were left empty. If another column has whole dates, name it with {flag}.",
            rows,
        )
    elif kind == "date_order":
        name, flag = "unread_dates", "--date-order"
        sentence = ngettext(
            "In the column {column!r}, {rows:,} date was left empty, as the order of day and "
            "month is unclear: “{example}”. Pass {flag} day-first or month-first.",
            "In the column {column!r}, {rows:,} dates such as “{example}” were left empty, as "
            "the order of day and month is unclear. Pass {flag} day-first or month-first.",
            rows,
        )
    elif kind == "several_labels":
        name, flag = kind, "--several-labels"
        sentence = ngettext(
            "In the column {column!r}, {rows:,} row has several labels, “{example}”, and all "
            "are learned. Choose all, first, none or whole with {flag}.",
            "In the column {column!r}, {rows:,} rows have several labels, such as “{example}”, "
            "and all are learned. Choose all, first, none or whole with {flag}.",
            rows,
        )
    elif kind == "many_labels":
        name, flag = kind, "--label-column"
        sentence = ngettext(
            "In the column {column!r}, {rows:,} row has over ten labels: “{example}”. All are "
            "kept, but only the first is learned. If they are tags, name the column of classes "
            "with {flag}.",
            "In the column {column!r}, {rows:,} rows have over ten labels, such as “{example}”. "
            "All are kept, but only the first is learned. If they are tags, name the column of "
            "classes with {flag}.",
            rows,
        )
    elif kind == "deep_label":
        name, flag = kind, None
        sentence = ngettext(
            "In the column {column!r}, {rows:,} label has more than two levels: “{example}”. It "
            "is kept whole, as a child of its first part. Shorten it with map under [labels].",
            "In the column {column!r}, {rows:,} labels have more than two levels, such as "
            "“{example}”. Each is kept whole, as a child of its first part. Shorten them with "
            "map under [labels].",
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
    example = excerpt(example)
    values = {"column": excerpt(column, 60), "rows": rows, "example": example, "flag": flag}
    return Note(name, sentence.format(**values), flag, column)
