"""One shard's words and tags, into the cache."""

from prefect import task

from newsbayes.tasks import TASK
from newsbayes.workspace.cache import segment as step
from newsbayes.workspace.cache.token_cache import TokenCache
from newsbayes.workspace.store.manifest import Shard


@task(task_run_name="segment {shard.articles:,} articles", **TASK)
def segment(shard: Shard, cache: TokenCache) -> int:
    return step.segment(shard, cache)
