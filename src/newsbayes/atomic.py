"""Files and folders that appear whole or not at all."""

import errno
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from newsbayes.errors import UserError, error_number

UNFINISHED = ".unfinished-"
_BLOCK_BYTES = 1 << 20


@contextmanager
def publishing(path: Path, like: Path | None = None, *, flush: bool = True) -> Iterator[Path]:
    """Yields a hidden name to write a file or a folder to, then renames it to `path`.

    A file replaces an older one, and has the rights of that or of the file that it is `like`.
    Folders are named for their content, so an older one stays. The cache needs no `flush`: what a
    power cut tears there fails its checksum, and is made again.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{UNFINISHED}{os.urandom(8).hex()}")
    former = (like or path).stat() if (like or path).is_file() else None
    try:
        if former:
            draft.touch(0o600)  # so that nobody else can open it while it is written
        yield draft
        if former:
            with suppress(PermissionError):
                os.chown(draft, -1, former.st_gid)
                os.chown(draft, former.st_uid, -1)
            draft.chmod(stat.S_IMODE(former.st_mode))
        for written in (*draft.rglob("*"), draft) if flush else ():
            _flush(written)
        try:
            draft.replace(path)
        except OSError:
            if not (draft.is_dir() and path.is_dir()):
                raise
        if flush:
            _flush(path.parent)
    except Exception as error:
        # NumPy and Polars tell of some short writes without their cause.
        is_untold = not isinstance(error, UserError) and error_number(error) is None
        if is_untold and shutil.disk_usage(path.parent).free < _BLOCK_BYTES:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path)) from error
        raise
    finally:
        remove(draft)


def write_text(path: Path, text: str) -> None:
    with publishing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def remove(path: Path) -> None:
    """Deletes a file or a folder, if it is there. A folder loses its name before its content."""
    if path.is_dir():
        shutil.rmtree(path.replace(path.with_name(f"{UNFINISHED}{os.urandom(8).hex()}")))
    else:
        path.unlink(missing_ok=True)


def _flush(path: Path) -> None:
    """Writes it through to the disk, or a power cut could keep the rename and lose the content."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
