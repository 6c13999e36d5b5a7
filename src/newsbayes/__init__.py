"""Files Chinese news into categories. The public Python interface is what this module exports."""

from pathlib import Path
from typing import TYPE_CHECKING

from newsbayes.errors import UserError

if TYPE_CHECKING:
    from newsbayes.models.model import Model

__all__ = ["UserError", "load_model"]


def load_model(workspace: str | Path, *, version: str | None = None) -> "Model":
    """The workspace's live model, or another version. It needs no server, and no Prefect."""
    from newsbayes.store.registry import open_model
    from newsbayes.store.workspace import Workspace

    return open_model(Workspace.at(workspace), version)
