"""Count the terms of the shards that are new or relabelled."""

from newsbayes.store.count_cache import CountCache, LabelledShard


def count(item: LabelledShard, cache: CountCache) -> int:
    """The number of labelled articles in the shard, whose counts are then in the cache."""
    return cache.fill(item)
