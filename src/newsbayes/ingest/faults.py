"""Faults of a whole file, as opposed to one of its rows."""

from newsbayes.errors import UserError


class FileError(UserError):
    """A file that cannot be read. The message names the file, the cause and the fix."""


class ContentError(Exception):
    """The cause and the fix, raised by a reader that does not know the file's name."""


class LimitError(ContentError):
    """Past a limit. This refuses a whole archive, where other faults cost only one member."""


def check_size(what: str, size_bytes: int, limit_bytes: int, setting: str) -> None:
    if size_bytes > limit_bytes:
        raise LimitError(
            f"{what} over the limit of {limit_bytes:,} bytes. "
            f"Split it, or raise {setting} under [limits] in newsbayes.toml."
        )
