"""An ingest in an operator's words."""

from collections.abc import Sequence
from pathlib import Path

from newsbayes.i18n import _
from newsbayes.ingest.notices import Notice
from newsbayes.reports.summary import Step, Summary, command
from newsbayes.results.ingest import FileFault, IngestResult

_NAMED = 10


def narrate_ingest(result: IngestResult, workspace: Path) -> Summary:
    changed = result.added or result.updated
    return Summary(
        "Ingested" if changed else "Nothing new",
        f"{count(result.added, 'article')} added, {result.updated:,} relabelled.",
        arrivals(result),
        repairs(result.files_failed, workspace),
    )


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def arrivals(result: IngestResult) -> dict[str, list[str]]:
    came = [
        f"{count(result.rows_read, 'row')} from "
        f"{count(result.files_read, 'new or changed file')}: "
        f"{result.added:,} added, {result.updated:,} updated, {result.duplicates:,} duplicates, "
        f"{result.rejected:,} rejected. {result.labelled:,} had a label."
        if result.files_read
        else "No new file was read."
    ]
    if result.files_known:
        came.append(f"{count(result.files_known, 'file')} had been read before.")
    came += [f"Still being written: {file}" for file in result.files_waiting[:_NAMED]]
    rejected = [f"{r.rows:,} in {r.file}: {r.reason}" for r in result.rejections[:_NAMED]]
    return {
        "What came in": came,
        "Not read": fault_lines(result.files_failed),
        "Rejected rows": rejected,
        **notice_section(result.notices),
    }


def notice_section(notices: Sequence[Notice]) -> dict[str, list[str]]:
    return {_("Notices"): [notice.message for notice in notices]}


def fault_lines(faults: Sequence[FileFault]) -> list[str]:
    more = [f"… and {len(faults) - _NAMED:,} more files."] if len(faults) > _NAMED else []
    return [*(fault.message for fault in faults[:_NAMED]), *more]


def repairs(faults: Sequence[FileFault], workspace: Path) -> list[Step]:
    return [
        Step(
            "Mend or remove the files that were not read. To see how one would be read:",
            command(workspace, "ingest", "--dry-run", fault.file),
        )
        for fault in faults[:1]
    ]
