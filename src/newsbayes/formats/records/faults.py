"""Faults of a whole file, as opposed to one of its rows."""

from newsbayes.errors import UserError
from newsbayes.i18n import _


class FileError(UserError):
    """A file that cannot be read. The message names the file, the cause and the fix."""


class ContentError(Exception):
    """The cause and the fix, raised by a reader that does not know the file's name."""


class LimitError(ContentError):
    """Input past a limit. This refuses a whole archive, where other faults cost only one member."""


def check_size(size_bytes: int, limit_bytes: int, setting: str) -> None:
    """Refuses a size over the limit that `setting` gives."""
    if size_bytes <= limit_bytes:
        return
    messages = {
        "file_bytes": _(
            "The file is over the limit of {limit:,} bytes. "
            "Split it, or raise file_bytes under [limits] in newsbayes.toml."
        ),
        "unpacked_bytes": _(
            "Unpacked, the file is over the limit of {limit:,} bytes. "
            "Split it, or raise unpacked_bytes under [limits] in newsbayes.toml."
        ),
        "document_bytes": _(
            "The file must be held in memory whole, and is over the limit of {limit:,} bytes. "
            "Split it, or raise document_bytes under [limits] in newsbayes.toml."
        ),
    }
    raise LimitError(messages[setting].format(limit=limit_bytes))
