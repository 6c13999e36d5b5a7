"""Where a run's report goes: reports/KIND/TIME-NAME/."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from newsbayes.store.workspace import Workspace


def new_report_folder(
    workspace: Workspace, kind: Literal["train", "evaluate", "score", "study"], name: str
) -> Path:
    """Not yet created. Names sort by time (UTC), which is how retention finds the oldest."""
    return workspace.reports / kind / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{name}"
