"""What each file held when it was last seen. This saves reading it again, and keeps its flags."""

import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from newsbayes.formats.records.growing import Bookmark
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store.digests import checksum, digest, stamp_of

_HEAD_BYTES = 4_096
_MOST_ALIKE = 20  # files that begin alike are too many to try them all


class KnownFile(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    """As a batch has it."""
    batches: tuple[int, ...]
    """Those in which its present content was read."""
    read_as: str
    """A fingerprint of that content, and of all that decides how it is read."""
    size_bytes: int = 0
    modified_ns: int = 0
    content: str = ""
    """The SHA-256 of its bytes, chained with that of each piece that was appended."""
    head: int | None = None
    crc: int | None = None
    """Of the bytes up to `offset`."""
    bookmark: Bookmark | None = None
    """Where the reader stopped, in a file that can be read on from there."""
    flags: str = "{}"
    folder_label: str | None = None
    is_gone: bool = False

    @property
    def offset(self) -> int:
        """How many bytes were read."""
        return self.bookmark.offset if self.bookmark else self.size_bytes

    def is_in(self, path: Path, *, by_stamp: bool = True) -> bool:
        """Whether the file at this path begins with the bytes that were read."""
        stamp = stamp_of(path)
        if not stamp or (by_stamp and stamp == (self.size_bytes, self.modified_ns)):
            return bool(stamp)
        if self.crc is None:  # format 2 kept none of a file that is read whole
            return digest(path, 0, stamp.size_bytes).content == self.content
        return 0 < self.offset <= stamp.size_bytes and checksum(path, self.offset) == self.crc


class KnownFiles:
    """By name, and by content, at a cost that does not grow with their number."""

    def __init__(self, workspace: Workspace) -> None:
        with workspace.database() as database:
            files = [KnownFile.model_validate(row) for row in database.rows("files")]
        self.by_name = {file.name: file for file in files}
        self._by_content: dict[str | int | None, list[KnownFile]] = {}
        for file in files:
            for key in (file.content, file.head):
                self._by_content.setdefault(key, []).append(file)

    def held_by(self, path: Path, content: str) -> Iterator[KnownFile]:
        """The known files that this one is, or begins with, whatever they were called."""
        yield from self._by_content.get(content, ())
        yield from (f for f in self.beginning_as(opening(path)) if f.is_in(path, by_stamp=False))

    def beginning_as(self, start: bytes) -> list[KnownFile]:
        """The latest files of lines whose first two are those of these bytes."""
        alike = (self._by_content.get(head, []) for head in dict.fromkeys(heads(start)) if start)
        return [file for files in alike for file in files[-_MOST_ALIKE:]]

    def batches_in(self, paths: Iterable[Path]) -> dict[Path, set[int]]:
        """The batches that each of these files holds, also one that was not read under its name."""
        found: dict[Path, set[int]] = {}
        for path in paths:
            if (stamp := stamp_of(path)) and stamp.size_bytes:
                held = self.held_by(path, digest(path, 0, stamp.size_bytes).content)
                found[path] = {sequence for file in held for sequence in file.batches}
        return found


def opening(path: Path) -> bytes:
    with suppress(OSError), path.open("rb") as stream:
        return stream.read(_HEAD_BYTES)
    return b""


def heads(start: bytes) -> list[int]:
    """Checksums of the first line and of the first two, which appending does not change."""
    lines = start[:_HEAD_BYTES].splitlines()
    return [zlib.crc32(b"".join(lines[:count])) for count in (1, 2)]
