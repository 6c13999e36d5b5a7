"""The new rows of each database and bucket under [[sources]], as batches for an ingest."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import TYPE_CHECKING

from newsbayes.errors import UserError
from newsbayes.fingerprint import fingerprint
from newsbayes.formats.records.faults import FileError
from newsbayes.formats.records.notices import Notice
from newsbayes.formats.records.options import ReadOptions
from newsbayes.formats.records.rows import Row
from newsbayes.i18n import _
from newsbayes.intake.readings import AbandonedError, Fetch
from newsbayes.reports.summary import command
from newsbayes.results.problems import Problem
from newsbayes.settings import Settings
from newsbayes.settings.sources import Source, layered
from newsbayes.sources.buckets import Bucket, StoredObject
from newsbayes.sources.preview import Preview, preview
from newsbayes.sources.reading import read_rows
from newsbayes.sources.remote import Address, RemoteError, UnavailableError
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.news_paths import local_path
from newsbayes.workspace.problems import note_problems, read_problem_log
from newsbayes.workspace.store.database import Database
from newsbayes.workspace.store.digests import checksum
from newsbayes.workspace.store.known_files import KnownFile, KnownFiles
from newsbayes.workspace.store.writing import scratch

if TYPE_CHECKING:
    from newsbayes.sources.databases import Fetched
    from newsbayes.sources.relations import Selection

_KIND = "unread_source"
_PREVIEWED_OBJECTS = 5


def batches(workspace: Workspace, settings: Settings, notices: list[Notice]) -> Iterator[Fetch]:
    """A batch for each database and each new object. Each is read before the next is asked for.

    A source that cannot be read becomes a problem, and the others go on. The caller is `writing`.
    """
    sources = [source for source in settings.sources if source.url]
    faults: dict[str, UserError] = {}
    if sources:
        # This loads SQLAlchemy, which a workspace of files does not need.
        from newsbayes.intake.cursors import drop_unnamed

        drop_unnamed(workspace)
    look = _Look(workspace, settings, notices, faults)
    for source in sources:
        try:
            _check_name(source, sources)
            is_database = source.address(workspace.root).is_database
            yield from look.database(source) if is_database else look.bucket(source)
        except (RemoteError, FileError) as error:
            faults[source.shown] = error
    again = command(workspace.root, "ingest")
    problems = [
        Problem(kind=_KIND, subject=name, message=_unread(name, error), command=again)
        for name, error in faults.items()
    ]
    note_problems(workspace, _KIND, problems)


@dataclass(frozen=True)
class _Look:
    """One ingest's look at the sources."""

    workspace: Workspace
    settings: Settings
    notices: list[Notice]
    faults: dict[str, UserError]

    def database(self, source: Source) -> Iterator[Fetch]:
        from newsbayes.intake.cursors import draft_cursor, read_cursor
        from newsbayes.sources.databases import fetch

        name, address = source.shown, source.address(self.workspace.root)
        selection = _selection(self.settings, source)
        cursor, seen = read_cursor(self.workspace, name)
        with TemporaryFile(dir=scratch(self.workspace)) as spool:

            def attempt() -> "Fetched":
                with address.database(read_only=True) as connection:
                    return fetch(connection, selection, cursor, seen, spool)

            found = address.retrying(attempt)
            if found.rows or found.cursor != cursor:
                # For rows without a key, a table is like a file that grows or is written anew.
                is_whole = not len(seen) or found.cursor.layout != cursor.layout
                earlier = self.workspace.manifest().batches
                yield Fetch(
                    name,
                    self._database_rows(name, found),
                    previous=tuple(batch.sequence for batch in earlier if batch.file == name),
                    how="rewritten" if is_whole else "appended",
                    keyed=True,
                    remember=draft_cursor(self.workspace, name, found.cursor, found.seen),
                )

    def _database_rows(self, name: str, found: "Fetched") -> Iterator[Row]:
        try:
            yield from found.read(self.settings.limits, self.notices)
        except FileError as error:
            self.faults[name] = error
            raise AbandonedError from None

    def bucket(self, source: Source) -> Iterator[Fetch]:
        bucket = Bucket.at(source.address(self.workspace.root))
        objects = bucket.objects()
        if self.settings.feed.url:
            feed = self.settings.feed.address(self.workspace.root)
            objects = _without_feed(objects, bucket, feed)
        if not objects:
            message = _(
                "Nothing is stored under {source}. If there should be, correct its url in "
                "newsbayes.toml: a prefix is a whole folder's name, without wildcards."
            ).format(source=source.shown)
            self.notices.append(Notice(file=source.shown, kind="empty_source", message=message))
        latest = KnownFiles(self.workspace).by_name
        unread = []
        for stored in objects:
            options, last = _object_options(self.settings, source, stored), latest.get(stored.url)
            if not last or last.read_as != _read_as(stored, options):
                unread.append((stored, options, last))
        self._forget_all_but(source, {stored.url for stored, _options, _last in unread})
        for stored, options, last in unread:
            try:
                yield from self._object(bucket, stored, options, last)
            except RemoteError as error:
                self.faults[source.shown] = error
            except FileError as error:
                yield Fetch(stored.url, _failing(error))
            # One object that is gone or forbidden does not hold up those after it.
            if isinstance(self.faults.get(source.shown), UnavailableError):
                return
        bucket.check_listed()

    def _object(
        self, bucket: Bucket, stored: StoredObject, options: ReadOptions, last: KnownFile | None
    ) -> Iterator[Fetch]:
        """An object that still begins with all its earlier bytes is the same one, read again."""
        limits = self.settings.limits
        with (
            bucket.fetched(stored, options, limits, scratch(self.workspace)) as file,
            closing(read_rows(file, options, limits, notices=self.notices)) as rows,
        ):
            size = file.path.stat().st_size
            known = KnownFile(
                name=stored.url,
                batches=(),
                read_as=_read_as(stored, options),
                size_bytes=size,
                crc=checksum(file.path, size),
            )

            def remember(database: Database, sequence: int) -> None:
                database.put("files", [known.model_copy(update={"batches": (sequence,)})])

            if not last:
                yield Fetch(stored.url, rows, remember)
            else:
                is_same = last.is_in(file.path, by_stamp=False)
                yield Fetch(
                    stored.url, rows, remember, last.batches, "again" if is_same else "rewritten"
                )

    def _forget_all_but(self, source: Source, unread: set[str]) -> None:
        """An object that could not be read is no problem once it is gone, or back as it was."""
        subjects = {problem.subject for problem in read_problem_log(self.workspace).noted}
        ours = {subject for subject in subjects if subject.startswith(f"{source.shown}/")}
        if gone := ours - unread:
            note_problems(self.workspace, "unread_file", [], checked=gone)


def previews(workspace: Workspace, settings: Settings, known_classes: set[str]) -> list[Preview]:
    """How the first rows of each database, and the first objects of each bucket, would be read."""
    found: list[Preview] = []
    for source in (source for source in settings.sources if source.url):
        address = replace(source.address(workspace.root), retry_seconds=())
        look = _database_preview if address.is_database else _bucket_previews
        try:
            for name, shown in look(address, source, settings, known_classes):
                found.append(_SourcePreview(**{**dict(shown), "path": name}))
        except (RemoteError, FileError) as error:
            found.append(_SourcePreview(path=source.shown, error=str(error)))
    return found


class _SourcePreview(Preview):
    path: str  # type: ignore[assignment]  # a Path would drop a slash of the URL


def _database_preview(
    address: Address, source: Source, settings: Settings, known_classes: set[str]
) -> Iterator[tuple[str, Preview]]:
    from newsbayes.sources.databases import preview_database

    selection = _selection(settings, source)
    with address.database(read_only=True) as connection:
        yield source.shown, preview_database(connection, selection, settings.limits, known_classes)


def _bucket_previews(
    address: Address, source: Source, settings: Settings, known_classes: set[str]
) -> Iterator[tuple[str, Preview]]:
    bucket = Bucket.at(address)
    with TemporaryDirectory() as folder:
        for stored in bucket.objects()[:_PREVIEWED_OBJECTS]:
            options = _object_options(settings, source, stored)
            with bucket.fetched(stored, options, settings.limits, Path(folder)) as file:
                yield stored.url, preview(file, options, settings.limits, known_classes)


def _selection(settings: Settings, source: Source) -> "Selection":
    from newsbayes.sources.relations import Selection

    options = layered(settings.read, source)
    return Selection(source.shown, source.table, source.query, source.cursor_column or "", options)


def _read_as(stored: StoredObject, options: ReadOptions) -> str:
    """A fingerprint of the object's version, and of what decides how it is read."""
    return fingerprint(stored.url, stored.version, options.model_dump(exclude_defaults=True))


def _object_options(settings: Settings, source: Source, stored: StoredObject) -> ReadOptions:
    by_path = (other for other in settings.sources if other.matches(Path(stored.path)))
    return layered(settings.read, source, *by_path)


def _without_feed(objects: list[StoredObject], bucket: Bucket, feed: Address) -> list[StoredObject]:
    """The objects that are not the feed's own files or database."""
    place, folder = local_path(feed), local_path(bucket.address)
    if not (place and folder):
        return [stored for stored in objects if not stored.url.startswith(f"{feed.shown}/")]
    paths = (Path(f"{folder}{stored.path.removeprefix(bucket.prefix)}") for stored in objects)
    return [o for o, path in zip(objects, paths, strict=True) if not path.is_relative_to(place)]


def _check_name(source: Source, sources: list[Source]) -> None:
    if sum(other.shown == source.shown for other in sources) > 1:
        message = _(
            "Two entries of [[sources]] are both called {source}. "
            "Remove one or, if they are different tables or queries, give each a name."
        )
        raise RemoteError(message.format(source=source.shown))


def _unread(name: str, error: UserError) -> str:
    message = _("The source {source} was not read, and the next ingest will catch up. {cause}")
    return message.format(source=name, cause=error)


def _failing(error: FileError) -> Iterator[Row]:
    yield from ()
    raise error
