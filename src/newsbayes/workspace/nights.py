"""nights.json: the verdict of each training run. It outlives the models and their reports."""

from datetime import datetime

from pydantic import BaseModel

from newsbayes import atomic
from newsbayes.versioned import read_versioned
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.registry import read_registry

_FORMAT_VERSION = 1


class Night(BaseModel):
    time: datetime
    version: str
    state: str
    """Promoted, Held back or Nothing new."""
    live_version: str | None = None
    articles: int
    accuracy: float | None
    """Out of fold; None for a model that had no labels."""
    macro_f1: float | None
    report: str
    """From the workspace's root. Retention may have deleted it."""
    reasons: tuple[str, ...] = ()


class _Journal(BaseModel):
    format_version: int = _FORMAT_VERSION
    nights: list[Night] = []


def read_nights(workspace: Workspace) -> list[Night]:
    """Oldest first. Before the first night is recorded, the registry's versions stand in."""
    path = workspace.root / "nights.json"
    if path.exists():
        return read_versioned(path, _Journal, _FORMAT_VERSION).nights
    return [
        Night(
            time=entry.created_at,
            state="Held back" if entry.held_back else "Promoted",
            reasons=entry.held_back,
            **entry.model_dump(include={"version", "articles", "accuracy", "macro_f1", "report"}),
        )
        for entry in read_registry(workspace).versions
    ]


def record_night(workspace: Workspace, night: Night) -> None:
    """The caller holds the "train" lock."""
    nights = read_nights(workspace)
    if nights and nights[-1].live_version is None and nights[-1].version == night.version:
        nights.pop()  # the registry's stand-in for this very night
    journal = _Journal(nights=[*nights, night])
    atomic.write_text(workspace.root / "nights.json", journal.model_dump_json())
