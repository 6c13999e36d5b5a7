"""Tell files by what the ledger knows of them: new, grown, rewritten, rotated or copied."""

import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from newsbayes.formats.files import SourceFile
from newsbayes.formats.records.options import ReadOptions
from newsbayes.intake.arrivals import Arrival, Arrivals, Version
from newsbayes.intake.digests import Stamp, byte_at, checksum, checksums, digest, stamp_of
from newsbayes.intake.readings import Reading, standing_readings
from newsbayes.settings import Settings
from newsbayes.settings.sources import options_for
from newsbayes.workspace.folder import Manifest, Workspace
from newsbayes.workspace.tables import ledger_name

_LINE_ENDS = (b"\n", b"\r")
_UNFINISHED_LINE_SECONDS = 3600


def find_arrivals(
    workspace: Workspace,
    manifest: Manifest,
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
    history = _History.of(workspace, standing_readings(workspace, manifest), manifest.withdrawn)
    stamps = [stamp_of(file.path) for file in files]
    _wait_until_settled(stamps, 0 if are_named else settings.storage.settle_seconds)
    arrivals = Arrivals()
    for file, first_stamp in zip(files, stamps, strict=True):
        if (stamp := stamp_of(file.path)) is None:
            continue
        name = ledger_name(workspace, file.path)
        earlier = history.version_held(file.path, name, stamp)
        file, own_flags, is_overruled = history.recalled(file, earlier, flags, are_named=are_named)
        if _has_any(flags) and own_flags != flags:
            arrivals.kept_own_flags.append(file.path)
        options = options_for(file.path, settings.read, settings.sources, own_flags)
        arrival = Arrival(
            *(file, name, stamp, own_flags, options, settings.limits.article_chars, earlier),
            is_settled=stamp == first_stamp,
        )
        found: Arrival | None
        if stamp.size_bytes - arrival.offset > settings.limits.file_bytes:
            found = arrival  # the reader refuses it, so it is not worth a digest
        elif earlier:
            found = _continued(arrival, history, again=again, is_overruled=is_overruled)
        else:
            found = replace(arrival, digest=arrival.digest_to(stamp.size_bytes))
            if history.is_copy(found, is_overruled=is_overruled):
                found = None
        if found:
            arrivals.new.append(found)
        else:
            arrivals.known += 1
            if earlier and earlier[-1].file != name:
                arrivals.moved[earlier[-1].origin] = arrival
    for arrival in arrivals.new:
        if arrival.earlier:  # a second copy of it has grown, and is the one that goes on
            arrivals.moved.pop(arrival.earlier[-1].origin, None)
    return arrivals


def with_own_flags(
    workspace: Workspace, files: Iterable[SourceFile], flags: ReadOptions, *, are_named: bool
) -> Iterator[tuple[SourceFile, ReadOptions]]:
    """Each file, and the flags that an ingest would read it with."""
    history = _History.of(workspace, standing_readings(workspace, workspace.manifest()), ())
    for file in files:
        name, stamp = ledger_name(workspace, file.path), stamp_of(file.path)
        earlier = history.version_held(file.path, name, stamp) if stamp else ()
        yield history.recalled(file, earlier, flags, are_named=are_named)[:2]


def copies(readings: pl.DataFrame, paths: Iterable[Path]) -> dict[Path, list[int]]:
    """The files that have the very bytes of some of these ledger entries, and their origins."""
    sizes, found = set(readings["size_bytes"]), {}
    for path in paths:
        if (stamp := stamp_of(path)) and stamp.size_bytes and stamp.size_bytes in sizes:
            content, crc = digest(path, 0, stamp.size_bytes)
            is_same = (pl.col("content") == content) | (pl.col("checksum") == crc)
            if (same := readings.filter(is_same, size_bytes=stamp.size_bytes)).height:
                found[path] = same["origin"].to_list()
    return found


def _has_any(flags: ReadOptions) -> bool:
    return bool(flags.model_dump(exclude_unset=True, exclude_none=True))


@dataclass(frozen=True)
class _History:
    """What the ledger knows of files."""

    workspace: Workspace
    versions: dict[int, Version]
    """By their origin."""
    latest: dict[str, Reading]
    """By the name of the file."""
    growable: list[tuple[int, Version]]
    """By the bytes that they cover, fewest first."""
    current_ids: set[str]
    withdrawn: set[str]
    withdrawn_contents: set[str]

    @classmethod
    def of(
        cls, workspace: Workspace, readings: Sequence[Reading], withdrawn: Collection[str]
    ) -> "_History":
        by_origin: dict[int, list[Reading]] = {}
        for reading in readings:
            by_origin.setdefault(reading.origin, []).append(reading)
        versions = {origin: tuple(version) for origin, version in by_origin.items()}
        latest = {reading.file: reading for reading in readings}
        # A CSV file's header alone is the start of too many other files.
        growable = [
            (end.offset, version)
            for version in versions.values()
            if (end := version[-1].end) and end.position > bool(end.separator)
        ]
        barred = set(withdrawn)
        return cls(
            workspace,
            versions,
            latest,
            sorted(growable, key=lambda pair: pair[0]),
            {reading.file_id for reading in latest.values()},
            barred,
            {reading.content for reading in latest.values() if reading.file_id in barred},
        )

    def version_held(self, path: Path, name: str, stamp: Stamp) -> Version:
        """The readings that the file begins with: its own, or those of a file that it once was."""
        if last := self.latest.get(name):
            version = self.versions[last.origin]
            if version[-1].file == name and _holds(path, stamp, version[-1]):
                return version
        others = [
            (offset, version)
            for offset, version in self.growable
            if offset <= stamp.size_bytes and version[-1].file != name
        ]
        sums = checksums(path, [offset for offset, _version in others])
        alike = [v for (_end, v), crc in zip(others, sums, strict=False) if crc == v[-1].checksum]
        return next((v for v in reversed(alike) if self._has_moved_to(path, v)), ())

    def recalled(
        self, file: SourceFile, earlier: Version, flags: ReadOptions, *, are_named: bool
    ) -> tuple[SourceFile, ReadOptions, bool]:
        """The file with its folder's label, its flags, and whether those overrule its former."""
        is_overruled = are_named and _has_any(flags)
        last = earlier[-1] if earlier else self.latest.get(ledger_name(self.workspace, file.path))
        if not last:
            return file, flags, is_overruled
        remembered = ReadOptions.model_validate_json(last.flags)
        is_overruled &= remembered != flags
        file = replace(file, folder_label=file.folder_label or last.folder_label)
        return file, flags if is_overruled else remembered, is_overruled

    def is_copy(self, arrival: Arrival, *, is_overruled: bool) -> bool:
        """Whether these bytes are known under another name, or have been withdrawn."""
        content = arrival.digest.content
        if arrival.name not in self.latest and arrival.file_id(content) in self.current_ids:
            return True
        return content in self.withdrawn_contents and not is_overruled

    def _has_moved_to(self, path: Path, version: Version) -> bool:
        former = self.workspace.inside(version[-1].file)
        stamp = stamp_of(former)
        if stamp and _holds(former, stamp, version[-1]):
            return False
        return digest(path, 0, version[0].size_bytes).content == version[0].content


def _continued(
    arrival: Arrival, history: _History, *, again: bool, is_overruled: bool
) -> Arrival | None:
    """How to read a file that begins as it did, or None if it holds nothing new."""
    stale = [old for old in arrival.earlier if arrival.file_id(old.content) != old.file_id]
    has_more = not _is_at_end(arrival)
    # A change of settings alone is no reason to read withdrawn rows again.
    needed = is_overruled or has_more or any(old.file_id not in history.withdrawn for old in stale)
    rereads = again or (bool(stale) and needed)
    if not has_more and not rereads:
        return None
    path, size_bytes = arrival.source.path, arrival.stamp.size_bytes
    is_settled = arrival.is_settled
    if has_more and byte_at(path, arrival.offset - 1) not in _LINE_ENDS:
        # What was taken for a last line without a line end may have been half of one.
        rereads |= byte_at(path, arrival.offset) not in _LINE_ENDS
    elif has_more and byte_at(path, size_bytes - 1) not in _LINE_ENDS:
        # This writer ends its lines, so the last is unfinished, unless it has been left so.
        end = arrival.earlier[-1].end
        is_object = end is not None and not end.separator and byte_at(path, size_bytes - 1) == b"}"
        age_seconds = abs(time.time() - arrival.stamp.modified_ns / 1e9)
        is_settled &= is_object or age_seconds > _UNFINISHED_LINE_SECONDS
    return replace(
        arrival,
        rereads=rereads,
        keeps_withdrawals=not is_overruled,
        is_settled=is_settled,
        digest=arrival.digest_to(size_bytes),
    )


def _is_at_end(arrival: Arrival) -> bool:
    last = arrival.earlier[-1]
    is_untouched = arrival.stamp == (last.size_bytes, last.modified_ns)
    return is_untouched or arrival.stamp.size_bytes == arrival.offset


def _holds(path: Path, stamp: Stamp, last: Reading) -> bool:
    """Whether the file still begins with the bytes that were read up to this reading."""
    if stamp == (last.size_bytes, last.modified_ns):
        return True
    if last.end:
        offset = last.end.offset
        return 0 < offset <= stamp.size_bytes and checksum(path, offset) == last.checksum
    size_bytes = last.size_bytes
    return stamp.size_bytes == size_bytes and digest(path, 0, size_bytes).content == last.content


def _wait_until_settled(stamps: Sequence[Stamp | None], seconds: float) -> None:
    newest_ns = max((stamp.modified_ns for stamp in stamps if stamp), default=0)
    time.sleep(min(seconds, max(0, newest_ns / 1e9 + seconds - time.time())))
