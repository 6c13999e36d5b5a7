"""How much of the disk the workspace takes, and how fast that grows."""

import os
from contextlib import suppress
from datetime import date

from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store.manifest import TABLES

_FOLDERS = (
    *TABLES,
    *("cache", "feed", "models", "prediction-history", "predictions", "reports", "review"),
    *("set-aside", "sources", "stories"),
)
_DAYS = 8  # with runs, of which the size is kept


def size_bytes(workspace: Workspace) -> int:
    """Of what newsbayes wrote. The inbox and an outbox are the user's."""
    paths = [str(workspace.database_file)]
    for name in _FOLDERS:
        for folder, _folders, files in os.walk(workspace.root / name):
            paths += (f"{folder}/{file}" for file in files)
    total = 0
    for path in paths:
        with suppress(FileNotFoundError):  # a run may be at work
            total += os.lstat(path).st_size
    return total


def record_size(workspace: Workspace, day: date) -> None:
    """After a run. A day's last run gives its size."""
    size = size_bytes(workspace)
    with workspace.database(write=True) as database:
        earlier = (entry for entry in database.state("sizes") or [] if entry[0] < str(day))
        database.set_state("sizes", [*earlier, [str(day), size]][-_DAYS:])


def daily_growth_bytes(workspace: Workspace) -> int | None:
    """The mean over the latest week of runs, once there have been runs on two days."""
    with workspace.database() as database:
        sizes = database.state("sizes") or []
    if len(sizes) < 2:
        return None
    (first, was), (last, size) = sizes[0], sizes[-1]
    return int((size - was) / (date.fromisoformat(last) - date.fromisoformat(first)).days)
