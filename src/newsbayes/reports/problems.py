"""The problems that the workspace itself shows, in an operator's words."""

from collections.abc import Sequence
from pathlib import Path

from newsbayes.i18n import _, ngettext
from newsbayes.reports.summary import command
from newsbayes.results.ingest import FileFault
from newsbayes.results.problems import Problem


def unread_file(fault: FileFault) -> Problem:
    message = _(
        "A file could not be read, so none of its rows count.\n{cause}\n"
        "Mend, replace or remove the file. To leave it as it is:"
    )
    return Problem(
        kind="unread_file", subject=fault.file, message=message.format(cause=fault.message)
    )


def rejected_file(workspace: Path, file: str, rows: int, reason: str) -> Problem:
    message = ngettext(
        "The one row read from {file} was rejected ({reason}).",
        "All {rows:,} rows read from {file} were rejected, mostly as: {reason}.",
        rows,
    )
    advice = _("Check the crawler and the file's columns, then replace or remove the file.")
    return Problem(
        kind="rejected_file",
        subject=file,
        message="\n".join(
            [message.format(rows=rows, file=file, reason=reason), advice, _("To go on without it:")]
        ),
    )


def held_back(workspace: Path, version: str, reasons: Sequence[str]) -> Problem:
    return Problem(kind="held_back", subject=version, message="\n".join(reasons))


def drift(workspace: Path, version: str, alarms: Sequence[str]) -> Problem:
    lines = [
        _("The latest articles differ from those that {version} was trained on.").format(
            version=version
        ),
        *alarms,
        _("Check the crawler. If the news has moved, label some of it so that the model follows:"),
    ]
    return Problem(
        kind="drift",
        subject="score",
        message="\n".join(lines),
        command=command(workspace, "review"),
    )


def silent_crawler(inbox: Path) -> Problem:
    message = _(
        "No article arrived for the last scoring. Check that the crawler runs, and that it writes "
        "to {inbox} or to a source in the settings. If the pause is meant:"
    )
    return Problem(kind="silent_crawler", subject=str(inbox), message=message.format(inbox=inbox))


def failed_run(workspace: Path, flow: str, cause: str) -> Problem:
    message = _("The last {flow} run did not finish.\n{cause}\nOnce that is mended, run it again:")
    return Problem(
        kind="failed_run",
        subject=flow,
        message=message.format(flow=flow, cause=cause),
        command=command(workspace, flow),
    )
