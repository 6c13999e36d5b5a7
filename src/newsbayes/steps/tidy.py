"""After a night: drop old models and reports, compact small shards, and clear stale cache."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import polars as pl

from newsbayes import atomic
from newsbayes.fingerprint import fingerprint
from newsbayes.settings import Settings
from newsbayes.settings.service import Retention
from newsbayes.steps.plan import Plan
from newsbayes.steps.sample import SAMPLE_FILE
from newsbayes.store import tables
from newsbayes.store.registry import editing_registry, open_model
from newsbayes.store.staging import BATCH_ROWS
from newsbayes.store.token_cache import TokenCache
from newsbayes.store.workspace import Shard, Workspace

_SMALL_PARTS = 8  # how many small files may gather before they are merged


def tidy(plan: Plan, settings: Settings) -> None:
    """The caller holds the "train" lock. While another run reads the store, this waits a night."""
    workspace = plan.workspace
    with workspace.lock_if_free("study", "score", "store") as free:
        if free:
            _retain(workspace, settings.retention)
            caches = list(
                {plan.tokens(), TokenCache.of(workspace, open_model(workspace).card.text)}
            )
            _compact(workspace, caches, settings.storage.shard_chars)
            _clear_cache(plan, caches)


def _retain(workspace: Workspace, retention: Retention) -> None:
    with editing_registry(workspace) as registry:
        registry.retain(retention.models)
    versions = {entry.version for entry in registry.versions}
    _remove_except(workspace.models.glob("*-" + "[0-9a-f]" * 10), versions)
    needed = {
        Path(e.report).parent.name for e in registry.versions if registry.is_decided(e.version)
    }
    for kind in workspace.reports.glob("*/"):
        runs = sorted(kind.glob("[0-9]" * 8 + "-*"))
        _remove_except(runs[: -retention.reports], needed)
    for pattern in ("models/", "reports/train/", "predictions/*/"):
        _remove_except(workspace.root.glob(f"{pattern}{atomic.UNFINISHED}*"), ())


def _compact(workspace: Workspace, caches: Sequence[TokenCache], shard_chars: int) -> None:
    before = workspace.manifest()
    shards = list(before.articles)

    def cached_in(shard: Shard) -> list[bool]:
        return [cache.file(shard.name).exists() for cache in caches]

    small = [s for s in shards if s.chars < shard_chars / 4 and s.articles < BATCH_ROWS / 4]
    # Only shards with tokens in the same caches are merged, so that nothing is segmented again.
    for has_tokens, alike in groupby(sorted(small, key=cached_in), key=cached_in):
        for bundle in _bundles(list(alike), shard_chars):
            articles = pl.concat(tables.read(workspace.part("articles", s.name)) for s in bundle)
            merged = tables.write_shard(workspace, articles)
            for cache in (cache for cache, has in zip(caches, has_tokens, strict=True) if has):
                tokens = pl.concat(tables.read(cache.file(shard.name)) for shard in bundle)
                tables.write(tokens, cache.file(merged.name))
            shards = [*(shard for shard in shards if shard not in bundle), merged]

    update: dict[str, object] = {"articles": tuple(shards)}
    for table in ("labels", "ledger", "rejected"):
        names: tuple[str, ...] = getattr(before, table)
        tiny = [name for name in names if workspace.part(table, name).stat().st_size < 250_000]
        if len(tiny) >= _SMALL_PARTS:
            rows = pl.concat((tables.read(workspace.part(table, n)) for n in tiny), how="diagonal")
            tables.write(rows, workspace.part(table, fingerprint(tiny)))
            update[table] = (*(name for name in names if name not in tiny), fingerprint(tiny))
    if (after := before.model_copy(update=update)) != before:
        workspace.commit(after)
        tables.sweep(workspace, after)


def _bundles(shards: list[Shard], shard_chars: int) -> Iterator[list[Shard]]:
    if len(shards) < _SMALL_PARTS:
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


def _clear_cache(plan: Plan, caches: Sequence[TokenCache]) -> None:
    root, counts = plan.workspace.cache, plan.counts().folder
    shards = {f"{shard.name}.parquet" for shard in plan.workspace.manifest().articles}
    _remove_except(root.glob("tokens/*"), {cache.folder.name for cache in caches})
    for cache in caches:
        _remove_except(cache.folder.glob("*"), {*shards, SAMPLE_FILE, "spec.json"})
    # Without this plan's totals, the earlier ones are what the next night will start from.
    if not plan.to_merge():
        _remove_except(root.glob("counts/*"), {counts.name})
        _remove_except(counts.glob("shards/*"), set(plan.part_names()))
        for totals in plan.totals():
            _remove_except(totals.folder.parent.glob("*"), {totals.folder.name})


def _remove_except(paths: Iterable[Path], names: Collection[str]) -> None:
    for path in list(paths):
        if path.name not in names:
            atomic.remove(path)
