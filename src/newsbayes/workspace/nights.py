"""The verdict of each training run. It outlives the models and their reports."""

from datetime import datetime

from pydantic import BaseModel

from newsbayes.i18n import Text
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store.database import plain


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
    reasons: tuple[Text, ...] = ()


def read_nights(workspace: Workspace) -> list[Night]:
    """Oldest first."""
    with workspace.database() as database:
        return [Night.model_validate(row["night"]) for row in database.rows("nights")]


def record_night(workspace: Workspace, night: Night) -> None:
    with workspace.database(write=True) as database:
        database.put("nights", [{"version": night.version, "night": plain(night)}])
