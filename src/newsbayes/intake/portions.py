"""The reading of an ingest's files, in portions that workers can take.

A portion is some files, or a share of the rows of a large one. Whoever reads a share parses the
whole file, and cleans, hashes and stages only its own rows. So no row depends on where the file was
divided, as it would in a quoted cell or below the rows that settle what a column holds.
"""

import logging
import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from newsbayes.formats.records.growing import Bookmark, Tail
from newsbayes.formats.records.notices import Notice
from newsbayes.formats.records.options import Limits
from newsbayes.formats.records.rows import Row
from newsbayes.i18n import _
from newsbayes.intake.arrivals import Arrival
from newsbayes.intake.staging import StagedFile, Stager, first_index
from newsbayes.sources.reading import FileError, read_rows
from newsbayes.workspace.store import parquet
from newsbayes.workspace.store.columns import ERASED
from newsbayes.workspace.store.tables import stored_name

logger = logging.getLogger(__name__)

_PROGRESS_ROWS = 500_000
_LEAST_BYTES = 4_000_000  # in a portion: less is read before a worker would have started
_FILE_BYTES = 4_000  # whose reading takes as long as opening a file does
_MOST_SHARES = 8  # beyond which parsing is most of the work
_RUN = 64  # positions in a row that go to one share
_STREAMED = {".parquet", ".jsonl", ".ndjson", ".jl", ".jsonlines", ".csv", ".tsv", ".tab", ".txt"}


@dataclass(frozen=True)
class Bench:
    """What every portion of one ingest is read with."""

    folder: Path
    limits: Limits
    batch_chars: int
    erased: tuple[Path, ...]

    def stager(self) -> Stager:
        erased = set(parquet.scan(self.erased, ERASED).collect()["hash"])
        return Stager(self.folder, self.batch_chars, erased)


@dataclass(frozen=True)
class Order:
    """A file to read, and the batches that its rows go to."""

    arrival: Arrival
    first: int
    """The first batch's sequence."""
    ends: Sequence[float]
    """The last position of each batch that is read again. One more batch takes the rest."""

    @property
    def size_bytes(self) -> int:
        start = self.arrival.start
        return _FILE_BYTES + self.arrival.stamp.size_bytes - (start.offset if start else 0)


class Portion:
    """No dataclass, whose thousands of files Prefect would search for the results of tasks."""

    def __init__(self, orders: Sequence[Order], share: int = 0, shares: int = 1) -> None:
        self.orders, self.share, self.shares = orders, share, shares
        self.chars = sum(order.size_bytes for order in orders) // shares // 2

    @property
    def name(self) -> str:
        first, more = stored_name(self.orders[0].arrival.source.path.name), len(self.orders) - 1
        part = f" ({self.share + 1} of {self.shares})" if self.shares > 1 else ""
        return f"{first} and {more:,} more" if more else first + part

    def has(self, position: int) -> bool:
        return position // _RUN % self.shares == self.share

    def has_changed(self) -> bool:
        return any(order.arrival.has_changed() for order in self.orders)


@dataclass
class Found:
    """What came of reading a file."""

    labels: set[str] = field(default_factory=set)
    has_new: bool = False
    """Whether it has rows past those that are read again."""
    reached: Bookmark | None = None
    notices: list[Notice] = field(default_factory=list)
    fault: str | None = None


class Staged:
    """A portion's rows, and what came of each of its files."""

    def __init__(self, files: list[StagedFile], found: list[Found]) -> None:
        self.files, self.found = files, found


ReadAll = Callable[[Sequence[Portion], Bench], Sequence[Staged | None]]
"""Maps `read` over the portions."""


def read(portion: Portion, bench: Bench) -> Staged | None:
    """None if a file is not as the ingest saw it: it is growing, or is on another machine."""
    if portion.has_changed():
        return None
    staged = _read(portion, bench)
    return None if portion.has_changed() else staged


def read_files(
    orders: Sequence[Order], bench: Bench, read_all: ReadAll | None, workers: int
) -> Staged:
    """All the files. What is too little for workers, or out of their sight, is read here."""
    portions = list(_portions(orders, workers))
    if not read_all or len(portions) < 2:
        return _read(Portion(orders), bench)
    whole, done = Staged([], []), zip(portions, read_all(portions, bench), strict=True)
    for own, pairs in groupby(done, lambda pair: pair[0].orders):
        results = [staged for _portion, staged in pairs]
        shares = list(filter(None, results)) if all(results) else [_read(Portion(own), bench)]
        for other in shares[1:]:
            shares[0].found[0].labels |= other.found[0].labels
            shares[0].found[0].fault = shares[0].found[0].fault or other.found[0].fault
        whole.files += (file for staged in shares for file in staged.files)
        whole.found += shares[0].found
    return whole


def _portions(orders: Sequence[Order], workers: int) -> Iterator[Portion]:
    """A few for each worker. A file is divided only if it is more than one worker's due."""
    due = max(sum(order.size_bytes for order in orders) / workers, _LEAST_BYTES)
    most = max(due / 4, _LEAST_BYTES) if workers > 1 else math.inf
    waiting: list[Order] = []
    size_bytes = 0
    for order in orders:
        is_streamed = order.arrival.source.path.suffix.lower() in _STREAMED
        shares = min(round(order.size_bytes / due), _MOST_SHARES) if is_streamed else 1
        if waiting and (shares > 1 or size_bytes >= most):
            yield Portion(waiting)
            waiting, size_bytes = [], 0
        if shares > 1:
            yield from (Portion([order], share, shares) for share in range(shares))
        else:
            waiting.append(order)
            size_bytes += order.size_bytes
    if waiting:
        yield Portion(waiting)


def _read(portion: Portion, bench: Bench) -> Staged:
    stager = bench.stager()
    found = [_read_file(order, portion, bench.limits, stager) for order in portion.orders]
    return Staged(stager.files(), found)


def _read_file(order: Order, portion: Portion, limits: Limits, stager: Stager) -> Found:
    arrival, found = order.arrival, Found()
    tail, is_own = Tail(arrival.start, arrival.is_settled), portion.has
    source, options = arrival.source, arrival.options
    rows = read_rows(source, options, limits, notices=found.notices, tail=tail, is_wanted=is_own)
    try:
        with closing(rows):
            for index, row in numbered(rows, order.first, stored_name(source.path)):
                nth = bisect_left(order.ends, row.position)
                found.has_new |= nth == len(order.ends)
                if is_own(row.position):
                    stager.add(index, order.first + nth, row)
                    if row.labels and not row.reason:
                        found.labels.add(row.labels[0])
    except FileError as error:
        found.fault = stored_name(error)
    found.reached = tail.reached
    return found


def numbered(rows: Iterable[Row], sequence: int, name: str) -> Iterator[tuple[int, Row]]:
    """Each row of a reading with its `index`. A long reading logs its progress."""
    first = first_index(sequence)
    for count, row in enumerate(rows, 1):
        if count % _PROGRESS_ROWS == 0:
            logger.info(_("Read {count:,} rows of {file}.").format(count=count, file=name))
        yield first + count, row
