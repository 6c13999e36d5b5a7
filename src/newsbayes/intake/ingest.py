"""Files and sources into the store: all of a run's rows appear with one commit, or none do."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from newsbayes.errors import UserError
from newsbayes.fingerprint import fingerprint
from newsbayes.formats import READER_VERSION
from newsbayes.formats.files import SourceFile, discover
from newsbayes.formats.records.notices import Notice, summarise
from newsbayes.formats.records.options import ReadOptions
from newsbayes.i18n import _, ngettext
from newsbayes.intake.arrivals import Arrival, Arrivals, find_arrivals
from newsbayes.intake.class_limit import ClassLimit
from newsbayes.intake.parts import COUNTS, Intake, store_staged
from newsbayes.intake.portions import Bench, Found, Order, ReadAll, numbered, read_files
from newsbayes.intake.readings import AbandonedError, Fetch, How, Reading
from newsbayes.intake.sources import batches
from newsbayes.intake.staging import Stager, Staging
from newsbayes.reports.summary import command
from newsbayes.results.ingest import FileFault, FileRead, IngestResult, Rejection
from newsbayes.settings import Settings
from newsbayes.sources.reading import FileError
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store import tables
from newsbayes.workspace.store.compaction import compact
from newsbayes.workspace.store.known_files import KnownFile
from newsbayes.workspace.store.manifest import Batch, Manifest, Shard, write_manifest
from newsbayes.workspace.store.tables import stored_name
from newsbayes.workspace.store.writing import scratch, writing

_NAMED = 20  # how many files a summary names
_ON_A_CLUSTER = 8  # workers to divide the files for


def ingest(
    workspace: Workspace,
    paths: Sequence[Path],
    settings: Settings,
    flags: ReadOptions,
    *,
    again: bool = False,
    check: Callable[[Manifest], None] | None = None,
    read_all: ReadAll | None = None,
    on_labelled: Callable[[Shard], Callable[[], object]] | None = None,
) -> IngestResult:
    """What came of reading the paths or, without any, the inbox and the sources.

    A bad file is named, and the others go on. `again` also reads the files that are known.
    `check` sees the store as it would be. If it raises, or if given paths yield nothing usable,
    the workspace stays as it was. `on_labelled` may begin work on each shard with labels as soon as
    that is written, and returns what waits for that work.
    """
    files = _users_files(workspace, paths)
    if not workspace.manifest_file.exists():
        workspace.create()
    with writing(workspace) as before, _awaited_after_an_error() as begun:
        arrivals = find_arrivals(
            workspace, files, settings, flags, are_named=bool(paths), again=again
        )
        erased = tuple(workspace.parts(before, "erased"))
        bench = Bench(scratch(workspace), settings.limits, settings.storage.shard_chars, erased)
        limit = ClassLimit(workspace, before, settings)
        run = _Run(before, limit, before.last_sequence, arrivals.noted)
        orders = [run.order(arrival) for arrival in arrivals.new]
        workers = _ON_A_CLUSTER if settings.dask.scheduler else settings.worker_count()
        staged, stager = read_files(orders, bench, read_all, workers), bench.stager()
        for order, found in zip(orders, staged.found, strict=True):
            run.take_file(order, found)
        if not paths:
            for fetch in batches(workspace, settings, run.notices):
                run.read_fetch(fetch, stager)
        databases = [source.shown for source in settings.sources if source.table or source.query]
        staging = Staging([*staged.files, *stager.files()], run.dropped, bench.batch_chars)

        def begin(shard: Shard) -> None:
            if on_labelled:
                begun.append(on_labelled(shard))

        intake = store_staged(workspace, before, staging, run.readings, databases, begin)
        result = _result(workspace, run, intake, arrivals)
        is_known = any(arrival.start for arrival in arrivals.new) and not result.files_failed
        if paths and not (result.files_known or is_known) and result.rows_read == result.rejected:
            raise UserError(_nothing_usable(paths, result))
        if check:
            _check(check, intake.manifest, result)
        with workspace.database(write=True) as database:
            if run.readings:
                write_manifest(database, before, intake.manifest)
            database.put("files", run.files.values())
            for fetch, sequence in run.fetched:
                fetch.remember(database, sequence)
    if run.readings:
        # A run that holds one of these locks reads the parts of the manifest that it began with.
        with workspace.lock_if_free("train", "study", "score", "feed") as free:
            if free:
                compact(workspace, settings.storage.shard_chars)
    return result


@contextmanager
def _awaited_after_an_error() -> Iterator[list[Callable[[], object]]]:
    """Work on shards that will not be committed must end before what it wrote is swept away."""
    waits: list[Callable[[], object]] = []
    try:
        yield waits
    except Exception:
        for wait in waits:
            wait()
        raise


@dataclass
class _Run:
    """Gives files and fetched rows their batches, and keeps what came of each."""

    before: Manifest
    limit: ClassLimit
    sequence: int
    """The last that was given out."""
    files: dict[str, KnownFile]
    readings: list[Reading] = field(default_factory=list)
    fetched: list[tuple[Fetch, int]] = field(default_factory=list)
    faults: list[FileFault] = field(default_factory=list)
    waiting: list[str] = field(default_factory=list)
    dropped: list[int] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)

    def order(self, arrival: Arrival) -> Order:
        ends = [old.last_position or math.inf for old in self._read_again(arrival)]
        order = Order(arrival, self.sequence + 1, ends)
        self.sequence += len(ends) + 1
        return order

    def take_file(self, order: Order, found: Found) -> None:
        arrival, first, ends = order.arrival, order.first, order.ends
        name, reached, fault = stored_name(arrival.source.path), found.reached, found.fault
        classes: set[str] = set()
        try:
            if not fault:
                classes = self.limit.classes_of(found.labels, name, replaces=not arrival.start)
        except FileError as error:
            fault = stored_name(error)
        has_changed, sequences = arrival.has_changed(), range(first, first + len(ends) + 1)
        if not arrival.is_settled or has_changed:
            is_sound = not fault and reached and (not has_changed or arrival.has_only_grown())
            if not (is_sound and (found.has_new or ends)):
                self.waiting.append(name)
                self.dropped += sequences
                return
        if fault:
            self.faults.append(FileFault(file=name, message=fault))
            self.dropped += sequences
            return
        states = [(old.last_position, old.withdrawn) for old in self._read_again(arrival)]
        if found.has_new or not (ends or arrival.start):
            states.append((reached.position if reached else 0, False))
        previous = arrival.earlier.batches if arrival.earlier else ()
        made = [
            self._batch(sequence, arrival.name, previous, arrival.how, *state)
            for sequence, state in enumerate(states, first)
        ]
        if made:
            self.readings.append(Reading(made, previous, arrival.how))
        self.files[arrival.name] = arrival.known([batch.sequence for batch in made], reached)
        self.notices += found.notices
        self.limit.accepted |= classes

    def read_fetch(self, fetch: Fetch, stager: Stager) -> None:
        self.sequence += 1
        labels: set[str] = set()
        has_rows = False
        try:
            for index, row in numbered(fetch.rows, self.sequence, fetch.name):
                stager.add(index, self.sequence, row, fetch.name if fetch.keyed else None)
                labels.update(() if row.reason else row.labels[:1])
                has_rows = True
            classes = self.limit.classes_of(labels, fetch.name, replaces=not fetch.keyed)
        except (FileError, AbandonedError) as error:
            if isinstance(error, FileError):
                self.faults.append(FileFault(file=fetch.name, message=stored_name(error)))
            self.dropped.append(self.sequence)
            return
        self.fetched.append((fetch, self.sequence))
        self.limit.accepted |= classes
        if has_rows or not fetch.keyed:
            withdrawn = fetch.how == "again" and self._batches[fetch.previous[-1]].withdrawn
            batch = self._batch(self.sequence, fetch.name, fetch.previous, fetch.how, 0, withdrawn)
            self.readings.append(Reading([batch], fetch.previous, fetch.how))

    def _batch(
        self,
        sequence: int,
        name: str,
        previous: tuple[int, ...],
        how: How,
        last_position: int = 0,
        withdrawn: bool = False,
    ) -> Batch:
        earlier = self._batches[previous[-1]] if previous else self._latest.get(name)
        return Batch(
            sequence=sequence,
            file_id=fingerprint(name, sequence),
            file=name,
            source=name,
            ingested_at=self._started,
            reader_version=READER_VERSION,
            previous=() if how == "appended" else previous,
            last_position=last_position,
            withdrawn=withdrawn,
            authoritative=bool(earlier and earlier.authoritative),
        )

    def _read_again(self, arrival: Arrival) -> list[Batch]:
        """Each of these batches gets a successor, which is withdrawn if it was."""
        previous = arrival.earlier.batches if arrival.earlier and arrival.how == "again" else ()
        return [self._batches[sequence] for sequence in previous]

    @cached_property
    def _batches(self) -> dict[int, Batch]:
        return {batch.sequence: batch for batch in self.before.batches}

    @cached_property
    def _latest(self) -> dict[str, Batch]:
        return {batch.file: batch for batch in self.before.batches}

    @cached_property
    def _started(self) -> datetime:
        return datetime.now(UTC)


def _result(workspace: Workspace, run: _Run, intake: Intake, arrivals: Arrivals) -> IngestResult:
    new = intake.manifest.batches[len(run.before.batches) :]
    names = {batch.sequence: tables.whole_name(workspace, batch.file) for batch in new}
    notices = [*run.notices, *_stale(workspace, intake, names), *_kept_flags(arrivals)]
    rows_read: Counter[str] = Counter()
    for batch in new:
        rows_read[names[batch.sequence]] += batch.rows_read
    unread = {*run.waiting, *(fault.file for fault in run.faults), *names.values()}
    idle = sum(stored_name(arrival.source.path) not in unread for arrival in arrivals.new)
    return IngestResult(
        **{count: sum(getattr(batch, count) for batch in new) for count in COUNTS},
        files_read=len(rows_read),
        files_known=arrivals.known + idle,
        files_failed=tuple(run.faults),
        files_waiting=tuple(run.waiting),
        rejections=tuple(
            Rejection(file=names[sequence], reason=reason, rows=rows)
            for (sequence, reason), rows in intake.reasons.most_common(_NAMED)
        ),
        files=tuple(FileRead(file=file, rows=n) for file, n in rows_read.most_common(_NAMED)),
        notices=summarise(notices, run.limit.known_labels if notices else ()),
    )


def _stale(workspace: Workspace, intake: Intake, names: Mapping[int, str]) -> Iterator[Notice]:
    for sequence, count in sorted(intake.stale.items()):
        message = ngettext(
            "{file} repeats {count:,} label that has been corrected since, so it is taken for an "
            "old copy. To let its labels win, run: {command}",
            "{file} repeats {count:,} labels that have been corrected since, so it is taken for "
            "an old copy. To let its labels win, run: {command}",
            count,
        )
        file = names[sequence]
        mend = command(workspace.root, "authoritative", file)
        yield Notice(
            file=file, kind="outvoted", message=message.format(file=file, count=count, command=mend)
        )


def _kept_flags(arrivals: Arrivals) -> Iterator[Notice]:
    message = _(
        "{file} is read as it was before, without this run's reading options. To apply them to "
        "it, give its path."
    )
    for file in map(stored_name, arrivals.kept_own_flags):
        yield Notice(file=file, kind="options_not_applied", message=message.format(file=file))


def _users_files(workspace: Workspace, paths: Sequence[Path]) -> list[SourceFile]:
    """The files to look at. A folder around the workspace does not offer its files as news."""
    named = {path.expanduser().resolve() for path in paths}
    inbox = workspace.inbox.resolve()
    around = any(workspace.root.is_relative_to(path) for path in named)
    return [
        file
        for file in discover(paths or [workspace.inbox])
        if not (around and file.path.is_relative_to(workspace.root))
        or file.path.is_relative_to(inbox)
        or file.path in named
    ]


def _check(check: Callable[[Manifest], None], manifest: Manifest, result: IngestResult) -> None:
    """Calls `check`. A file that could not be read is the likelier cause of what it misses."""
    try:
        check(manifest)
    except UserError:
        if result.files_failed and not result.labelled:
            raise UserError(result.files_failed[0].message) from None
        raise


def _nothing_usable(paths: Sequence[Path], result: IngestResult) -> str:
    if result.files_failed:
        return result.files_failed[0].message
    if result.files_waiting:
        message = _("{file} is still being written. Try again when its last line is whole.")
        return message.format(file=result.files_waiting[0])
    if result.rejections:
        message = _("{file}: no row is usable ({reason}).\nGive a file with news in it.")
        return message.format(file=result.rejections[0].file, reason=result.rejections[0].reason)
    message = _("{path} holds no articles. Give a file or a folder with news in it.")
    return message.format(path=paths[0])
