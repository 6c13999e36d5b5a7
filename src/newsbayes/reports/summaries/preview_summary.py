"""How a file would be read, in an operator's words."""

import re
from functools import reduce

from newsbayes.formats.records.columns import excerpt
from newsbayes.i18n import _, mark
from newsbayes.sources.preview import Preview

# The roles of a preview's columns, and the fields of its rows.
_FIELDS = {
    *(mark("title"), mark("body"), mark("label"), mark("id"), mark("url"), mark("date")),
    *(mark("annotation"), mark("reviewed_id"), mark("confirmed"), mark("predicted")),
    mark("editor"),
    *(mark("source_id"), mark("published_at"), mark("reason")),
}


def render_preview(preview: Preview) -> str:
    """How a file would be read, as plain text that is safe to print."""
    if preview.error:
        return preview.error
    form = ", ".join(filter(None, (preview.format and _(preview.format), preview.encoding)))
    form = form or _("empty")
    lines = [f"{preview.path}: {form}"]
    for role, names in preview.roles.items():
        either = reduce(_either, excerpt(names, 60).split(" or "))
        lines.append(_("{role}: column {name}").format(role=_field(role), name=either))
    if preview.unused_columns:
        columns = excerpt(", ".join(preview.unused_columns), 200)
        lines.append(_("not used: {columns}").format(columns=columns))
    tally = _("of {rows:,} rows, {labelled:,} labelled and {rejected:,} rejected")
    counts = {"labelled": preview.labelled, "rejected": preview.rejected}
    lines.append(tally.format(rows=preview.rows_checked, **counts))
    for row in preview.rows:
        shown = row.model_dump(exclude={"position", "member"})
        values = " | ".join(f"{_field(k)}: {excerpt(v, 200)}" for k, v in shown.items() if v)
        line = _("row {position}: {values}").format(position=row.position, values=values)
        lines.append(f"{_member(excerpt(row.member, 60))} {line}")
    for notice in preview.notices:
        lines.append(_("Notice: {message}").format(message=notice.message))
    return "\n  ".join(lines)


def _field(name: str) -> str:
    return _(name) if name in _FIELDS else name


def _either(first: str, second: str) -> str:
    return _("{first} or {second}").format(first=first, second=second)


def _member(name: str) -> str:
    """A member's name. The tables of an HTML workbook have only the number that we give them."""
    table = _("table {number}")
    return re.sub(r"(?<![^/])table (\d+)$", lambda found: table.format(number=found[1]), name)
