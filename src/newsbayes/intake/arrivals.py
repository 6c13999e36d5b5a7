"""Which files hold something to read, from where, and with which options."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import compress
from pathlib import Path, PurePosixPath

from newsbayes.fingerprint import fingerprint
from newsbayes.formats.archives import opening_inside
from newsbayes.formats.files import SourceFile
from newsbayes.formats.records.growing import Bookmark
from newsbayes.formats.records.options import ReadOptions
from newsbayes.intake.readings import How
from newsbayes.settings import Settings
from newsbayes.settings.sources import layered
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store.digests import Digest, Stamp, byte_at, checksum, digest, stamp_of
from newsbayes.workspace.store.known_files import KnownFile, KnownFiles, heads, opening
from newsbayes.workspace.store.tables import ledger_name

_LINE_ENDS = (b"\n", b"\r")
_UNFINISHED_LINE_SECONDS = 3600
_UNREAD = Digest("", 0)


@dataclass(frozen=True)
class Arrival:
    """A file as it was when we looked, and how to read it."""

    source: SourceFile
    name: str
    stamp: Stamp
    flags: ReadOptions
    options: ReadOptions
    article_chars: int
    is_settled: bool = True
    held: KnownFile | None = None
    """The known file that it begins with."""
    has_moved: bool = False
    """Whether that had another name, where it no longer is."""
    earlier: KnownFile | None = None
    """What it begins with or, if it is "rewritten", what it held before."""
    how: How = "new"
    digest: Digest = _UNREAD
    """Of the bytes that are to be read."""

    @property
    def start(self) -> Bookmark | None:
        return self.earlier.bookmark if self.earlier and self.how == "appended" else None

    def read_as(self, content: str) -> str:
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
        if self.earlier and self.start:
            found = digest(self.source.path, self.start.offset, end, self.earlier.crc or 0)
            return found._replace(content=fingerprint(self.earlier.content, found.content))
        return digest(self.source.path, 0, end)

    def known(self, batches: Sequence[int], reached: Bookmark | None) -> KnownFile:
        """What to remember of it, once the reader has stopped there."""
        end = reached.offset if reached else self.stamp.size_bytes
        read = self.digest if end == self.stamp.size_bytes else self.digest_to(end)
        is_whole = self.is_settled and not self.has_changed()
        return KnownFile(
            name=self.name,
            batches=(*(self.earlier.batches if self.earlier and self.start else ()), *batches),
            read_as=self.read_as(read.content),
            size_bytes=self.stamp.size_bytes if is_whole else end,
            modified_ns=self.stamp.modified_ns,
            content=read.content,
            head=heads(opening(self.source.path)[:end])[-1]
            if reached and reached.position
            else None,
            crc=read.checksum,
            bookmark=reached,
            flags=self.flags.model_dump_json(exclude_unset=True, exclude_none=True),
            folder_label=self.source.folder_label,
        )


@dataclass
class Arrivals:
    new: list[Arrival] = field(default_factory=list)
    """The file that was changed last comes last, so that its labels win."""
    known: int = 0
    noted: dict[str, KnownFile] = field(default_factory=dict)
    """What is to be remembered without any reading: files that were renamed, copied or removed."""
    kept_own_flags: list[Path] = field(default_factory=list)
    """The files that were read before, and to which this run's flags were not applied."""


def find_arrivals(
    workspace: Workspace,
    files: Sequence[SourceFile],
    settings: Settings,
    flags: ReadOptions,
    *,
    are_named: bool,
    again: bool = False,
) -> Arrivals:
    """The files that hold something to read.

    Flags change how a known file is read only if a person named it, as `are_named` says.
    """
    known, arrivals = KnownFiles(workspace), Arrivals()
    stamps = {file.path: stamp_of(file.path) for file in files}
    _wait_until_settled(stamps.values(), 0 if are_named else settings.storage.settle_seconds)
    seen = list(sighted(workspace, known, files, settings, flags, are_named=are_named))
    moved = {arrival.held.name for arrival in seen if arrival.held and arrival.has_moved}
    has_flags = _has_any(flags)
    present = {arrival.name for arrival in seen}
    for name, last in known.by_name.items():
        is_missed = not are_named and name.startswith("inbox/") and name not in present
        if not last.is_gone and (is_missed or name in moved):
            arrivals.noted[name] = last.model_copy(update={"is_gone": True})
    for arrival in sorted(seen, key=lambda arrival: arrival.stamp.modified_ns):
        name, stamp, path = arrival.name, arrival.stamp, arrival.source.path
        if has_flags and arrival.flags != flags:
            arrivals.kept_own_flags.append(path)
        arrival = replace(arrival, is_settled=stamp == stamps[path])
        own = known.by_name.get(name)
        if own and not (own.is_gone or name in moved):
            arrival = replace(arrival, earlier=own, how="rewritten")
        if held := arrival.held:
            more = _continued(arrival, held, again=again)
            # A copy that has more, or that overwrote a file, is read as any other file is.
            if held is own or arrival.has_moved or not (more or arrival.earlier):
                state = {"name": name, "is_gone": False, **({} if more else stamp._asdict())}
                if (noted := held.model_copy(update=state)) != own or name in moved:
                    arrivals.noted[name] = noted
                if not more:
                    arrivals.known += 1
                    continue
                arrival = more
        start = arrival.start.offset if arrival.start else 0
        is_readable = stamp.size_bytes - start <= settings.limits.file_bytes
        if is_readable and (start or not arrival.digest.content):
            arrival = replace(arrival, digest=arrival.digest_to(stamp.size_bytes))
        arrivals.new.append(arrival)
    return arrivals


def sighted(
    workspace: Workspace,
    known: KnownFiles,
    files: Iterable[SourceFile],
    settings: Settings,
    flags: ReadOptions,
    *,
    are_named: bool,
) -> Iterator[Arrival]:
    """Each file, with the known one that it holds, and the flags to read it with."""
    overrules = are_named and _has_any(flags)

    @cache
    def has_left(name: str) -> bool:
        other = known.by_name[name]
        return not (other.is_gone or other.is_in(workspace.inside(name)))

    @cache
    def read_with(kept: str | None, matches: tuple[bool, ...]) -> tuple[ReadOptions, ReadOptions]:
        own_flags = flags if kept is None else ReadOptions.model_validate_json(kept)
        matching = compress(settings.sources, matches)
        return own_flags, layered(settings.read, *matching, own_flags)

    for file in files:
        if not (stamp := stamp_of(file.path)):
            continue
        name = ledger_name(workspace, file.path)
        own, held, moved, whole = known.by_name.get(name), None, None, _UNREAD
        if own and own.is_in(file.path):
            held = own
        elif stamp.size_bytes <= settings.limits.file_bytes:
            whole = digest(file.path, 0, stamp.size_bytes)
            others = sorted(known.held_by(file.path, whole.content), key=lambda o: -o.offset)
            moved = next((other for other in others if has_left(other.name)), None)
            held = moved or next(iter(others), None)
        kept = None
        if last := held or own or _unpacked(known, name, file.path):
            if last.folder_label and not file.folder_label:
                file = replace(file, folder_label=last.folder_label)
            kept = None if overrules else last.flags
        own_flags, options = read_with(kept, tuple(s.matches(file.path) for s in settings.sources))
        yield Arrival(
            *(file, name, stamp, own_flags, options, settings.limits.article_chars),
            held=held,
            has_moved=bool(moved),
            digest=whole,
        )


def _unpacked(known: KnownFiles, name: str, path: Path) -> KnownFile | None:
    """The known file that this one holds in packed form, by its name or by its first lines."""
    namesake = known.by_name.get(name.removesuffix(PurePosixPath(name).suffix))
    return namesake or next(reversed(known.beginning_as(opening_inside(path))), None)


def _has_any(flags: ReadOptions) -> bool:
    return bool(flags.model_dump(exclude_unset=True, exclude_none=True))


def _continued(arrival: Arrival, last: KnownFile, *, again: bool) -> Arrival | None:
    """How to read a file that begins as it did, or None if it holds nothing new."""
    path, size_bytes, is_settled = arrival.source.path, arrival.stamp.size_bytes, arrival.is_settled
    has_more = size_bytes != last.offset and arrival.stamp != (last.size_bytes, last.modified_ns)
    is_stale = arrival.read_as(last.content) != last.read_as
    # A file that is read whole and has grown was caught half written.
    again |= is_stale or (has_more and not last.bookmark)
    if not (has_more or again):
        return None
    if has_more and last.bookmark and byte_at(path, last.offset - 1) not in _LINE_ENDS:
        # What was taken for a last line without a line end may have been half of one.
        again |= byte_at(path, last.offset) not in _LINE_ENDS
    elif has_more and last.bookmark and byte_at(path, size_bytes - 1) not in _LINE_ENDS:
        # This writer ends its lines, so the last is unfinished, unless it has been left so.
        is_object = not last.bookmark.separator and byte_at(path, size_bytes - 1) == b"}"
        age_seconds = abs(time.time() - arrival.stamp.modified_ns / 1e9)
        is_settled &= is_object or age_seconds > _UNFINISHED_LINE_SECONDS
    was = (ReadOptions.model_validate_json(last.flags), last.folder_label)
    is_overruled = is_stale and was != (arrival.flags, arrival.source.folder_label)
    how: How = "replaced" if is_overruled else "again" if again else "appended"
    return replace(arrival, earlier=last, how=how, is_settled=is_settled)


def _wait_until_settled(stamps: Iterable[Stamp | None], seconds: float) -> None:
    newest_ns = max((stamp.modified_ns for stamp in stamps if stamp), default=0)
    time.sleep(min(seconds, max(0, newest_ns / 1e9 + seconds - time.time())))
