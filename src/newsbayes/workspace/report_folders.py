"""What lies under reports/: the overview, a folder KIND/TIME-NAME/ a run, and days' word counts."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Literal

from newsbayes.workspace.folder import Workspace

_WORD_DAYS = 29  # the latest day, and the four weeks that it is compared with


def new_report_folder(
    workspace: Workspace, kind: Literal["train", "evaluate", "score", "study", "try"], name: str
) -> Path:
    """A folder that does not exist yet. Names sort by time (UTC), as retention needs."""
    return workspace.reports / kind / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{name}"


def overview_file(workspace: Workspace) -> Path:
    return workspace.reports / "index.html"


def overview_stamp(problem_ids: Iterable[str]) -> str:
    """The overview's last line, by which `is_outdated` tells what it lists."""
    return f"<!-- problems: {' '.join(sorted(problem_ids))} -->\n"


def is_outdated(workspace: Workspace, problem_ids: Iterable[str]) -> bool:
    """Whether the overview lists other problems than these."""
    with suppress(OSError):
        return (
            not overview_file(workspace).read_bytes().endswith(overview_stamp(problem_ids).encode())
        )
    return False


def report_link(workspace: Workspace, report: str) -> str | None:
    """The way from the overview to a page that is named from the workspace's root, if it exists."""
    page = workspace.root / report
    is_there = page.is_file() and page.is_relative_to(workspace.reports)
    return page.relative_to(workspace.reports).as_posix() if is_there else None


def word_counts_file(workspace: Workspace, day: date, name: str) -> Path:
    return workspace.reports / "words" / day.isoformat() / f"{name}.parquet"


def word_count_files(workspace: Workspace, latest: date) -> dict[date, list[Path]]:
    """The files of the latest days, oldest day first."""
    days = _word_folders(workspace, latest)[-_WORD_DAYS:]
    files = {date.fromisoformat(day.name): sorted(day.glob("*.parquet")) for day in days}
    return {day: paths for day, paths in files.items() if paths}


def old_word_folders(workspace: Workspace, latest: date) -> list[Path]:
    """Those of the days that are no longer read."""
    return _word_folders(workspace, latest)[:-_WORD_DAYS]


def _word_folders(workspace: Workspace, latest: date) -> list[Path]:
    days = workspace.reports.glob("words/[0-9][0-9][0-9][0-9]-[01][0-9]-[0-3][0-9]")
    return sorted(day for day in days if day.name <= latest.isoformat())
