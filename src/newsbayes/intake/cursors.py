"""How far each database has been read: a cursor in the manifest, and the rows seen in sources/."""

import hashlib
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from newsbayes import atomic
from newsbayes.sources.databases import Cursor, Hashes
from newsbayes.workspace.folder import Manifest, Workspace


class _Entry(BaseModel):
    cursor: Cursor
    seen: str
    """The name of a file of row hashes, which is the hash of its content."""


def read_cursor(workspace: Workspace, manifest: Manifest, source: str) -> tuple[Cursor, Hashes]:
    """The cursor and the rows seen. If their file is lost or damaged, the source starts anew."""
    if source in manifest.cursors:
        entry = _Entry.model_validate_json(manifest.cursors[source])
        if is_whole(path := _folder(workspace) / entry.seen):
            return entry.cursor, np.load(path, allow_pickle=False)
    return Cursor(), np.zeros(0, np.uint64)


def write_cursor(workspace: Workspace, cursor: Cursor, seen: Hashes) -> str:
    """The source's entry for `Manifest.cursors`. It counts once that manifest is committed."""
    np.save(stream := io.BytesIO(), seen)
    name = _name(data := stream.getvalue())
    with atomic.publishing(_folder(workspace) / name) as draft:
        draft.write_bytes(data)
    return _Entry(cursor=cursor, seen=name).model_dump_json()


@contextmanager
def scratch_folder(workspace: Workspace, manifest: Manifest) -> Iterator[Path]:
    """A place for what is being fetched. Files that no cursor names go first."""
    listed = "".join(manifest.cursors.values())
    for path in (*seen_files(workspace), *_folder(workspace).glob(f"{atomic.UNFINISHED}*")):
        if path.name not in listed:
            atomic.remove(path)
    scratch = workspace.root / f"{atomic.UNFINISHED}sources"
    scratch.mkdir(exist_ok=True)
    try:
        yield scratch
    finally:
        atomic.remove(scratch)


def seen_files(workspace: Workspace) -> list[Path]:
    """Only names of our own making: a user may keep a folder of this name too."""
    return sorted(_folder(workspace).glob("[0-9a-f]" * 16 + ".npy"))


def is_whole(path: Path) -> bool:
    return path.is_file() and _name(path.read_bytes()) == path.name


def _folder(workspace: Workspace) -> Path:
    return workspace.root / "sources"


def _name(data: bytes) -> str:
    return f"{hashlib.sha256(data).hexdigest()[:16]}.npy"
