"""The stored tables: their columns, and reading what a manifest lists of them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from newsbayes import atomic
from newsbayes.fingerprint import fingerprint
from newsbayes.workspace.folder import Manifest, Shard, Table, Workspace

_INSTANT = pl.Datetime("us", "UTC")

ARTICLES = pl.Schema(
    {
        "article_id": pl.String(),
        "title": pl.String(),
        "body": pl.String(),
        "source_id": pl.String(),
        "url": pl.String(),
        "published_at": pl.Datetime("us"),
        "ingested_at": _INSTANT,
    }
)
ROWS = pl.Schema(
    {
        "row_id": pl.String(),
        "article_id": pl.String(),
        "sequence": pl.Int64(),
        "member": pl.String(),
        "position": pl.Int64(),
        "source_id": pl.String(),
        "url": pl.String(),
        "published_at": pl.Datetime("us"),
        "label": pl.String(),
        "cells": pl.String(),  # the row's own columns, as a JSON object
        "title_cell": pl.String(),  # the column whose text `cells` leaves to articles/
        "body_cell": pl.String(),
    }
)
LABELS = pl.Schema(
    {
        "article_id": pl.String(),
        "label": pl.String(),  # null where a changed file holds the article, now without a label
        "file": pl.String(),
        "member": pl.String(),
        "position": pl.Int64(),
        "kind": pl.String(),  # "source" or "review"
        "recorded_at": _INSTANT,
        "file_id": pl.String(),
        "sequence": pl.Int64(),
        "row_id": pl.String(),  # only from a database, where a row's next label replaces this one
    }
)
LEDGER = pl.Schema(
    {
        "sequence": pl.Int64(),
        "file": pl.String(),
        "file_id": pl.String(),  # the content and the reader's settings
        "content": pl.String(),
        "size_bytes": pl.Int64(),
        "modified_ns": pl.Int64(),
        "flags": pl.String(),  # as JSON; they apply again when the same path is read without flags
        "folder_label": pl.String(),
        "ingested_at": _INSTANT,
        "rows_read": pl.Int64(),
        "added": pl.Int64(),
        "updated": pl.Int64(),
        "duplicates": pl.Int64(),
        "rejected": pl.Int64(),
        "labelled": pl.Int64(),
        "source": pl.String(),  # `file`, or the name that it had before it was rotated
        "origin": pl.Int64(),  # the sequence of the reading that this one continues, or its own
        "reader_version": pl.Int64(),
        "bookmark": pl.String(),  # as JSON: where the next reading of a growing file starts
        "checksum": pl.Int64(),  # the CRC-32 of the file up to the bookmark
    }
)
REJECTED = pl.Schema(
    {
        "file": pl.String(),
        "member": pl.String(),
        "position": pl.Int64(),
        "reason": pl.String(),
        "excerpt": pl.String(),
        "rejected_at": _INSTANT,
        "sequence": pl.Int64(),
    }
)
ERASED = pl.Schema({"hash": pl.String(), "erased_at": _INSTANT})  # of a text or a URL

SCHEMAS: dict[Table, pl.Schema] = {
    "articles": ARTICLES,
    "rows": ROWS,
    "labels": LABELS,
    "ledger": LEDGER,
    "rejected": REJECTED,
    "erased": ERASED,
}

# Of ledger entries. When the same bytes are read again, the earlier reading was a misreading.
IS_LATEST_READING = pl.col("sequence") == pl.col("sequence").max().over("source", "content")

# As `article_text` joins them.
ARTICLE_TEXT = pl.concat_str(
    pl.col("title").replace("", None), pl.col("body").replace("", None),
    separator="\n", ignore_nulls=True,
).alias("text")  # fmt: skip

ARTICLE_CHARS = (pl.col("title").str.len_chars() + pl.col("body").str.len_chars()).cast(pl.Int64)


def stored_name(path: object) -> str:
    """A path as text, also when its name is not UTF-8, as after unzipping a Windows archive."""
    return str(path).encode(errors="surrogateescape").decode(errors="backslashreplace")


def root_prefix(workspace: Workspace) -> str:
    """What a stored `file` inside the workspace goes without, so that the workspace can move."""
    return f"{stored_name(workspace.root)}/"


def ledger_name(workspace: Workspace, path: Path) -> str:
    """The name under which the ledger stores a file."""
    return stored_name(path).removeprefix(root_prefix(workspace))


def whole_name(workspace: Workspace, name: str) -> str:
    """A name from the ledger as an absolute path, as `whole_path` gives it."""
    return name if name.startswith("/") or "://" in name else root_prefix(workspace) + name


def scan(paths: Sequence[Path], schema: pl.Schema) -> pl.LazyFrame:
    """Parquet files as one table. A workspace's path may hold * or [, which are no patterns."""
    if not paths:
        return pl.LazyFrame(schema=schema)
    return pl.scan_parquet(list(paths), glob=False, hive_partitioning=False)


def read(path: Path, columns: Sequence[str] | None = None) -> pl.DataFrame:
    return scan([path], pl.Schema()).select(columns or pl.all()).collect()


def write(table: pl.DataFrame, path: Path) -> None:
    with atomic.publishing(path) as draft:
        table.write_parquet(draft, compression="zstd", compression_level=1)


def articles(workspace: Workspace, manifest: Manifest) -> pl.LazyFrame:
    return scan([workspace.part("articles", shard.name) for shard in manifest.articles], ARTICLES)


def article_shards(workspace: Workspace, manifest: Manifest) -> pl.DataFrame:
    """Each article_id and the name of its `shard`, without reading any text."""
    sizes = np.array([shard.articles for shard in manifest.articles], np.int64)
    names = pl.Series("shard", [shard.name for shard in manifest.articles], dtype=pl.String)
    ids = articles(workspace, manifest).select("article_id").collect()
    return ids.with_columns(names.gather(np.repeat(np.arange(len(sizes)), sizes)))


def stored(workspace: Workspace, manifest: Manifest, table: Table) -> pl.LazyFrame:
    """A table as it is on disk. The columns that format 1 lacks are null."""
    return scan_parts(workspace, table, manifest.names(table))


def scan_parts(workspace: Workspace, table: Table, names: Sequence[str]) -> pl.LazyFrame:
    if not (paths := [workspace.part(table, name) for name in names]):
        return pl.LazyFrame(schema=SCHEMAS[table])
    return pl.scan_parquet(
        paths, glob=False, hive_partitioning=False, schema=SCHEMAS[table], missing_columns="insert"
    )


def labels(workspace: Workspace, manifest: Manifest) -> pl.LazyFrame:
    return stored(workspace, manifest, "labels").with_columns(whole_path(workspace, "file"))


def stored_ledger(workspace: Workspace, manifest: Manifest) -> pl.LazyFrame:
    """The ledger with its paths as they are stored."""
    return stored(workspace, manifest, "ledger").with_columns(
        pl.col("source").fill_null(pl.col("file")),
        pl.col("origin").fill_null(pl.col("sequence")),
        pl.col("reader_version").fill_null(1),
    )


def ledger(workspace: Workspace, manifest: Manifest) -> pl.LazyFrame:
    return stored_ledger(workspace, manifest).with_columns(
        whole_path(workspace, "file"), whole_path(workspace, "source")
    )


def whole_path(workspace: Workspace, column: str) -> pl.Expr:
    """A column of stored names as absolute paths. The URL of a source stays as it is."""
    name = pl.col(column)
    is_whole = name.str.starts_with("/") | name.str.contains("://", literal=True)
    return pl.when(is_whole).then(name).otherwise(root_prefix(workspace) + name)


def write_shard(workspace: Workspace, table: pl.DataFrame) -> Shard:
    """A new shard of these articles, which counts once a manifest lists it."""
    shard = Shard(
        name=fingerprint(table["article_id"].str.join().item()),
        articles=table.height,
        chars=table.select(ARTICLE_CHARS.sum()).item(),
    )
    write(table.select(ARTICLES.names()), workspace.part("articles", shard.name))
    return shard
