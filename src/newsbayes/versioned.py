"""Stored JSON that carries a format version."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from newsbayes.errors import UserError

_Stored = TypeVar("_Stored", bound=BaseModel)


def read_versioned(path: Path, kind: type[_Stored], newest: int) -> _Stored:
    """Refuses a format from a later release rather than misread it."""
    try:
        data = json.loads(path.read_bytes())
        if data["format_version"] > newest:
            raise UserError(
                f"{path} has format version {data['format_version']}, and this newsbayes reads "
                f"up to {newest}. Upgrade newsbayes."
            )
        return kind.model_validate(data)
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{path} is damaged, or is not ours. Restore it from a backup.") from None
