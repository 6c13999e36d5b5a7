"""Stored JSON that carries a format version."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from newsbayes.errors import UserError
from newsbayes.i18n import _

_Stored = TypeVar("_Stored", bound=BaseModel)


def read_versioned(path: Path, kind: type[_Stored], newest: int) -> _Stored:
    """The file's content. A format from a later release is refused rather than misread."""
    try:
        data = json.loads(path.read_bytes())
        if data["format_version"] > newest:
            message = _(
                "{file} has format version {found}, and this newsbayes reads up to {newest}. "
                "Upgrade newsbayes."
            )
            raise UserError(message.format(file=path, found=data["format_version"], newest=newest))
        return kind.model_validate(data)
    except (ValueError, KeyError, TypeError):
        message = _("{file} is damaged, or is not ours. Restore it from a backup.")
        raise UserError(message.format(file=path)) from None
