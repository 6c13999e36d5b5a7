"""Every file that later runs depend on, how to test it, and how to mend it if it can be derived."""

import errno
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal
from zipfile import ZipFile

import numpy as np

from newsbayes import atomic
from newsbayes.errors import DamagedFileError, UserError, error_number
from newsbayes.intake.cursors import is_whole, seen_files
from newsbayes.labels import catalogue
from newsbayes.workspace import feed, predictions, versions
from newsbayes.workspace.cache.cell_streams import reading_cells
from newsbayes.workspace.cache.files import read_table
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.migrations import FORMAT_VERSION
from newsbayes.workspace.migrations.schema import stamp_text, write_stamp
from newsbayes.workspace.registry import editing_registry, read_registry
from newsbayes.workspace.store import checksums, parquet
from newsbayes.workspace.store.database import transaction
from newsbayes.workspace.store.stories import story_files
from newsbayes.workspace.store.writing import set_aside

Role = Literal["stamp", "table", "model", "predictions", "feed", "record", "cache"]

_NO_KEYS = np.zeros(0, np.uint64)
# A file that is missing, or whose own bytes send the reader to a place that is not there.
_DAMAGE_NUMBERS = (None, errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.EINVAL)


@dataclass(frozen=True)
class StoredFile:
    path: Path
    role: Role
    read: Callable[[Path], object] = parquet.verify
    """Reads all of it, and raises if it is not as it was written."""
    mend: Callable[[], None] | None = None
    """None where only a backup holds what it held."""

    def is_sound(self) -> bool:
        """Raises what says nothing of the file, which is then no reason to move it."""
        try:
            self.read(self.path)
        except DamagedFileError:
            return False
        except (UserError, MemoryError):
            raise
        except Exception as error:  # a changed byte can make a parser raise nearly anything
            if error_number(error) not in _DAMAGE_NUMBERS:
                raise
            return False
        return True


def foundations(workspace: Workspace) -> list[StoredFile]:
    """The files without which the workspace does not open."""
    stamp = partial(write_stamp, workspace.root, FORMAT_VERSION)
    return [
        StoredFile(workspace.manifest_file, "stamp", _read_stamp, stamp),
        StoredFile(workspace.database_file, "table", _read_database),
    ]


def stored_files(workspace: Workspace) -> Iterator[StoredFile]:
    """All the others. A model that is mended before the next file is asked for has no more."""
    yield from (StoredFile(path, "table") for path in workspace.parts(workspace.manifest()))
    for entry in read_registry(workspace).versions:
        for file in _model_files(workspace, entry.version):
            yield file
            if not workspace.model_folder(entry.version).exists():
                break
    for path in predictions.prediction_files(workspace):
        yield StoredFile(path, "predictions", mend=partial(set_aside, workspace, path))
    yield from (StoredFile(path, "record") for path in predictions.history_files(workspace))
    for path in story_files(workspace):
        yield StoredFile(path, "cache", mend=partial(atomic.remove, path))
    notes = feed.output_notes(workspace)
    yield from (StoredFile(path, "feed") for path in (*feed.journal_files(workspace), *notes))
    caches: list[tuple[Iterable[Path], Callable[[Path], object]]] = [
        (seen_files(workspace), _read_seen),
        (workspace.reports.glob("words/*/[0-9a-f]*.parquet"), parquet.verify),
        (lines := set(catalogue.folder(workspace).glob("*.parquet")), parquet.verify),
        (set(workspace.cache.rglob("*.parquet")) - lines, read_table),
        ([*workspace.cache.rglob("*.npz"), *workspace.cache.rglob("*.zip")], _read_zip),
        (workspace.cache.rglob("*.cells"), _read_cells),
    ]
    for paths, read in caches:
        for path in sorted(paths):
            yield StoredFile(path, "cache", read, partial(atomic.remove, path))


def _model_files(workspace: Workspace, version: str) -> Iterator[StoredFile]:
    folder, mend = workspace.model_folder(version), partial(_drop, workspace, version)
    yield (listing := StoredFile(folder / checksums.LIST, "model", mend=mend))
    for path, checksum in checksums.listed(folder).items() if listing.is_sound() else ():
        yield StoredFile(path, "model", partial(checksums.verify, checksum=checksum), mend)
    yield from (StoredFile(folder / name, "model", mend=mend) for name in versions.TABLES)


def _read_stamp(path: Path) -> None:
    _require(path.read_text("utf-8") == stamp_text(FORMAT_VERSION))


def _read_database(path: Path) -> None:
    _require(path.stat().st_size)
    with transaction(path) as database:
        database.verify()


def _read_zip(path: Path) -> None:
    with ZipFile(path) as archive:
        _require(archive.testzip() is None)


def _read_cells(path: Path) -> None:
    with reading_cells(path) as reader:
        reader.take(~np.uint64(0), only=_NO_KEYS)  # tests every block, and keeps none


def _read_seen(path: Path) -> None:
    _require(is_whole(path))


def _require(condition: object) -> None:
    if not condition:
        raise ValueError


def _drop(workspace: Workspace, version: str) -> None:
    """Forgets a version, so that the one before it is live and it can be trained again."""
    with editing_registry(workspace) as registry:
        registry.forget(version)
    if workspace.model_folder(version).exists():
        set_aside(workspace, workspace.model_folder(version))
