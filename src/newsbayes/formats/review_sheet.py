"""The workbook in which a person confirms or corrects predictions."""

from collections.abc import Collection, Sequence
from pathlib import Path

import polars as pl

from newsbayes import atomic
from newsbayes.formats.writing import Guide, write_table
from newsbayes.i18n import _, language, mark
from newsbayes.text.spreadsheets import GUIDE_SHEETS, REVIEW_HEADERS

_RIGHT = "✓"
_SEVERAL = mark(
    "A ✓ also confirms {also_predicted}. For other classes, type them all in {corrected_label}, "
    "the main one first, with commas between."
)


def write_review(table: pl.DataFrame, classes: Sequence[str], path: Path) -> None:
    """Writes `table`, which has `article_id`, after two columns to fill in.

    A tick confirms the class in `predicted` or, in a table without that, the label in `given`.
    A workbook is for people, so its headers and instructions are in the workspace's language.
    """
    blanks = (pl.lit(None, pl.String).alias(name) for name in ("corrected_label", "confirmed"))
    table = table.select(*blanks, pl.all())
    is_chinese = language() == "zh" and path.suffix.lower() == ".xlsx"
    headers = {name: REVIEW_HEADERS[name] if is_chinese else name for name in REVIEW_HEADERS}
    ticked = headers["predicted" if "predicted" in table else "given"]
    lines = [
        _("Read each row's text, and look at the class in {predicted}."),
        _("If it is wrong, choose the right class in {corrected_label}."),
        _("If it is right, choose ✓ in {confirmed}. To mark many rows, fill the ✓ down."),
        _("A class in {corrected_label} counts even where the row has a ✓."),
        *([_(_SEVERAL)] if "also_predicted" in table else ()),
        _("A row with neither counts as not looked at, and may come again."),
        _("An answer also covers the article's reprints, unless they have a label of their own."),
        _("You may sort and filter. Leave the headers and the column {article_id} as they are."),
        _("Save the file, and put it into the inbox or give it to `newsbayes ingest`."),
    ]
    write_table(
        table.rename(headers, strict=False),
        path,
        choices={headers["corrected_label"]: classes, headers["confirmed"]: [_RIGHT]},
        guide=Guide(
            GUIDE_SHEETS[language()],
            [line.format_map(headers | {"predicted": ticked}) for line in lines],
        ),
    )


def remove_rows(path: Path, ids: Collection[str]) -> None:
    """Takes these articles out of a workbook. The other rows stay, with any corrections."""
    import openpyxl

    book = openpyxl.load_workbook(path)
    for sheet in book.worksheets:
        kept = [row for row in sheet.iter_rows() if not any(cell.value in ids for cell in row)]
        for number, row in enumerate(kept, 1):
            if row and (up := row[0].row - number):
                sheet.move_range(f"{row[0].coordinate}:{row[-1].coordinate}", rows=-up)
        sheet.delete_rows(len(kept) + 1, sheet.max_row)
    with atomic.publishing(path) as draft:
        book.save(draft)
