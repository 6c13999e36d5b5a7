"""What every format is read into: a table of records with named cells."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from newsbayes.formats.records.columns import (
    Roles,
    assign_roles,
    check_columns,
    check_review,
    excerpt,
    known_keys,
    name_key,
    named_columns,
    review_names,
    show_columns,
)
from newsbayes.formats.records.faults import ContentError
from newsbayes.formats.records.fields import own_cells
from newsbayes.formats.records.growing import Progress
from newsbayes.formats.records.labels import with_answers
from newsbayes.formats.records.looks import is_header
from newsbayes.formats.records.notices import Note
from newsbayes.formats.records.options import ReadOptions
from newsbayes.i18n import _, mark

Record = tuple[int, dict[str, object], str | None]
"""A position, the cells by column, and what is broken about them, if anything."""

HEAD_ROWS = 40
"""How far down a header is looked for."""
CUT_OFF = mark("broken: the file ends in the middle of this row")
REPEATED_HEADER = mark("repeats the header")
_MAX_NAME_CHARS = 80
_MAX_NOTES = 5
_MAX_RECORDS_WITHOUT_TEXT = 1_000


@dataclass
class Table:
    """The records of a file, a sheet or a member of an archive. They can be taken once."""

    format: str
    records: Iterator[Record]
    roles: Roles | None = None
    """None where the keys may differ from record to record."""
    encoding: str | None = None
    is_one_article: bool = False
    classes: frozenset[str] = frozenset()
    """Those that a review offered, each of which is one label whatever commas it has."""
    notes: list[Note] = field(default_factory=list)
    progress: Progress | None = None
    """None for a format that cannot be read on from a bookmark."""
    earlier: Sequence[dict[str, object]] = ()
    """Records that are not to be read again, but help to tell what the columns hold."""
    used: Roles = field(default_factory=Roles)
    """The columns that gave the first rows their values, once those are taken."""


Part = tuple[str | None, Table | ContentError | Note]
"""A sheet or a database's table: its name, and its records or why it gives none."""


@dataclass(frozen=True)
class Header:
    names: list[str]
    rows_above_data: int


def find_header(head: Sequence[Sequence[object]], options: ReadOptions) -> int | None:
    """The index of the row with the most known column names, if any row looks like a header."""
    known = known_keys(options)
    text = known_keys(options, ("title", "body"))
    best, best_score = None, (False, 0)
    above: list[int] = []
    for index, row in enumerate(head):
        cells = [str(cell) for cell in row if cell not in (None, "")]
        if cells and max(map(len, cells)) <= _MAX_NAME_CHARS:
            keys = {name_key(cell) for cell in cells}
            score = (bool(keys & text), len(keys & known))
            # Known words below rows that are as full are values, such as the label 文本.
            as_full = sum(width >= len(cells) for width in above)
            if score > best_score and as_full <= (_MAX_NOTES if score[1] > 1 else 0):
                best, best_score = index, score
        above.append(len(cells))
        # The row after a header may be the second of two. Anything further down is data.
        if best is not None and best < index and best_score[0] and above[best] >= len(cells) > 0:
            break
    return best


def read_header(
    head: Sequence[Sequence[object]], options: ReadOptions, is_alone: bool = True
) -> Header:
    """The columns of a grid, given its first rows. Refuses one that has no text column."""
    index = find_header(head, options)
    width = usual_width(head)
    named = named_columns(options)
    full = [row for row in head if len(row) == width]
    if index is None and not options.columns and is_header(full):
        index = head.index(full[0])
    if index is not None and not _is_named_as_data(head[index], options):
        names = _mended(review_names(_unique_names(head[index])), head[index + 1 :], options)
        header = Header(names, index + 1)
    elif options.columns:
        if len(options.columns) > width:
            raise ContentError(
                _(
                    "--columns gives {given} names for {width} columns: {columns}.\n"
                    "Give one name for each, in order."
                ).format(
                    given=len(options.columns),
                    width=width,
                    columns=show_columns(sample_of_grid(_unique_names([""] * width), head)),
                )
            )
        padding = [""] * (width - len(options.columns))
        names = _unique_names([*options.columns, *padding])
        is_repeated = [str(cell).strip() for cell in head[0]] == names
        header = Header(names, int(is_repeated))
    elif named:
        header = Header(_unique_names([""] * width), 0)
        if not all(name.isdecimal() for name in named.values()):
            first = next((i for i, row in enumerate(head) if len(row) == width), 0)
            header = Header(_unique_names(head[first]), first + 1)
    else:
        raise ContentError(
            _(
                "No header names a title or a body. The columns: {columns}.\n"
                "Without a header, name them in order with --columns, such as --columns "
                "id,title,body,label (columns in newsbayes.toml); with one, use --title-column "
                "and --body-column. If they are not readable, name the encoding with --encoding."
            ).format(columns=show_columns(sample_of_grid(_unique_names([""] * width), full)))
        )
    data = head[header.rows_above_data :]
    rows = [dict(zip(header.names, row, strict=False)) for row in data]
    check_columns(sample_of_grid(header.names, data), options, rows, is_alone)
    return header


def _mended(names: list[str], data: Sequence[Sequence[object]], options: ReadOptions) -> list[str]:
    """The header's names, or those of --columns where the header has too few for its rows."""
    rows = [row for row in data if row]
    width = usual_width(rows)
    if not 1 < len(names) < width:
        return names
    if len(options.columns or ()) == width:
        return _unique_names(options.columns or ())
    longer = [row for row in rows if len(row) == width and any(row[len(names) :])]
    if len(longer) < max(2, 0.8 * len(rows)):
        return names
    more = [f"more{number}" for number in range(1, 1 + width - len(names))]

    def text_chars(names: list[str]) -> int:
        roles = assign_roles(names, options)
        texts = [place for place, name in enumerate(names) if name in (roles.body or roles.title)]
        return sum(len(str(row[place])) for row in longer for place in texts)

    raise ContentError(
        _(
            "The header has {names} names, and the rows have {cells} cells: {columns}.\n"
            "Add what is missing to the header, or name every column, as in --columns {example}"
        ).format(
            names=len(names),
            cells=width,
            columns=show_columns(sample_of_grid(_unique_names([""] * width), longer)),
            # R leaves out the first name, that of its row numbers.
            example=excerpt(",".join(max(names + more, more + names, key=text_chars)), 400),
        )
    )


def header_of_review(head: Sequence[Sequence[object]], options: ReadOptions) -> Header:
    """The columns of a sheet that is known to be a review, whatever became of its headers."""
    index = find_header(head, options) or 0
    names = review_names(_unique_names(head[index]), is_review=True)
    check_review(sample_of_grid(names, head[index + 1 :]))
    return Header(names, index + 1)


def checked(records: Iterator[Record], options: ReadOptions) -> Iterator[Record]:
    """The records of JSON or XML. Columns are checked last, as a key may first appear there."""
    sample: dict[str, object] = {}
    head: list[dict[str, object]] = []
    has_broken = False
    for count, record in enumerate(records, 1):
        cells, fault = record[1:]
        if fault:
            has_broken = True
        else:
            head += [cells] * (count <= HEAD_ROWS)
            if len(sample) < 10_000 and not (cells := with_answers(cells)).keys() <= sample.keys():
                sample = cells | own_cells(cells) | sample
        if count == _MAX_RECORDS_WITHOUT_TEXT and not assign_roles([*sample], options).has_text:
            check_columns(sample, options, head)
        yield record
    if sample:
        check_columns(sample, options, head)
    elif has_broken:
        raise ContentError(_("None of the lines is valid JSON. Write them with a JSON library."))


def _is_named_as_data(row: Sequence[object], options: ReadOptions) -> bool:
    """Whether the row's one known word, such as 文本, stands where --columns puts the label."""
    columns, known = options.columns or (), known_keys(options)
    places = [place for place, cell in enumerate(row) if name_key(str(cell)) in known]
    if len(places) != 1 or len(columns) != len(row):
        return False
    return name_key(columns[places[0]]) in known_keys(options, ("label",))


def usual_width(rows: Sequence[Sequence[object]]) -> int:
    widths = Counter(len(row) for row in rows if row)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def sample_of_grid(names: list[str], rows: Sequence[Sequence[object]]) -> dict[str, object]:
    """The first value of each column."""
    columns = zip_longest(*rows)
    return {
        name: next((cell for cell in next(columns, ()) if cell not in (None, "")), "")
        for name in names
    }


def _unique_names(cells: Sequence[object]) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = ("" if cell is None else str(cell)).strip().strip("\ufeff") or f"column_{number}"
        while name in names:
            name += f" #{number}"
        names[name] = None
    return list(names)
