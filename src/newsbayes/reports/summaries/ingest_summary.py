"""An ingest in an operator's words."""

from collections.abc import Sequence
from pathlib import Path

from newsbayes.formats.records.notices import Notice
from newsbayes.i18n import _, ngettext
from newsbayes.reports.summary import Step, Summary, command
from newsbayes.results.ingest import FileFault, IngestResult
from newsbayes.results.score import DeliveredIngest, Delivery

_NAMED = 10


def narrate_ingest(result: DeliveredIngest, workspace: Path) -> Summary:
    headline = ngettext(
        "{added:,} article added, {updated:,} relabelled.",
        "{added:,} articles added, {updated:,} relabelled.",
        result.added,
    )
    return Summary(
        "Ingested" if result.added or result.updated else "Nothing new",
        headline.format(added=result.added, updated=result.updated),
        {**arrivals(result), _("Feed"): delivery_lines(result.delivery)},
        repairs(result.files_failed, workspace),
    )


def arrivals(result: IngestResult) -> dict[str, list[str]]:
    """The sections of a summary that tell what was read, and what was not."""
    rejected = [
        _("{rows:,} in {file}: {reason}").format(**rejection.model_dump())
        for rejection in result.rejections[:_NAMED]
    ]
    return {
        _("What came in"): _what_came_in(result),
        _("Not read"): fault_lines(result.files_failed),
        _("Rejected rows"): rejected,
        **notice_section(result.notices),
    }


def delivery_lines(delivery: Delivery | None) -> list[str]:
    if delivery is None:
        return []
    if delivery.error:
        return [_("It was not delivered; the next run will catch up.")]
    if not delivery.rows:
        return [_("Nothing has changed since the last delivery.")]
    line = ngettext(
        "{rows:,} row was delivered to {output}",
        "{rows:,} rows were delivered to {output}",
        delivery.rows,
    )
    return [line.format(**dict(delivery))]


def notice_section(notices: Sequence[Notice]) -> dict[str, list[str]]:
    return {_("Notices"): [notice.message for notice in notices]}


def fault_lines(faults: Sequence[FileFault]) -> list[str]:
    return [*(fault.message for fault in faults[:_NAMED]), *_more_files(len(faults) - _NAMED)]


def repairs(faults: Sequence[FileFault], workspace: Path) -> list[Step]:
    """The step that shows how the first unread file would be read, if there is one."""
    return [
        Step(
            _("Mend or remove the files that were not read. To see how one would be read:"),
            command(workspace, "ingest", "--dry-run", fault.file),
        )
        for fault in faults[:1]
    ]


def _what_came_in(result: IngestResult) -> list[str]:
    lines = [_("No new file was read.")]
    if result.files_read:
        tally = ngettext(
            "{rows_read:,} row was read: {added:,} added, {updated:,} updated, {duplicates:,} "
            "duplicates, {rejected:,} rejected. {labelled:,} had a label.",
            "{rows_read:,} rows were read: {added:,} added, {updated:,} updated, {duplicates:,} "
            "duplicates, {rejected:,} rejected. {labelled:,} had a label.",
            result.rows_read,
        )
        lines = [tally.format(**dict(result))]
        named = result.files[:_NAMED]
        for read in named:
            line = ngettext("{rows:,} row from {file}", "{rows:,} rows from {file}", read.rows)
            lines.append(line.format(rows=read.rows, file=read.file))
        lines += _more_files(result.files_read - len(named)) if named else []
    if known := result.files_known:
        line = ngettext(
            "{files:,} file had been read before.", "{files:,} files had been read before.", known
        )
        lines.append(line.format(files=known))
    waiting = result.files_waiting[:_NAMED]
    return lines + [_("{file} is still being written.").format(file=file) for file in waiting]


def _more_files(files: int) -> list[str]:
    if files <= 0:
        return []
    line = ngettext("… and {files:,} more file.", "… and {files:,} more files.", files)
    return [line.format(files=files)]
