"""Parquet, a batch of rows at a time."""

from collections.abc import Iterator
from typing import IO, Any

from newsbayes.ingest.columns import assign_roles, check_columns
from newsbayes.ingest.faults import check_size
from newsbayes.ingest.options import Limits, ReadOptions
from newsbayes.ingest.tables import Record, Table

_BATCH_ROWS = 128


def read_parquet(stream: IO[bytes], options: ReadOptions, limits: Limits) -> Table:
    import pyarrow.parquet as pq

    # Without a buffer size, pyarrow loads whole row groups, which can be the whole file.
    file = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    unpacked_bytes = sum(group.total_byte_size for group in groups)
    check_size("unpacked, it is", unpacked_bytes, limits.unpacked_bytes, "unpacked_bytes")
    names = file.schema_arrow.names
    first = next(_records(file, 1), None)
    check_columns(first[1] if first else dict.fromkeys(names), options)
    return Table("Parquet", _records(file, _BATCH_ROWS), assign_roles(names, options))


def _records(file: Any, batch_rows: int) -> Iterator[Record]:
    import pyarrow as pa

    position = 0
    for batch in file.iter_batches(batch_rows, use_threads=False):
        for index, field in enumerate(batch.schema):
            if pa.types.is_timestamp(field.type) and field.type.unit == "ns":
                # pandas writes nanoseconds, which Python's datetime cannot hold.
                coarse = batch[index].cast(pa.timestamp("us", field.type.tz), safe=False)
                batch = batch.set_column(index, field.name, coarse)
        for cells in batch.to_pylist():
            position += 1
            yield position, cells, None
