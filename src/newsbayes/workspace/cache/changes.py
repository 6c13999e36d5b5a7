"""Which articles a change of the store concerns, found by comparing two lists of what it held."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from newsbayes.workspace.cache import lookup
from newsbayes.workspace.cache.files import DamagedCache
from newsbayes.workspace.cache.lookup import Hashes, hashed, united
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.predictions import prediction_files
from newsbayes.workspace.store import parquet, tables
from newsbayes.workspace.store.manifest import Manifest, Table, read_manifest
from newsbayes.workspace.store.stories import story_files

CONTENTS = pl.Schema({"kind": pl.String(), "name": pl.String(), "state": pl.Int64()})
"""A file by the name of its index, an answer by its article, or a batch that has a flag."""

_TABLES: tuple[Table, ...] = ("rows", "repeats", "labels")


def contents(workspace: Workspace) -> tuple[Manifest, pl.DataFrame]:
    """The manifest, and a line for everything that an article's class or rows depend on."""
    with workspace.database() as database:
        manifest = read_manifest(database)
        query = "SELECT 'answers', article_id, checksum FROM answers"
        lines = database.connection.execute(query).fetchall()
    withdrawn = set(manifest.withdrawn)
    for batch in manifest.batches:
        if flags := (batch.file_id in withdrawn) + 2 * batch.authoritative + 4 * batch.replaced:
            lines.append(("batches", str(batch.sequence), flags))
    for kind, file in _files(workspace, manifest):
        lines.append((kind, lookup.index_of(workspace, file).name, 0))
    return manifest, pl.DataFrame(lines, CONTENTS, orient="row")


def changed_articles(
    workspace: Workspace, manifest: Manifest, before: pl.DataFrame, now: pl.DataFrame
) -> Hashes | None:
    """The hashes of their ids, or None if that can no longer be told. It may name too many."""
    went, came = (a.join(b, CONTENTS.names(), "anti") for a, b in ((before, now), (now, before)))
    both = pl.concat([went, came])
    flagged = hashed(both.filter(kind="batches")["name"].cast(pl.Int64))
    files, new = list(_files(workspace, manifest)), set(came["name"])

    def held(kind: str, column: str) -> tuple[Hashes, Hashes]:
        """The column's hashes in the files that went, and in those that came or were flagged."""
        own = [file for its_kind, file in files if its_kind == kind]
        fresh = [file for file in own if lookup.index_of(workspace, file).name in new]
        fresh += lookup.holding(workspace, own, "sequence", flagged) if kind in _TABLES else []
        old = (lookup.index_folder(workspace) / name for name in went.filter(kind=kind)["name"])
        return (
            united(lookup.read_index(index, column) for index in old),
            united(lookup.hashes(workspace, file, column) for file in fresh),
        )

    def by(paths: list[Path], column: str, wanted: Hashes, other: str = "article_id") -> Hashes:
        """The `other` column of the records with a wanted value."""
        found = lookup.holding(workspace, paths, column, wanted)
        read = (parquet.read(path, [column, other]) for path in found)
        return united(hashed(t[other].filter(lookup.is_among(t[column], wanted))) for t in read)

    try:
        found = [*held("rows", "article_id"), *held("predictions", "article_id")]
        if any(batch.replaced for batch in manifest.batches) or len(flagged):
            repeated = united(held("repeats", "row_id"))
            found.append(by(workspace.parts(manifest, "rows"), "row_id", repeated))
        relabelled = united(
            [
                *held("labels", "article_id"),
                # A database's row takes its label from the text that it had before.
                by(workspace.parts(manifest, "labels"), "row_id", united(held("labels", "row_id"))),
                hashed(both.filter(kind="answers")["name"]),
                np.setxor1d(*held("stories", "article_id"), assume_unique=True),
            ]
        )
    except DamagedCache:
        return None
    if len(relabelled):  # an answer covers its whole story
        reviews = tables.stored(workspace, manifest, "labels", kind=pl.Series(["review"]))
        reviewed = reviews.select("article_id").collect().to_series()
        answered = hashed(pl.concat([reviewed, now.filter(kind="answers")["name"]]))
        answered, paths = answered[lookup.found_in(relabelled, answered)], story_files(workspace)
        found.append(by(paths, "story_id", by(paths, "article_id", answered, "story_id")))
    return united([*found, relabelled])


def indexed_files(workspace: Workspace, manifest: Manifest) -> list[Path]:
    """The files that `contents` lists, and the shards."""
    listed = (file for _kind, file in _files(workspace, manifest))
    return [*listed, *workspace.parts(manifest, "articles")]


def _files(workspace: Workspace, manifest: Manifest) -> Iterator[tuple[str, Path]]:
    for table in _TABLES:
        yield from ((table, file) for file in workspace.parts(manifest, table))
    yield from (("predictions", file) for file in prediction_files(workspace))
    yield from (("stories", file) for file in story_files(workspace))
