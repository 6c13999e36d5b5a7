"""How far each database has been read: a cursor in ours, and the rows seen in sources/."""

import hashlib
import io
import json
from collections.abc import Callable
from pathlib import Path

import numpy as np

from newsbayes import atomic
from newsbayes.sources.databases import Cursor, Hashes
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store.database import Database


def read_cursor(workspace: Workspace, source: str) -> tuple[Cursor, Hashes]:
    """The cursor and the rows seen. If their file is lost or damaged, the source starts anew."""
    with workspace.database() as database:
        entries = database.rows("cursors", "source = ?", source)
    if entries and is_whole(path := _folder(workspace) / entries[0]["seen"]):
        return Cursor.model_validate(entries[0]["cursor"]), np.load(path, allow_pickle=False)
    return Cursor(), np.zeros(0, np.uint64)


def draft_cursor(
    workspace: Workspace, source: str, cursor: Cursor, seen: Hashes
) -> Callable[[Database, int], None]:
    """Writes the rows seen, and returns what enters the cursor in a batch's transaction."""
    np.save(stream := io.BytesIO(), seen)
    name = _name(data := stream.getvalue())
    with atomic.publishing(_folder(workspace) / name) as draft:
        draft.write_bytes(data)
    entry = {"source": source, "cursor": json.loads(cursor.model_dump_json()), "seen": name}
    return lambda database, _sequence: database.put("cursors", [entry])


def drop_unnamed(workspace: Workspace) -> None:
    """Deletes the files of rows seen that no cursor names."""
    with workspace.database() as database:
        listed = {entry["seen"] for entry in database.rows("cursors")}
    for path in (*seen_files(workspace), *_folder(workspace).glob(f"{atomic.UNFINISHED}*")):
        if path.name not in listed:
            atomic.remove(path)


def seen_files(workspace: Workspace) -> list[Path]:
    """Only names of our own making: a user may keep a folder of this name too."""
    return sorted(_folder(workspace).glob("[0-9a-f]" * 16 + ".npy"))


def is_whole(path: Path) -> bool:
    return path.is_file() and _name(path.read_bytes()) == path.name


def _folder(workspace: Workspace) -> Path:
    return workspace.root / "sources"


def _name(data: bytes) -> str:
    return f"{hashlib.sha256(data).hexdigest()[:16]}.npy"
