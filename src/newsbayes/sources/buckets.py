"""The objects under a prefix that fsspec knows: listing them, and fetching one."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any, Self
from urllib.parse import unquote

from newsbayes.fingerprint import fingerprint
from newsbayes.formats.files import (
    SourceFile,
    asset_folders,
    folder_label,
    folder_labels,
    is_clutter,
)
from newsbayes.formats.records.faults import FileError
from newsbayes.formats.records.options import Limits, ReadOptions
from newsbayes.i18n import _
from newsbayes.sources.listings import Entry, listing, version_of
from newsbayes.sources.remote import Address


@dataclass(frozen=True)
class StoredObject:
    url: str
    """Without a password."""
    path: str
    """As its file system names it."""
    folders: tuple[str, ...]
    """Between the prefix and the object."""
    size_bytes: int
    version: str
    classes_below: frozenset[str] = frozenset()
    label: str | None = None
    own_folder: str | None = None


@dataclass(frozen=True)
class Bucket:
    """One prefix. Each method retries, and raises RemoteError once the retries are spent."""

    address: Address
    system: Any
    prefix: str
    _unlisted: list[Exception] = field(default_factory=list)

    @classmethod
    def at(cls, address: Address) -> Self:
        return cls(address, *address.retrying(address.file_system))

    def objects(self) -> list[StoredObject]:
        """The objects that may hold news, sorted: none that is empty, hidden or unfinished."""
        entries = self.address.retrying(self._listing)
        assets = {
            str(PurePosixPath(path).parent / folder)
            for path in entries
            for folder in asset_folders([PurePosixPath(path).name])
        }
        found = []
        for path, entry in sorted(entries.items()):
            key = path.removeprefix(self.prefix)
            readable = unquote(key) if "http" in self.system.protocol else key
            parts = PurePosixPath(readable.lstrip("/")).parts
            is_asset = bool(assets) and not assets.isdisjoint(map(str, PurePosixPath(path).parents))
            if entry["size"] != 0 and not is_asset and not any(map(is_clutter, parts)):
                size_bytes = entry["size"] or 0
                stamp = fingerprint(str(version_of(entry)), size_bytes)
                url = self.address.shown + key
                found.append(StoredObject(url, path, parts[:-1], size_bytes, stamp))
        below: defaultdict[tuple[str, ...], set[str]] = defaultdict(set)
        for folders in {stored.folders for stored in found}:
            for depth in range(len(folders)):
                below[folders[:depth]].update(filter(None, [folder_label(folders)]))
        classes = {folders: frozenset(labels) for folders, labels in below.items()}
        labels = folder_labels([(*o.folders, PurePosixPath(o.path).name) for o in found])
        return [
            replace(
                o, classes_below=classes.get(o.folders, frozenset()), label=label, own_folder=own
            )
            for o, (label, own) in zip(found, labels, strict=True)
        ]

    @contextmanager
    def fetched(
        self, stored: StoredObject, options: ReadOptions, limits: Limits, scratch: Path
    ) -> Iterator[SourceFile]:
        """The object as a file under `scratch`, for as long as the context lasts."""
        if stored.size_bytes > limits.file_bytes:
            message = _(
                "{file} is over the limit of {limit:,} bytes. "
                "Split it, or raise file_bytes under [limits] in newsbayes.toml."
            )
            raise FileError(message.format(file=stored.url, limit=limits.file_bytes))
        label = stored.label
        if options.label_from == "folder":
            label = label or stored.own_folder or PurePosixPath(stored.path).parent.name
        with TemporaryDirectory(dir=scratch) as folder:
            local = Path(folder) / "object"
            self.address.retrying(lambda: self._download(stored, local))
            yield SourceFile(local, label, stored.url, stored.classes_below, stored.own_folder)

    def check_listed(self) -> None:
        """Raises RemoteError if `objects` had to leave out a part that is forbidden or gone."""
        if self._unlisted:
            with self.address.file_errors():
                raise self._unlisted[0]

    def _listing(self) -> dict[str, Entry]:
        self._unlisted.clear()
        with self.address.file_errors():
            return listing(self.system, self.prefix, self._unlisted)

    def _download(self, stored: StoredObject, local: Path) -> None:
        with self.address.file_errors():
            self.system.get_file(stored.path, str(local))
