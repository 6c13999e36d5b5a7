"""Files and sources into the store: all of a run's rows appear with one manifest, or none do."""

import logging
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import polars as pl

from newsbayes.errors import UserError
from newsbayes.fingerprint import fingerprint
from newsbayes.formats.files import SourceFile, discover
from newsbayes.formats.records.growing import Tail
from newsbayes.formats.records.notices import Notice, summarise
from newsbayes.formats.records.options import ReadOptions
from newsbayes.formats.records.rows import Row
from newsbayes.i18n import _, ngettext
from newsbayes.intake.arrivals import Arrival, Arrivals
from newsbayes.intake.class_limit import ClassLimit
from newsbayes.intake.compaction import compact
from newsbayes.intake.known_files import find_arrivals
from newsbayes.intake.migrate import migrate
from newsbayes.intake.parts import OUTCOMES, Intake, store_staged
from newsbayes.intake.readings import AbandonedError, Batch, Reading
from newsbayes.intake.sources import batches
from newsbayes.intake.staging import Staging
from newsbayes.labels.effective import effective_labels
from newsbayes.reports.summary import command
from newsbayes.results.ingest import FileFault, FileRead, IngestResult, Rejection
from newsbayes.settings import Settings
from newsbayes.sources.reading import FileError, read_rows
from newsbayes.text.class_names import class_key
from newsbayes.workspace import tables
from newsbayes.workspace.folder import Manifest, Workspace
from newsbayes.workspace.tables import stored_name
from newsbayes.workspace.writing import scratch, writing

logger = logging.getLogger(__name__)

_NAMED = 20  # how many files a summary names
_PROGRESS_ROWS = 500_000


def ingest(
    workspace: Workspace,
    paths: Sequence[Path],
    settings: Settings,
    flags: ReadOptions,
    *,
    again: bool = False,
    check: Callable[[Manifest], None] | None = None,
) -> IngestResult:
    """What came of reading the paths or, without any, the inbox and the sources.

    A bad file is named, and the others go on. `again` also reads the files that are known.
    `check` sees the store as it would be. If it raises, or if given paths yield nothing usable,
    the workspace stays as it was.
    """
    files = _users_files(workspace, paths)
    migrate(workspace, settings)
    with writing(workspace) as before:
        arrivals = find_arrivals(
            workspace, before, files, settings, flags, are_named=bool(paths), again=again
        )
        staging = Staging(scratch(workspace), settings.storage.shard_chars)
        limit = ClassLimit(workspace, before, settings)
        run = _Run(workspace, before, settings, staging, limit, before.last_sequence)
        for arrival in arrivals.new:
            run.read_file(arrival)
        if not paths:
            for batch in batches(workspace, before, settings, run.notices):
                run.read_batch(batch)
        moves = [a.move(n) for n, a in enumerate(arrivals.moved.values(), run.sequence + 1)]
        intake = store_staged(workspace, before, staging, [*run.readings, *moves])
        after = run.with_decisions(intake.manifest)
        result = _result(run, intake, arrivals, after)
        is_known = any(arrival.start for arrival in arrivals.new) and not result.files_failed
        if paths and not (result.files_known or is_known) and result.rows_read == result.rejected:
            raise UserError(_nothing_usable(paths, result))
        if check:
            _check(check, after, result)
        if after != before:
            workspace.commit(after)
    if run.readings:
        # A run that holds one of these locks reads the parts of the manifest that it began with.
        with workspace.lock_if_free("train", "study", "score", "feed") as free:
            if free:
                compact(workspace, settings.storage.shard_chars)
    return result


@dataclass
class _Run:
    """Stages files and batches one by one, and keeps what came of each."""

    workspace: Workspace
    before: Manifest
    settings: Settings
    staging: Staging
    limit: ClassLimit
    sequence: int
    """The last that was given out."""
    readings: list[Reading] = field(default_factory=list)
    faults: list[FileFault] = field(default_factory=list)
    waiting: list[str] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    _withdrawn: set[str] = field(default_factory=set)
    _cursors: dict[str, str] = field(default_factory=dict)

    def read_file(self, arrival: Arrival) -> None:
        first, ends = self.sequence + 1, arrival.last_positions
        self.sequence += len(ends) + 1
        name, tail = stored_name(arrival.source.path), Tail(arrival.start, arrival.is_settled)
        notices: list[Notice] = []
        classes: set[str] = set()
        fault, has_new = None, False
        limits = self.settings.limits
        rows = read_rows(arrival.source, arrival.options, limits, notices=notices, tail=tail)
        try:
            with closing(rows):
                for row in self._watched(rows, name, classes, replaces=not arrival.start):
                    nth = bisect_left(ends, row.position)
                    self.staging.add(first + nth, arrival.source_name, row)
                    has_new |= nth == len(ends)
        except FileError as error:
            fault = FileFault(file=name, message=stored_name(error))
        has_changed = arrival.has_changed()
        if not arrival.is_settled or has_changed:
            is_sound = not fault and tail.reached and (not has_changed or arrival.has_only_grown())
            if not (is_sound and (has_new or ends)):
                self.waiting.append(name)
                self._drop(first)
                return
        if fault:
            self.faults.append(fault)
            self._drop(first)
            return
        entries = arrival.entries(first, tail.reached, has_new)
        if arrival.rereads and arrival.keeps_withdrawals:
            pairs = zip(arrival.earlier, entries, strict=False)
            self._withdrawn |= {n.file_id for o, n in pairs if o.file_id in self.before.withdrawn}
        self.readings += entries
        self.notices += notices
        self.limit.accepted |= classes

    def read_batch(self, batch: Batch) -> None:
        self.sequence += 1
        classes: set[str] = set()
        has_rows = False
        try:
            for row in self._watched(batch.rows, batch.source, classes, replaces=not batch.keyed):
                self.staging.add(self.sequence, batch.source, row, keyed=batch.keyed)
                has_rows = True
        except (FileError, AbandonedError) as error:
            if isinstance(error, FileError):
                self.faults.append(FileFault(file=batch.source, message=stored_name(error)))
            self._drop(self.sequence)
            return
        self._cursors.update(batch.state())
        if batch.withdrawn:
            self._withdrawn.add(batch.file_id)
        self.limit.accepted |= classes
        if has_rows or not batch.keyed:
            content = fingerprint(batch.content, self.sequence) if batch.keyed else batch.content
            origin = self._origins.setdefault(batch.source, self.sequence)
            self.readings.append(
                Reading(
                    *(self.sequence, batch.source, batch.source),
                    origin=origin if batch.keyed else self.sequence,
                    file_id=batch.file_id or fingerprint(batch.source, content),
                    content=content,
                    size_bytes=batch.size_bytes,
                    checksum=batch.checksum,
                )
            )

    def with_decisions(self, manifest: Manifest) -> Manifest:
        """The manifest with this run's cursors, and with withdrawals passed on to new readings."""
        withdrawn = tuple(sorted({*manifest.withdrawn, *self._withdrawn}))
        cursors = {**manifest.cursors, **self._cursors}
        return manifest.model_copy(update={"withdrawn": withdrawn, "cursors": cursors})

    def _drop(self, first: int) -> None:
        for sequence in range(first, self.sequence + 1):
            self.staging.drop(sequence)

    def _watched(
        self, rows: Iterable[Row], name: str, classes: set[str], *, replaces: bool
    ) -> Iterator[Row]:
        for count, row in enumerate(self.limit.watched(rows, name, classes, replaces=replaces), 1):
            if count % _PROGRESS_ROWS == 0:
                logger.info(_("Read {count:,} rows of {file}.").format(count=count, file=name))
            yield row

    @cached_property
    def _origins(self) -> dict[str, int]:
        """The origin of each source's latest reading."""
        ledger = tables.stored_ledger(self.workspace, self.before).sort("sequence")
        return dict(ledger.select("source", "origin").collect().iter_rows())


def _result(run: _Run, intake: Intake, arrivals: Arrivals, after: Manifest) -> IngestResult:
    names = {r.sequence: tables.whole_name(run.workspace, r.file) for r in run.readings}
    notices = [*run.notices, *_outvoted(run, intake, after, names), *_kept_flags(arrivals)]
    rows_read: Counter[str] = Counter()
    for sequence, name in names.items():
        rows_read[name] += sum(intake.counts[sequence, outcome] for outcome in OUTCOMES)
    unread = {*run.waiting, *(fault.file for fault in run.faults), *names.values()}
    idle = sum(stored_name(arrival.source.path) not in unread for arrival in arrivals.new)
    return IngestResult(
        rows_read=sum(map(intake.total, OUTCOMES)),
        added=intake.total("added"),
        updated=intake.total("updated"),
        duplicates=intake.total("duplicates"),
        rejected=intake.total("rejected"),
        labelled=intake.total("labelled"),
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


def _outvoted(
    run: _Run, intake: Intake, after: Manifest, names: Mapping[int, str]
) -> Iterator[Notice]:
    """A notice for each file whose new labels for stored articles lost to other files'."""
    if not any(frame.height for frame in intake.relabels):
        return
    given = pl.concat(intake.relabels).with_columns(
        file=pl.col("sequence").replace_strict(dict(names), return_dtype=pl.String)
    )
    won = effective_labels(run.workspace, after, run.settings.labels.map, among=given["article_id"])
    pairs = given.join(won, on="article_id", suffix="_won").filter(
        pl.col("file") != pl.col("file_won"), pl.col("kind") != "review"
    )
    lost: dict[str, int] = {}
    for file, label, winner, count in pairs.group_by("file", "label", "label_won").len().rows():
        if run.limit.class_of(label) not in ("", class_key(winner)):
            lost[file] = lost.get(file, 0) + count
    for file, count in sorted(lost.items(), key=lambda pair: (-pair[1], pair[0])):
        message = ngettext(
            "{file} gives {count:,} stored article a label that lost to another file's. To let "
            "this file's labels win, run: {command}",
            "{file} gives {count:,} stored articles labels that lost to other files'. To let "
            "this file's labels win, run: {command}",
            count,
        )
        mend = command(run.workspace.root, "authoritative", file)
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
