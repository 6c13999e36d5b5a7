"""After a night: drop old models and reports, merge small files, and clear stale caches."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from newsbayes.settings import Settings
from newsbayes.steps.counted import totals_cache
from newsbayes.steps.plan import Plan
from newsbayes.store import tables
from newsbayes.store.registry import open_card, read_registry
from newsbayes.store.retention import retain
from newsbayes.store.staging import BATCH_ROWS
from newsbayes.store.token_cache import TokenCache, drop_stale_tokens
from newsbayes.store.workspace import Shard, Workspace
from newsbayes.store.writing import SMALL_PARTS, merge_small_parts, writing


def tidy(plan: Plan, settings: Settings) -> None:
    """Keeps the workspace small, or waits a night while another run reads the store.

    The caller holds the "train" lock.
    """
    workspace = plan.workspace
    with workspace.lock_if_free("study", "score", "feed") as free:
        if free:
            retain(workspace, models=settings.retention.models, reports=settings.retention.reports)
            live = [open_card(workspace).text] if read_registry(workspace).live else []
            caches = list({plan.tokens(), *(TokenCache.of(workspace, spec) for spec in live)})
            _merge_small_shards(workspace, caches, settings.storage.shard_chars)
            merge_small_parts(workspace)
            drop_stale_tokens(workspace, caches)
            totals_cache(plan).drop_others()


def _merge_small_shards(
    workspace: Workspace, caches: Sequence[TokenCache], shard_chars: int
) -> None:
    def cached_in(shard: Shard) -> list[bool]:
        return [cache.has(shard.name) for cache in caches]

    with writing(workspace) as before:
        shards = list(before.articles)
        small = [s for s in shards if s.chars < shard_chars / 4 and s.articles < BATCH_ROWS / 4]
        # Only shards with tokens in the same caches are merged, so that nothing is segmented again.
        for _, alike in groupby(sorted(small, key=cached_in), key=cached_in):
            for bundle in _bundles(list(alike), shard_chars):
                names = [shard.name for shard in bundle]
                articles = tables.scan_parts(workspace, "articles", names).collect()
                merged = tables.write_shard(workspace, articles)
                for cache in caches:
                    cache.join(names, merged.name)
                shards = [*(shard for shard in shards if shard not in bundle), merged]
        if tuple(shards) != before.articles:
            workspace.commit(before.model_copy(update={"articles": tuple(shards)}))


def _bundles(shards: list[Shard], shard_chars: int) -> Iterator[list[Shard]]:
    if len(shards) < SMALL_PARTS:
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
