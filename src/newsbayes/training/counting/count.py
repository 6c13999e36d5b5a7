"""Count the terms of the articles that enter or leave an archive's totals."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from newsbayes.features.counts import by_class, count_cells, recode
from newsbayes.features.labels import label_counts, other_classes, parted
from newsbayes.features.terms import TermFinder
from newsbayes.workspace.cache.segment import with_tokens
from newsbayes.workspace.cache.totals_cache import PartView, TotalsCache


@dataclass(frozen=True)
class Part:
    """One batch of articles to add to the totals, or to take out of them."""

    name: str
    rows: pl.DataFrame  # article_id, shard, and its labels `joined`
    sign: int  # 1 or -1


def count(item: Part, cache: TotalsCache) -> None:
    """Puts the part's counts in the cache, where they wait to be merged."""
    rows = parted(item.rows)
    classes = list(label_counts(rows))
    table = by_class(with_tokens(cache.tokens, rows), classes)
    finder, views = TermFinder(table, tuple(cache.stop_words.split())), {}
    for view in cache.views:
        terms = finder.find(view)
        cells = count_cells(terms, table["class"].to_numpy(), other_classes(table))
        recode(cells, np.arange(len(classes)), item.sign)
        views[view] = PartView(cells, terms.keys, terms.first)
    cache.save_part(item.name, classes, views, finder.spellings)
