"""Which files an ingest has to read: those that are new to the ledger and have stopped growing."""

import hashlib
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from newsbayes.fingerprint import fingerprint
from newsbayes.ingest.files import SourceFile
from newsbayes.ingest.options import ReadOptions
from newsbayes.settings import Settings
from newsbayes.settings.sources import options_for
from newsbayes.store.tables import stored_name


@dataclass(frozen=True)
class Arrival:
    """A file as it was when we looked, and how to read it."""

    source: SourceFile
    flags: ReadOptions
    options: ReadOptions
    content: str
    file_id: str
    size_bytes: int
    modified_ns: int
    read_before: bool
    """Whether the ledger has an earlier file at this path."""

    def has_changed(self) -> bool:
        return _stamp(self.source.path) != (self.size_bytes, self.modified_ns)


@dataclass
class Arrivals:
    new: list[Arrival] = field(default_factory=list)
    known: int = 0
    growing: list[Path] = field(default_factory=list)


def find_arrivals(
    files: Sequence[SourceFile],
    ledger: pl.DataFrame,
    settings: Settings,
    flags: ReadOptions,
    *,
    withdrawn: Collection[str],
    settle_seconds: float,
) -> Arrivals:
    latest = ledger.sort("sequence").unique("file", keep="last")
    entries = {entry["file"]: entry for entry in latest.iter_rows(named=True)}
    current_ids = set(latest["file_id"])
    stamps = [_stamp(file.path) for file in files]
    _wait_until_settled(stamps, settle_seconds)

    arrivals = Arrivals()
    has_flags = bool(flags.model_dump(exclude_unset=True, exclude_none=True))
    # A change of settings has every file read again, which must not bring these back.
    barred = (
        set() if has_flags else set(latest.filter(pl.col("file_id").is_in(withdrawn))["content"])
    )
    for file, stamp in zip(files, stamps, strict=True):
        if stamp is None or stamp != _stamp(file.path):
            arrivals.growing.append(file.path)
            continue
        entry = entries.get(stored_name(file.path))
        own_flags, content = flags, None
        if entry:
            # The night reads without flags, and must not undo what a person read with them.
            file = SourceFile(file.path, file.folder_label or entry["folder_label"])
            if not has_flags:
                own_flags = ReadOptions.model_validate_json(entry["flags"])
            if stamp == (entry["size_bytes"], entry["modified_ns"]):
                content = entry["content"]
        content = content or _digest(file.path, stamp[0], settings.limits.file_bytes)
        options = options_for(file.path, settings.read, settings.sources, own_flags)
        file_id = _file_id(file, content, options, settings.limits.article_chars)
        is_known = file_id == entry["file_id"] if entry else file_id in current_ids
        if is_known or content in barred:
            arrivals.known += 1
        else:
            arrivals.new.append(
                Arrival(file, own_flags, options, content, file_id, *stamp, entry is not None)
            )
    return arrivals


def _file_id(file: SourceFile, content: str, options: ReadOptions, article_chars: int) -> str:
    label_source = {"file": file.path.name, "folder": file.path.parent.name}
    return fingerprint(
        content,
        options.model_dump(exclude_defaults=True),
        article_chars,
        file.folder_label,
        label_source.get(options.label_from),
    )


def _digest(path: Path, size_bytes: int, limit_bytes: int) -> str:
    """A file that is too large or cannot be opened gets none; the reader then says why."""
    try:
        if size_bytes <= limit_bytes:
            with path.open("rb") as stream:
                return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        pass
    return ""


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_size, status.st_mtime_ns


def _wait_until_settled(stamps: Sequence[tuple[int, int] | None], seconds: float) -> None:
    newest_ns = max((stamp[1] for stamp in stamps if stamp), default=0)
    time.sleep(min(seconds, max(0, newest_ns / 1e9 + seconds - time.time())))
