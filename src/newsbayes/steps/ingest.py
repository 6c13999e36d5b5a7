"""Files into the store: all of a run's rows appear with one manifest, or none of them do."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from newsbayes import atomic
from newsbayes.errors import UserError
from newsbayes.fingerprint import fingerprint
from newsbayes.ingest.files import SourceFile, discover
from newsbayes.ingest.options import ReadOptions
from newsbayes.ingest.reading import FileError, read_rows
from newsbayes.results.ingest import FileFault, IngestResult, Rejection
from newsbayes.settings import Settings
from newsbayes.store import tables
from newsbayes.store.arrivals import Arrival, find_arrivals
from newsbayes.store.outcomes import Judge
from newsbayes.store.staging import Staging
from newsbayes.store.tables import stored_name
from newsbayes.store.workspace import Manifest, Workspace
from newsbayes.text.class_names import class_key

logger = logging.getLogger(__name__)

_OUTCOMES = ("added", "updated", "duplicates", "rejected")
_NAMED = 20  # how many files a summary names
_PROGRESS_ROWS = 500_000


def ingest(
    workspace: Workspace,
    paths: Sequence[Path],
    settings: Settings,
    flags: ReadOptions,
    *,
    check: Callable[[Manifest], None] | None = None,
) -> IngestResult:
    """Reads the paths or, without any, the inbox. A bad file is named, and the others go on.

    `check` sees the store as it would be. If it raises, or if given paths yield nothing usable,
    the workspace stays as it was.
    """
    files = _users_files(workspace, paths)
    with workspace.lock("store"):
        before = workspace.manifest()
        tables.sweep(workspace, before)
        try:
            arrivals = find_arrivals(
                files,
                tables.ledger(workspace, before).collect(),
                settings,
                flags,
                withdrawn=before.withdrawn,
                settle_seconds=0 if paths else settings.storage.settle_seconds,
            )
            run = _Run(workspace, before, settings)
            for arrival in arrivals.new:
                run.read(arrival)
            after = run.store()
            result = run.summary(arrivals.known, arrivals.growing)
            if paths and not arrivals.known and result.rows_read == result.rejected:
                raise UserError(_nothing_usable(paths, result))
            if check:
                _check(check, after, result)
            if after != before:
                workspace.commit(after)
        finally:
            tables.sweep(workspace, workspace.manifest())
    return result


class _Run:
    """Stages files one by one, then writes the parts that a new manifest will list."""

    def __init__(self, workspace: Workspace, before: Manifest, settings: Settings) -> None:
        self._workspace, self._before, self._settings = workspace, before, settings
        folder = workspace.root / f"{atomic.UNFINISHED}ingest"
        self._staging = Staging(folder, settings.storage.shard_chars)
        self._now = datetime.now(UTC)
        self._sequence = before.last_sequence
        self._read: dict[int, Arrival] = {}
        self._faults: list[FileFault] = []
        self._growing: list[Path] = []
        self._tally: Counter[tuple[int, str]] = Counter()
        self._reasons: Counter[tuple[int, str]] = Counter()

    def read(self, arrival: Arrival) -> None:
        self._sequence += 1
        fault = None
        try:
            self._stage(arrival)
        except FileError as error:
            message = stored_name(error)
            fault = FileFault(file=stored_name(arrival.source.path), message=message)
        if arrival.has_changed():
            self._growing.append(arrival.source.path)
        elif fault:
            self._faults.append(fault)
        else:
            self._read[self._sequence] = arrival
            return
        self._staging.drop(self._sequence)

    def _stage(self, arrival: Arrival) -> None:
        limits, path = self._settings.limits, arrival.source.path
        renamed = {class_key(old): new for old, new in self._settings.labels.map.items()}
        labels: set[str | None] = {None}
        classes: set[str] = set()
        with closing(read_rows(arrival.source, arrival.options, limits)) as rows:
            for count, row in enumerate(rows, start=1):
                self._staging.add(self._sequence, row)
                if row.label and row.label not in labels:
                    labels.add(row.label)
                    classes.add(class_key(renamed.get(class_key(row.label), row.label)))
                    if len(classes) > limits.classes:
                        raise FileError(
                            f"{path}: it has over {limits.classes} different labels.\nName the "
                            "right column with --label-column, or raise classes under [limits]."
                        )
                if count % _PROGRESS_ROWS == 0:
                    logger.info("Read %s rows of %s.", f"{count:,}", stored_name(path.name))

    def store(self) -> Manifest:
        if not self._read:
            return self._before
        workspace, before = self._workspace, self._before
        files = self._files()
        judge = Judge(workspace, before)
        shards, labels, rejected = [], [], []
        for number, staged in enumerate(self._staging.batches()):
            name = fingerprint(self._sequence, number)
            batch = judge.outcomes(staged).join(files, on="sequence", maintain_order="left")
            good, bad = (batch.filter(test) for test in (_IS_GOOD, ~_IS_GOOD))
            if (new := good.filter(outcome="added")).height:
                shards.append(tables.write_shard(workspace, new))
            if (said := good.filter(pl.col("label").is_not_null() | pl.col("read_before"))).height:
                kind = pl.when("is_review").then(pl.lit("review")).otherwise(pl.lit("source"))
                said = said.with_columns(kind=kind, recorded_at="ingested_at", row_id=_NO_TEXT)
                tables.write(said.select(tables.LABELS.names()), workspace.part("labels", name))
                labels.append(name)
            if bad.height:
                bad = bad.with_columns(rejected_at="ingested_at").select(tables.REJECTED.names())
                tables.write(bad, workspace.part("rejected", name))
                rejected.append(name)
            labelled = good.drop_nulls("label").with_columns(outcome=pl.lit("labelled"))
            self._tally += _counts(batch, "outcome") + _counts(labelled, "outcome")
            self._reasons += _counts(bad, "reason")
        return before.model_copy(
            update={
                "articles": (*before.articles, *shards),
                "labels": (*before.labels, *labels),
                "rejected": (*before.rejected, *rejected),
                "ledger": (*before.ledger, self._write_ledger(files)),
                "last_sequence": self._sequence,
            }
        )

    def _files(self) -> pl.DataFrame:
        inside = tables.root_prefix(self._workspace)
        return pl.DataFrame(
            [
                {
                    "sequence": sequence,
                    "file": stored_name(arrival.source.path).removeprefix(inside),
                    "file_id": arrival.file_id,
                    "content": arrival.content,
                    "size_bytes": arrival.size_bytes,
                    "modified_ns": arrival.modified_ns,
                    "flags": arrival.flags.model_dump_json(exclude_unset=True, exclude_none=True),
                    "folder_label": arrival.source.folder_label,
                    "ingested_at": self._now,
                    "read_before": arrival.read_before,
                }
                for sequence, arrival in self._read.items()
            ],
            schema_overrides={"folder_label": pl.String},
        )

    def _write_ledger(self, files: pl.DataFrame) -> str:
        counts = [
            pl.Series(outcome, [self._tally[sequence, outcome] for sequence in self._read])
            for outcome in (*_OUTCOMES, "labelled")
        ]
        ledger = files.with_columns(counts).with_columns(rows_read=pl.sum_horizontal(_OUTCOMES))
        ledger = ledger.with_columns(
            source="file",
            origin="sequence",
            reader_version=pl.lit(1, pl.Int64),
            bookmark=_NO_TEXT,
            checksum=pl.lit(None, pl.Int64),
        )
        name = fingerprint(self._sequence)
        tables.write(ledger.select(tables.LEDGER.names()), self._workspace.part("ledger", name))
        return name

    def summary(self, known: int, growing: Sequence[Path]) -> IngestResult:
        total: Counter[str] = Counter()
        for (_, outcome), count in self._tally.items():
            total[outcome] += count
        return IngestResult(
            rows_read=sum(total[outcome] for outcome in _OUTCOMES),
            added=total["added"],
            updated=total["updated"],
            duplicates=total["duplicates"],
            rejected=total["rejected"],
            labelled=total["labelled"],
            files_read=len(self._read),
            files_known=known,
            files_failed=tuple(self._faults),
            files_waiting=tuple(map(stored_name, (*growing, *self._growing))),
            rejections=tuple(
                Rejection(file=stored_name(self._read[number].source.path), reason=why, rows=rows)
                for (number, why), rows in self._reasons.most_common(_NAMED)
            ),
        )


_NO_TEXT = pl.lit(None, pl.String)
_IS_GOOD = pl.col("outcome") != "rejected"


def _counts(batch: pl.DataFrame, column: str) -> Counter[tuple[int, str]]:
    groups = batch.group_by("sequence", column, maintain_order=True).len().iter_rows()
    return Counter({(sequence, value): count for sequence, value, count in groups})


def _users_files(workspace: Workspace, paths: Sequence[Path]) -> list[SourceFile]:
    """A folder that holds the workspace does not offer the workspace's own files as news."""
    named = {path.expanduser().resolve() for path in paths}
    around = any(workspace.root.is_relative_to(path) for path in named)
    return [
        file
        for file in discover(paths or [workspace.inbox])
        if not (around and file.path.is_relative_to(workspace.root))
        or file.path.is_relative_to(workspace.inbox)
        or file.path in named
    ]


def _check(check: Callable[[Manifest], None], manifest: Manifest, result: IngestResult) -> None:
    """When a file could not be read, that is the likelier cause of whatever `check` misses."""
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
        return f"{result.files_waiting[0]} is still being written. Try again when it is whole."
    if result.rejections:
        first = result.rejections[0]
        return f"{first.file}: no row is usable ({first.reason}).\nGive a file with news in it."
    return f"{paths[0]} holds no articles. Give a file or a folder with news in it."
