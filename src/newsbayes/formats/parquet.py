"""Parquet, a batch of rows at a time."""

from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

from newsbayes.formats.records.columns import assign_roles, check_columns
from newsbayes.formats.records.faults import check_size
from newsbayes.formats.records.options import Limits, ReadOptions
from newsbayes.formats.records.tables import Record, Table

_HEAD_ROWS = 5
_BATCH_ROWS = 128
_BATCH_BYTES = 8_000_000


def read_parquet(stream: IO[bytes], options: ReadOptions, limits: Limits) -> Table:
    import pyarrow.parquet as pq

    # Without a buffer size, pyarrow loads whole row groups, which can be the whole file.
    file = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    unpacked_bytes = sum(group.total_byte_size for group in groups)
    check_size(unpacked_bytes, limits.unpacked_bytes, "unpacked_bytes")
    names = file.schema_arrow.names
    head = [cells for _position, cells, _fault in islice(_records(file, 1, limits), _HEAD_ROWS)]
    check_columns(head[0] if head else dict.fromkeys(names), options, head)
    row_bytes = max(unpacked_bytes // max(1, file.metadata.num_rows), len(str(head[:1])))
    batch_rows = max(1, min(_BATCH_ROWS, _BATCH_BYTES // row_bytes))
    return Table("Parquet", _records(file, batch_rows, limits), assign_roles(names, options))


def _records(file: Any, batch_rows: int, limits: Limits) -> Iterator[Record]:
    import pyarrow as pa

    position = unpacked_bytes = 0
    for batch in file.iter_batches(batch_rows, use_threads=False):
        # The footer counts a repeated text once.
        unpacked_bytes += batch.get_total_buffer_size()
        check_size(unpacked_bytes, limits.unpacked_bytes, "unpacked_bytes")
        for index, field in enumerate(batch.schema):
            if pa.types.is_timestamp(field.type) and field.type.unit == "ns":
                # pandas writes nanoseconds, which Python's datetime cannot hold.
                coarse = batch[index].cast(pa.timestamp("us", field.type.tz), safe=False)
                batch = batch.set_column(index, field.name, coarse)
        for cells in batch.to_pylist():
            position += 1
            yield position, cells, None
