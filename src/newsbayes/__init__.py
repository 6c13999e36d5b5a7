"""Files Chinese news into categories. The public Python interface is what this module exports."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from newsbayes.errors import UserError
from newsbayes.i18n import _

if TYPE_CHECKING:
    from newsbayes.classifier import NewsClassifier
    from newsbayes.models.model import Model

__all__ = ["NewsClassifier", "UserError", "load_model"]


def load_model(
    workspace: str | Path, *, version: str | None = None, encoder: str | Path | None = None
) -> "Model":
    """A workspace's live model or another version, or the model in a file. It needs no Prefect.

    `encoder` is the folder or the name under which the model's encoder is found here.
    """
    model = _open(Path(workspace).expanduser(), version)
    return (
        replace(model, encoder=model.encoder.at(str(encoder)))
        if encoder and model.encoder
        else model
    )


def _open(path: Path, version: str | None) -> "Model":
    if path.is_file():
        from newsbayes.models import portable

        model = portable.load(path)
        if version not in (None, model.version):
            message = _("{file} holds the model {found}, not {version}.")
            raise UserError(message.format(file=path, found=model.version, version=version))
        return model
    if not path.exists():
        message = _("There is no model at {path}. Give the path of a workspace or a model file.")
        raise UserError(message.format(path=path))

    from newsbayes.workspace.folder import Workspace
    from newsbayes.workspace.registry import open_model

    return open_model(Workspace.at(path), version)


def __getattr__(name: str) -> "type[NewsClassifier]":
    """The estimator is imported on first use, so that a command does not pay for it."""
    if name != "NewsClassifier":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from newsbayes.classifier import NewsClassifier

    return NewsClassifier
