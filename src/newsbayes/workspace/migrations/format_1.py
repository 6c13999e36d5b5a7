"""Format 1 to format 2: more columns in the ledger, and the table of rows.

Format 1 kept no rows, so the files that are still in place are read again for them.
"""

import json
import os
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from newsbayes import atomic
from newsbayes.fingerprint import article_id, fingerprint, row_key
from newsbayes.formats.files import SourceFile
from newsbayes.formats.records.growing import Tail
from newsbayes.formats.records.options import ReadOptions
from newsbayes.settings import Settings, load_settings
from newsbayes.settings.sources import options_for
from newsbayes.sources.reading import FileError, read_rows
from newsbayes.workspace.migrations.old_tables import LEDGER, ROWS, part, read_part, read_table
from newsbayes.workspace.store.digests import checksum, digest, stamp_of
from newsbayes.workspace.store.packing import packed_cells

_PART_ROWS = 25_000
_Record = dict[str, Any]


def add_rows(root: Path) -> None:
    manifest, settings = json.loads((root / "manifest.json").read_bytes()), load_settings(root)
    # Format 1 wrote a time past 2262 in a wider type, after which its parts could not be joined.
    stamp = (pl.col("modified_ns").cast(pl.Int128) % 2**63).cast(pl.Int64)
    parts = [read_part(part(root, "ledger", n)).with_columns(stamp) for n in manifest["ledger"]]
    ledger = pl.concat([LEDGER.to_frame(), *parts], how="diagonal_relaxed").sort("sequence")
    ledger = ledger.with_columns(source="file", origin="sequence", reader_version=1)
    ledger = ledger.with_columns(latest=pl.col("sequence").max().over("source", "content"))
    articles = read_table(root, manifest, "articles", ["title", "body"])
    stored, covered, numbers = set(articles["article_id"]), set[str](), count()
    recovered: list[_Record] = []

    def write(table: str, rows: pl.DataFrame) -> str:
        with atomic.publishing(
            part(root, table, name := fingerprint("format 2", next(numbers)))
        ) as draft:
            rows.write_parquet(draft)
        return name

    def written(records: Iterator[_Record]) -> Iterator[str]:
        while rows := list(islice(records, _PART_ROWS)):
            yield write("rows", pl.DataFrame(rows, ROWS))

    def old_rows() -> Iterator[_Record]:
        for entry in ledger.unique("file", keep="last", maintain_order=True).to_dicts():
            for row in _read_again(root, entry, settings, recovered):
                if row["article_id"] in stored:
                    covered.add(row["article_id"])
                    yield row
        left = articles.with_columns(nth=pl.int_range(pl.len()).over("ingested_at"))
        left = left.filter(~pl.col("article_id").is_in(list(covered)))
        labels = read_table(root, manifest, "labels")
        yield from _bare_rows(left, ledger, labels, [entry["sequence"] for entry in recovered])

    names = list(written(old_rows()))
    marks = {name: LEDGER[name] for name in ("sequence", "bookmark", "checksum")}
    ledger = ledger.update(pl.DataFrame(recovered, marks), on="sequence").select(LEDGER.names())
    new = {"rows": names, "ledger": [write("ledger", ledger.cast(LEDGER))], "format_version": 2}
    atomic.write_text(root / "manifest.json", json.dumps(manifest | new))


def _read_again(
    root: Path, entry: _Record, settings: Settings, recovered: list[_Record]
) -> Iterator[_Record]:
    """The rows of a file that still begins with the bytes that were read."""
    path, size_bytes = root / entry["file"], entry["size_bytes"]
    stamp, tail, repeats = stamp_of(path), Tail(), Counter[str]()
    is_untouched = stamp == (size_bytes, entry["modified_ns"])
    if not stamp or not (is_untouched or digest(path, 0, size_bytes).content == entry["content"]):
        return
    flags = ReadOptions.model_validate_json(entry["flags"])
    options = options_for(path, settings.read, settings.sources, flags)
    with TemporaryDirectory(prefix=atomic.UNFINISHED, dir=root) as folder:
        if stamp.size_bytes > size_bytes:  # the names of the file and its folder may be labels
            (copy := Path(folder, path.parent.name, path.name)).parent.mkdir(exist_ok=True)
            os.truncate(path := Path(shutil.copyfile(path, copy)), size_bytes)
        file = SourceFile(path, entry["folder_label"])
        try:
            with closing(read_rows(file, options, settings.limits, tail=tail)) as rows:
                for row in (row for row in rows if not (row.reason or row.reviewed_id)):
                    record = {name: getattr(row, name, None) for name in ROWS}
                    packed = zip(
                        ("cells", "title_cell", "body_cell"), packed_cells(row), strict=True
                    )
                    record |= {"article_id": article_id(row.title, row.body), **dict(packed)}
                    key = _row_id(entry["file"], record)
                    number, repeats[key] = repeats[key], repeats[key] + 1
                    row_id = f"{key}-{number}" if number else key
                    yield record | {"row_id": row_id, "sequence": entry["sequence"]}
        except FileError:
            return
        recovered.append({"sequence": entry["sequence"]})
        if tail.reached:
            recovered[-1]["bookmark"] = tail.reached.model_dump_json()
            recovered[-1]["checksum"] = checksum(path, tail.reached.offset)


def _bare_rows(
    articles: pl.DataFrame, ledger: pl.DataFrame, labels: pl.DataFrame, recovered: list[int]
) -> Iterator[_Record]:
    """Rows without columns of their own, for the articles whose files are gone.

    An article's first label names the reading that brought it. Without one, that follows from the
    order in which its run added articles.
    """
    if articles.is_empty():
        return
    shares = ledger.filter(pl.col("added") > 0).select(
        "ingested_at",
        counted="sequence",
        nth=(pl.col("added").cum_sum() - pl.col("added")).over("ingested_at"),
    )
    labels = labels.filter(kind="source").sort("sequence", "position")
    labels = labels.unique("article_id", keep="first").drop("row_id")
    has_own_label = pl.col("recorded_at") == pl.col("ingested_at")
    bare = (
        articles.sort("nth")
        .join_asof(shares.sort("nth"), on="nth", by="ingested_at", check_sortedness=False)
        .join(labels, on="article_id", how="left")
        .with_columns(
            pl.when(has_own_label).then(pl.col("sequence", "member", "position", "label"))
        )
        .with_columns(sequence=pl.coalesce("sequence", "counted"))
        .join(ledger.select("sequence", "latest", "source"), on="sequence")
        # What a replaced reading made of a file was a misreading, and the right rows are back.
        .filter((pl.col("sequence") == pl.col("latest")) | ~pl.col("latest").is_in(recovered))
        .sort("latest", "nth")
    )
    for row in bare.iter_rows(named=True):
        yield row | {
            "row_id": _row_id(row["source"], row),
            "sequence": row["latest"],
            "cells": "{}",
        }


def _row_id(file: str, row: _Record) -> str:
    name = row["source_id"] or row["url"] or row["published_at"]
    return row_key(file, row["member"], name, row["article_id"])
