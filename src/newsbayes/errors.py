"""The failures that are shown to users without a traceback, and their words."""

import errno
import re
from pathlib import Path

from newsbayes.i18n import _


class UserError(Exception):
    """A mistake that the user can fix. The message gives the cause and the fix in a line or two."""


class DamagedFileError(UserError):
    """A stored file is missing, or is not as it was written."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.path = path

    def __str__(self) -> str:
        message = _(
            "{file} is missing or damaged.\nRun `newsbayes check`, which gives the way out."
        )
        return message.format(file=self.path)


def error_number(error: object) -> int | None:
    """The `errno` of a failed system call. Polars gives it only in its message."""
    if isinstance(error, OSError) and error.errno:
        return error.errno
    found = re.search(r"\(os error (\d+)\)", str(error))
    return int(found[1]) if found else None


def is_expected(error: BaseException) -> bool:
    """Whether its message says all. Any other failure is a bug, and keeps its traceback."""
    return isinstance(error, UserError | OSError) or bool(error_number(error))


def describe_failure(error: BaseException) -> str:
    if isinstance(error, UserError):
        return str(error)
    if error_number(error) == errno.ENOSPC:
        return _("The disk is full. Free some space; the workspace's cache/ is safe to delete.")
    return f"{type(error).__name__}: {error}"
