"""What `erase` prints."""

from collections.abc import Sequence

from newsbayes.i18n import _, ngettext
from newsbayes.results.erase import EraseResult

_LISTED = 20


def narrate_erasure(result: EraseResult) -> str:
    counts = result.model_dump(include={"articles", "rows", "labels", "rejected_rows"})
    if result.erased:
        headline = _(
            "Erased. Articles: {articles:,}; rows: {rows:,}; labels: {labels:,}; excerpts of "
            "rejected rows: {rejected_rows:,}."
        )
        reports, workbooks = _("Reports that were deleted:"), _("Workbooks that lost their rows:")
        ending = _("The next training unlearns them, and the next feed tells of their removal.")
    else:
        headline = _(
            "This would be erased. Articles: {articles:,}; rows: {rows:,}; labels: {labels:,}; "
            "excerpts of rejected rows: {rejected_rows:,}."
        )
        reports = _("Reports that quote them, and would be deleted:")
        workbooks = _("Workbooks that would lose their rows:")
        ending = _("Nothing was changed. To erase for good, repeat the command with --yes.")
    examples = [
        "  ".join(filter(None, (one.article_id, one.opening, one.url))) for one in result.examples
    ]
    sections = [
        _listed(headline.format(**counts), [] if result.erased else examples, result.articles)
        or headline.format(**counts),
        _listed(reports, result.reports),
        _listed(workbooks, result.workbooks),
        _listed(_("Your own files and sources that may still hold them:"), result.still_in_files),
        _listed(_("Delivered feeds that may still hold them:"), result.still_in_feeds),
        _listed(
            _("Other articles with the same title or opening, which stay unless given by --id:"),
            result.similar_articles,
        ),
        ending,
    ]
    return "\n\n".join(filter(None, sections))


def _listed(title: str, items: Sequence[str], total: int | None = None) -> str:
    """The title over the first items, or nothing if there are none."""
    lines = list(items[:_LISTED])
    if lines and (more := (total or len(items)) - len(lines)):
        lines.append(ngettext("and {n:,} more", "and {n:,} more", more).format(n=more))
    return "\n  ".join([title, *lines]) if lines else ""
