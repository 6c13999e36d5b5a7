"""Reading every file of a workspace to find the damaged ones, and mending what can be derived."""

import errno
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal
from zipfile import ZipFile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from newsbayes import atomic
from newsbayes.errors import UserError, error_number
from newsbayes.fingerprint import article_id
from newsbayes.intake.cursors import is_whole, seen_files
from newsbayes.versioned import read_versioned
from newsbayes.workspace import draws, feed, predictions, versions
from newsbayes.workspace.cache.cell_streams import reading_cells
from newsbayes.workspace.folder import FORMAT_VERSION, TABLES, Manifest, Shard, Workspace
from newsbayes.workspace.nights import read_nights
from newsbayes.workspace.problems import read_problem_log
from newsbayes.workspace.registry import editing_registry, open_card, read_registry
from newsbayes.workspace.writing import set_aside

Role = Literal[
    "manifest",
    "table",
    "registry",
    "model",
    "predictions",
    "feed",
    "record",
    "problems",
    "cache",
]

_ROWS_AT_ONCE = 2_000
_NO_KEYS = np.zeros(0, np.uint64)
# A file that is missing, or whose own bytes send the reader to a place that is not there.
_DAMAGE_NUMBERS = (None, errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.EINVAL)


@dataclass(frozen=True)
class StoredFile:
    path: Path
    role: Role
    read: Callable[[], object]
    """Reads all of it, and raises if it is not as it was written."""
    mend: Callable[[], None] | None = None
    """None where only a backup holds what it held."""

    def is_sound(self) -> bool:
        """Raises what says nothing of the file, which is then no reason to move it."""
        try:
            self.read()
        # NumPy parses an array's header as Python, so a changed byte can raise nearly anything.
        except Exception as error:
            if not _is_damage(error):
                raise
            return False
        return True


def stored_files(workspace: Workspace) -> Iterator[StoredFile]:
    """Every file that later runs depend on. What a damaged list would have named is left out.

    A list that is mended before the next file is asked for counts as sound.
    """
    yield from _tables(workspace)
    yield from _models(workspace)
    for path in predictions.prediction_files(workspace):
        yield _parquet(path, "predictions", partial(set_aside, workspace, path))
    for path in (*predictions.history_files(workspace), *draws.draw_files(workspace)):
        yield _parquet(path, "record")
    for path in sorted(workspace.feed.glob("**/[0-9a-f]*.parquet")):
        if path.parent != workspace.feed or path in feed.journal_files(workspace):
            yield _parquet(path, "feed")
    if (path := workspace.feed / "delivered.json").exists():
        read = partial(feed.delivered_cursor, workspace, "")
        yield StoredFile(path, "cache", read, partial(atomic.remove, path))
    if (path := workspace.root / "nights.json").exists():
        yield StoredFile(path, "record", partial(read_nights, workspace))
    if (path := workspace.problems_file).exists():
        mend = partial(atomic.remove, path)
        yield StoredFile(path, "problems", partial(read_problem_log, workspace), mend)
    for path in seen_files(workspace):
        yield StoredFile(path, "cache", partial(_read_seen, path), partial(atomic.remove, path))
    for folder in (workspace.cache, workspace.reports / "words"):
        for path in sorted(folder.rglob("*.parquet")):
            yield _parquet(path, "cache", partial(atomic.remove, path))
    for path in sorted(workspace.cache.rglob("*.npz")):
        yield StoredFile(path, "cache", partial(_read_zip, path), partial(atomic.remove, path))
    for path in sorted(workspace.cache.rglob("*.cells")):
        yield StoredFile(path, "cache", partial(_read_cells, path), partial(atomic.remove, path))


def _is_damage(error: Exception) -> bool:
    if isinstance(error, UserError):
        # `read_versioned` words a failure to parse in its place, and refuses a later format anew.
        return error.__suppress_context__
    return not isinstance(error, MemoryError) and error_number(error) in _DAMAGE_NUMBERS


def _tables(workspace: Workspace) -> Iterator[StoredFile]:
    main, copy = (
        StoredFile(path, "manifest", partial(read_versioned, path, Manifest, FORMAT_VERSION))
        for path in (workspace.manifest_file, workspace.manifest_copy)
    )
    for file, other in ((main, copy), (copy, main))[: 1 + copy.path.exists()]:
        mend = partial(_copy, other.path, file.path) if other.is_sound() else None
        yield StoredFile(file.path, file.role, file.read, mend)
    if not main.is_sound():
        return
    manifest = workspace.manifest()
    for shard in manifest.articles:
        path = workspace.part("articles", shard.name)
        yield StoredFile(path, "table", partial(_read_shard, path, shard))
    for path in workspace.parts(manifest, *(table for table in TABLES if table != "articles")):
        yield _parquet(path, "table")


def _models(workspace: Workspace) -> Iterator[StoredFile]:
    if not workspace.registry_file.exists():
        return
    registry = StoredFile(workspace.registry_file, "registry", partial(read_registry, workspace))
    yield registry
    for entry in read_registry(workspace).versions if registry.is_sound() else ():
        folder, mend = (
            workspace.model_folder(entry.version),
            partial(_drop, workspace, entry.version),
        )
        read = partial(open_card, workspace, entry.version)
        files = [card := StoredFile(folder / versions.CARD, "model", read, mend)]
        for path, shape in versions.array_shapes(folder, read()).items() if card.is_sound() else ():
            files.append(StoredFile(path, "model", partial(_read_array, path, shape), mend))
        for name in versions.TABLES:
            files.append(_parquet(folder / name, "model", mend))
        for file in files:
            yield file
            if not folder.exists():
                break


def _parquet(path: Path, role: Role, mend: Callable[[], None] | None = None) -> StoredFile:
    return StoredFile(path, role, lambda: sum(map(len, _batches(path))), mend)


def _batches(path: Path) -> Iterator[pa.RecordBatch]:
    rows = 0
    with path.open("rb") as stream:
        file = pq.ParquetFile(stream, page_checksum_verification=True)
        for batch in file.iter_batches(_ROWS_AT_ONCE, use_threads=False):
            batch.validate(full=True)
            rows += len(batch)
            yield batch
        _require(rows == file.metadata.num_rows)


def _read_shard(path: Path, shard: Shard) -> None:
    """An article's id is the hash of its text, so even one changed character shows."""
    rows = 0
    for batch in _batches(path):
        ids, titles, bodies = (batch[name].to_pylist() for name in ("article_id", "title", "body"))
        _require(ids == [*map(article_id, titles, bodies)])
        rows += len(batch)
    _require(rows == shard.articles)


def _read_array(path: Path, shape: tuple[int, ...]) -> None:
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    is_plausible = array[1:] > array[:-1] if array.dtype.kind == "u" else np.isfinite(array)
    _require(array.shape == shape and is_plausible.all())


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


def _copy(source: Path, target: Path) -> None:
    atomic.write_text(target, source.read_text("utf-8"))


def _drop(workspace: Workspace, version: str) -> None:
    """Forgets a version, so that the one before it is live and it can be trained again."""
    with editing_registry(workspace) as registry:
        registry.forget(version)
    if workspace.model_folder(version).exists():
        set_aside(workspace, workspace.model_folder(version))
