"""A feed in an operator's words."""

from pathlib import Path

from newsbayes.i18n import _, ngettext
from newsbayes.reports.summary import command
from newsbayes.results.score import FeedResult


def feed_text(result: FeedResult, workspace: Path) -> str:
    """What `feed` prints. The cursor is the last word."""
    wrote = ngettext("Wrote {n:,} row to {file}", "Wrote {n:,} rows to {file}", result.rows)
    lines = [wrote.format(n=result.rows, file=result.output)]
    if number := result.erased:
        erased = ngettext(
            "{n:,} row is marked as erased: delete it from your table.",
            "{n:,} rows are marked as erased: delete them from your table.",
            number,
        )
        lines.append(erased.format(n=number))
    if number := result.unclassified:
        waiting = ngettext(
            "{n:,} row has no class yet. It will come again after you run:",
            "{n:,} rows have no class yet. They will come again after you run:",
            number,
        )
        steps = ["train", "score"] if result.needs_training else ["score"]
        lines += [waiting.format(n=number), *(f"  {command(workspace, step)}" for step in steps)]
    lines.append(_("The next cursor, for --since: {cursor}").format(cursor=result.cursor))
    return "\n".join(lines)
