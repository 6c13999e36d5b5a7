"""Merge the shards' counts into each view's vocabulary."""

from newsbayes.store.totals import Totals


def merge(item: Totals) -> None:
    item.merge()
