"""The numbered steps from a released format to the next. They run once, when a workspace opens."""

import json
import logging
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from filelock import FileLock

from newsbayes.errors import DamagedFileError, UserError
from newsbayes.i18n import _
from newsbayes.workspace.migrations.schema import STAMP

logger = logging.getLogger(__name__)

FORMAT_VERSION = 3
DATABASE = "workspace.db"


def _rows_for_format_1(root: Path) -> None:
    from newsbayes.workspace.migrations.format_1 import add_rows

    add_rows(root)


def _database_for_format_2(root: Path) -> None:
    from newsbayes.workspace.migrations.format_2 import move_into_database

    move_into_database(root, root / DATABASE)


_STEPS: dict[int, Callable[[Path], None]] = {1: _rows_for_format_1, 2: _database_for_format_2}
"""By the format that it starts from. Each ends by writing the next version into the stamp, and
one that is killed before that can be run again."""


def migrate(root: Path) -> None:
    """Brings the workspace to the present format. One of a later release is refused."""
    if _version(root) < FORMAT_VERSION:
        # An earlier release holds these locks too, while it reads the files that are to go.
        with (
            FileLock(root / ".locks" / "train"),
            FileLock(root / ".locks" / "score"),
            FileLock(root / ".locks" / "store"),
        ):
            while (version := _version(root)) < FORMAT_VERSION:
                message = _("Converting the workspace to format {version}. This happens once.")
                logger.info(message.format(version=version + 1))
                _STEPS[version](root)


def _version(root: Path) -> int:
    """Every transaction and lock asks, so the stamp is read again only when it has changed."""
    try:
        status = (root / STAMP).stat()
    except FileNotFoundError:
        return FORMAT_VERSION
    return _read_version(root, status.st_ino, status.st_size, status.st_ctime_ns)


@lru_cache(maxsize=16)
def _read_version(root: Path, *_state: int) -> int:
    try:
        stamp = json.loads((root / STAMP).read_bytes())
        version = int(stamp["format_version"])
    except (ValueError, KeyError, TypeError):
        raise DamagedFileError(root / STAMP) from None
    if version > FORMAT_VERSION:
        message = _(
            "{file} has format version {found}, and this newsbayes reads up to {newest}. "
            "Upgrade newsbayes."
        )
        raise UserError(message.format(file=root / STAMP, found=version, newest=FORMAT_VERSION))
    if version < FORMAT_VERSION and "articles" not in stamp:
        raise DamagedFileError(root / STAMP)
    return version
