"""Merging small files, so that a scan's time follows the rows and not the number of nights.

The old files are deleted, so no other run may be reading them. A command that should not wait for
a lock reads again instead.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, takewhile
from typing import TypeVar

from newsbayes.errors import DamagedFileError
from newsbayes.fingerprint import fingerprint
from newsbayes.workspace.cache.token_cache import TokenCache
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store import parquet, tables
from newsbayes.workspace.store.manifest import Manifest, Shard, Table
from newsbayes.workspace.store.tables import BATCH_ROWS
from newsbayes.workspace.store.writing import commit, writing

_R = TypeVar("_R")

_SMALL_FILES = 8  # how many may gather before they are merged
_SMALL_BYTES = 250_000
_IN_ORDER: tuple[Table, ...] = ("rows", "labels", "repeats", "rejected", "pruned")


def compact(workspace: Workspace, shard_chars: int, caches: Sequence[TokenCache] = ()) -> None:
    """Merges the small parts of each table, and the small shards with their tokens in `caches`.

    Without caches, only shards that have not been segmented yet are merged.
    """
    with writing(workspace) as before:
        parts: dict[str, object] = {t: _merged_parts(workspace, before, t) for t in _IN_ORDER}
        parts["articles"] = _merged_shards(workspace, before, shard_chars, caches)
        if (after := before.model_copy(update=parts)) != before:
            commit(workspace, before, after)


def beside_compaction(workspace: Workspace, read: Callable[[], _R]) -> _R:
    """What `read` returns. It starts over if it misses a file that was replaced meanwhile."""
    while True:
        before = workspace.manifest()
        try:
            return read()
        except (DamagedFileError, FileNotFoundError):
            if set(workspace.parts(before)) <= set(workspace.parts(workspace.manifest())):
                raise


def _merged_parts(workspace: Workspace, manifest: Manifest, table: Table) -> tuple[str, ...]:
    """The table's parts with the last small ones as one, which keeps the rows' order."""
    names = manifest.names(table)
    sizes = (workspace.part(table, name).stat().st_size for name in reversed(names))
    small = len(list(takewhile(lambda size: size < _SMALL_BYTES, sizes)))
    if small < _SMALL_FILES:
        return names
    name = fingerprint(names[-small:])
    rows = tables.scan_parts(workspace, table, names[-small:]).collect()
    parquet.write(rows, workspace.part(table, name))
    return (*names[:-small], name)


def _merged_shards(
    workspace: Workspace, manifest: Manifest, shard_chars: int, caches: Sequence[TokenCache]
) -> tuple[Shard, ...]:
    def cached_in(shard: Shard) -> list[bool]:
        return [cache.has(shard.name) for cache in caches]

    shards = list(manifest.articles)
    small = [s for s in shards if s.chars < shard_chars / 4 and s.articles < BATCH_ROWS / 4]
    if not caches:
        segmented = {path.stem for path in workspace.cache.glob("tokens/*/*")}
        small = [shard for shard in small if shard.name not in segmented]
    # Only shards with tokens in the same caches are merged, so that nothing is segmented again.
    for _, alike in groupby(sorted(small, key=cached_in), key=cached_in):
        for bundle in _bundles(list(alike), shard_chars):
            names = [shard.name for shard in bundle]
            articles = tables.scan_parts(workspace, "articles", names).collect()
            merged = tables.write_shard(workspace, articles)
            for cache in caches:
                cache.join(names, merged.name)
            shards = [*(shard for shard in shards if shard not in bundle), merged]
    return tuple(shards)


def _bundles(shards: list[Shard], shard_chars: int) -> Iterator[list[Shard]]:
    if len(shards) < _SMALL_FILES:
        return
    bundle: list[Shard] = []
    for shard in shards:
        bundle.append(shard)
        chars, articles = sum(s.chars for s in bundle), sum(s.articles for s in bundle)
        if chars >= shard_chars * 0.75 or articles >= BATCH_ROWS * 0.75:
            yield bundle
            bundle = []
    if len(bundle) > 1:
        yield bundle
