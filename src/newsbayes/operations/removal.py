"""Writing the stored files again without some articles, as an erasure and a pruning both do.

A new part counts once a manifest that lists it is committed. Other files change at once.
"""

from collections.abc import Iterator

import polars as pl

from newsbayes import atomic
from newsbayes.fingerprint import fingerprint
from newsbayes.workspace.cache.lookup import matching
from newsbayes.workspace.cache.token_cache import keep_tokens
from newsbayes.workspace.cache.vector_cache import keep_vectors
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.predictions import history_files, prediction_files
from newsbayes.workspace.store import parquet, tables
from newsbayes.workspace.store.manifest import Manifest, Shard, Table
from newsbayes.workspace.store.stories import story_files


def is_among(ids: pl.Series) -> pl.Expr:
    return pl.col("article_id").is_in(ids.implode())


def shards_without(workspace: Workspace, manifest: Manifest, ids: pl.Series) -> Iterator[Shard]:
    """All the shards. One that is written again keeps its other articles' tokens."""
    files = workspace.parts(manifest, "articles")
    touched, goes = matching(workspace, files, {"article_id": ids})
    for shard, file in zip(manifest.articles, files, strict=True):
        if file not in touched:
            yield shard
        elif (rest := parquet.read(file).filter(~goes)).height:
            yield (new := tables.write_shard(workspace, rest, like=file))
            keep_tokens(workspace, shard.name, new.name, rest["article_id"])


def parts_without(
    workspace: Workspace, manifest: Manifest, table: Table, **unwanted: pl.Series
) -> Iterator[str]:
    """The names of the table's parts, less the records with such a value in any of the columns."""
    files = workspace.parts(manifest, table)
    touched, goes = matching(workspace, files, unwanted)
    for file in files:
        if file not in touched:
            yield file.stem
        elif (rest := parquet.read(file).remove(goes)).height:
            yield rewritten(workspace, table, file.stem, rest)


def rewritten(workspace: Workspace, table: Table, name: str, records: pl.DataFrame) -> str:
    """The name of a new part with these records, which is to take that one's place."""
    new = fingerprint(name, "rewritten")
    parquet.write(records, workspace.part(table, new), like=workspace.part(table, name))
    return new


def remove_derived(workspace: Workspace, ids: pl.Series) -> None:
    """The articles' vectors, stories and replaced predictions, and last their current ones.

    Their reprints keep their story. The caller holds the "score" and "stories" locks.
    """
    keep_vectors(workspace.cache, ~(goes := is_among(ids)))
    for file in (*story_files(workspace), *history_files(workspace), *prediction_files(workspace)):
        if parquet.read(file, ["article_id"]).filter(goes).is_empty():
            continue
        if (rest := parquet.read(file).filter(~goes)).height:
            parquet.write(rest, file, parquet.read_metadata(file))
        else:
            atomic.remove(file)
