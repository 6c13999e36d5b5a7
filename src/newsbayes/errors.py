"""The one exception that is shown to users without a traceback, and the system's errors."""

import re


class UserError(Exception):
    """A mistake that the user can fix. The message gives the cause and the fix in a line or two."""


def error_number(error: object) -> int | None:
    """The `errno` of a failed system call. Polars gives it only in its message."""
    if isinstance(error, OSError) and error.errno:
        return error.errno
    found = re.search(r"\(os error (\d+)\)", str(error))
    return int(found[1]) if found else None
