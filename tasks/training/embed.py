"""Some articles' vectors, into the cache."""

from prefect import task

from newsbayes.tasks import TASK
from newsbayes.training import embed as step
from newsbayes.training.embed import Unread
from newsbayes.workspace.cache.token_cache import TokenCache
from newsbayes.workspace.cache.vector_cache import CachedEncoder


@task(task_run_name="embed {unread.articles:,} articles", **TASK)
def embed(unread: Unread, encoder: CachedEncoder, tokens: TokenCache) -> int:
    return step.embed(unread, encoder, tokens)
