"""After a night: drop old models and reports, merge small files, and clear stale caches."""

import polars as pl

from newsbayes.operations.retention import retain
from newsbayes.settings import Settings
from newsbayes.training.counting.plan_counts import totals_cache
from newsbayes.training.plan import Plan
from newsbayes.workspace.cache.token_cache import TokenCache, drop_stale_tokens
from newsbayes.workspace.cache.vector_cache import drop_other_encoders, keep_vectors
from newsbayes.workspace.registry import open_card, read_registry
from newsbayes.workspace.store.compaction import compact


def tidy(plan: Plan, settings: Settings) -> None:
    """Keeps the workspace small, or waits a night while another run reads the store.

    The caller holds the "train" lock.
    """
    workspace = plan.workspace
    with workspace.lock_if_free("study", "score", "feed", "stories") as free:
        if free:
            retain(workspace, settings)
            live = [open_card(workspace).text] if read_registry(workspace).live else []
            caches = list({plan.token_cache, *(TokenCache.of(workspace, spec) for spec in live)})
            compact(workspace, settings.storage.shard_chars, caches)
            drop_stale_tokens(workspace, caches)
            totals_cache(plan).drop_others()
            _drop_stale_vectors(plan)


def _drop_stale_vectors(plan: Plan) -> None:
    """Keeps those that the next night may want, also after a night without its encoder."""
    cache = plan.workspace.cache
    if plan.encoder:
        drop_other_encoders(cache, plan.encoder)
    ids = pl.concat(rows["article_id"] for rows in (plan.labels, plan.pool, plan.crawl))
    keep_vectors(cache, pl.col("article_id").is_in(ids.implode()))
