"""A file that is to be read: from where, with which options, and its entries in the ledger."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path

from newsbayes.fingerprint import fingerprint
from newsbayes.formats.files import SourceFile
from newsbayes.formats.records.growing import Bookmark
from newsbayes.formats.records.options import ReadOptions
from newsbayes.intake.digests import Digest, Stamp, checksum, digest, stamp_of
from newsbayes.intake.readings import Reading

Version = tuple[Reading, ...]
"""A file's first reading, and the readings of what was appended since."""

_NO_BYTES = Digest("", 0)


@dataclass(frozen=True)
class Arrival:
    """A file as it was when we looked, and how to read it."""

    source: SourceFile
    name: str
    stamp: Stamp
    flags: ReadOptions
    options: ReadOptions
    article_chars: int
    earlier: Version = ()
    """The readings of the bytes that it begins with."""
    rereads: bool = False
    """Whether those are read again, and replaced."""
    keeps_withdrawals: bool = True
    is_settled: bool = True
    digest: Digest = _NO_BYTES
    """Of the bytes past the earlier readings."""

    @property
    def offset(self) -> int:
        """The bytes that the earlier readings cover."""
        if not self.earlier:
            return 0
        last = self.earlier[-1]
        return last.end.offset if last.end else last.size_bytes

    @property
    def start(self) -> Bookmark | None:
        return self.earlier[-1].end if self.earlier and not self.rereads else None

    @property
    def source_name(self) -> str:
        """The name that its rows are known under, which a rotation does not change."""
        return self.earlier[0].source if self.earlier else self.name

    @property
    def last_positions(self) -> list[float]:
        """The last row of each earlier reading that is read again."""
        replaced = self.earlier if self.rereads else ()
        return [old.end.position if old.end else math.inf for old in replaced]

    def file_id(self, content: str) -> str:
        """The name of a reading: its bytes and everything that decides how they are read."""
        path = self.source.path
        return fingerprint(
            content,
            self.options.model_dump(exclude_defaults=True),
            self.article_chars,
            self.source.folder_label,
            {"file": path.name, "folder": path.parent.name}.get(self.options.label_from),
        )

    def has_changed(self) -> bool:
        return stamp_of(self.source.path) != self.stamp

    def has_only_grown(self) -> bool:
        return checksum(self.source.path, self.stamp.size_bytes) == self.digest.checksum

    def digest_to(self, end: int) -> Digest:
        seed = self.earlier[-1].checksum if self.earlier else 0
        return digest(self.source.path, self.offset, end, seed or 0)

    def move(self, sequence: int) -> Reading:
        """The ledger's entry, without rows, for a file that has a new name and nothing new."""
        content = fingerprint(self.earlier[-1].content, self.name)
        return replace(
            self.earlier[-1],
            sequence=sequence,
            file=self.name,
            file_id=self.file_id(content),
            content=content,
        )

    def entries(self, sequence: int, reached: Bookmark | None, has_new: bool) -> list[Reading]:
        """The ledger's entries, from `sequence` on: the earlier ones if read again, then a new one.

        `reached` is where the reader stopped, if the file is of a kind that can grow.
        `has_new` says whether it found rows past the earlier readings.
        """
        first = self.earlier[0] if self.earlier else None
        end = reached.offset if reached else self.stamp.size_bytes
        is_whole = self.is_settled and not self.has_changed()
        to_end = self.digest if end == self.stamp.size_bytes else self.digest_to(end)
        content = (self.digest if is_whole else to_end).content
        if self.earlier:
            content = fingerprint(self.earlier[-1].content, content)
        new = Reading(
            sequence=sequence,
            file=self.name,
            source=self.source_name,
            origin=first.origin if first and not self.rereads else sequence,
            file_id=self.file_id(content),
            content=content,
            size_bytes=self.stamp.size_bytes if is_whole else end,
            modified_ns=self.stamp.modified_ns,
            flags=self.flags.model_dump_json(exclude_unset=True, exclude_none=True),
            folder_label=self.source.folder_label,
            bookmark=reached.model_dump_json() if reached else None,
            checksum=to_end.checksum if reached else None,
        )
        again = [
            replace(
                new,
                sequence=sequence + number,
                file_id=self.file_id(old.content),
                content=old.content,
                size_bytes=old.size_bytes,
                bookmark=old.bookmark,
                checksum=old.checksum,
            )
            for number, old in enumerate(self.earlier if self.rereads else ())
        ]
        if has_new or not self.earlier:
            return [*again, replace(new, sequence=sequence + len(again))]
        ending = {name: getattr(new, name) for name in ("size_bytes", "bookmark", "checksum")}
        return [*again[:-1], *(replace(last, **ending) for last in again[-1:])]


@dataclass
class Arrivals:
    new: list[Arrival] = field(default_factory=list)
    known: int = 0
    moved: dict[int, Arrival] = field(default_factory=dict)
    """By their origin, the known files that have been rotated."""
    kept_own_flags: list[Path] = field(default_factory=list)
    """The files that were read before, and to which this run's flags were not applied."""
