"""Segment and tag the shards that have no tokens yet."""

from newsbayes.store.token_cache import TokenCache
from newsbayes.store.workspace import Shard


def segment(item: Shard, cache: TokenCache) -> int:
    """The number of articles in the shard, whose tokens are then in the cache."""
    return cache.fill(item.name)
