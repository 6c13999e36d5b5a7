"""The pool: the unlabelled articles that a fit reads, and when it reads any."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes.features.sketches import groups_after
from newsbayes.models.recipes import Recipe
from newsbayes.text.class_names import children_of

Keywords = Mapping[str, Sequence[str]]
"""The classes that the user lists, each with its keywords, if any."""

_PLENTY = 500  # labels a class, on average, from which the pool adds nothing
_FEWEST_ARTICLES = 500
# A listed class is thin below this share of the labels that a class has on average.
_THIN_SHARE, _NEVER_THIN = 0.2, 100


def choose_pool(
    unlabelled: pl.LazyFrame, class_sizes: Mapping[str, int], keywords: Keywords, recipe: Recipe
) -> pl.DataFrame:
    """The rows of `unlabelled` that may enter the pool, or none where it would not help.

    Ids are hashes, so the smallest are a random sample, whatever the order of arrival.
    """
    labels = sum(class_sizes.values())
    is_needed = bool(thinness(list(from_the_crawl(keywords, class_sizes)), class_sizes).any())
    if not recipe.method.uses_pool or not (is_needed or labels < _PLENTY * len(class_sizes)):
        return unlabelled.clear().collect()
    rows = unlabelled.collect()
    if not is_needed and rows.height < max(labels, _FEWEST_ARTICLES):
        return rows.clear()
    return rows.bottom_k(recipe.bounds.sample_articles, by="article_id").sort("article_id")


def from_the_crawl(keywords: Keywords, class_sizes: Mapping[str, int]) -> Keywords:
    """The list, less the children that are to be found among their parent's labelled articles."""
    within = {
        child
        for parent, children in children_of([*class_sizes, *keywords]).items()
        if class_sizes.get(parent, 0) > sum(class_sizes.get(name, 0) for name in children)
        for child in children
    }
    return {name: words for name, words in keywords.items() if name not in within}


def thinness(listed: Sequence[str], class_sizes: Mapping[str, int]) -> NDArray[np.float64]:
    """How far each listed class must lean on its keywords: 1 with no labels, 0 with enough."""
    usual = sum(class_sizes.values()) / max(len(class_sizes), 1)
    enough = min(max(_THIN_SHARE * usual, 1), _NEVER_THIN)
    sizes = np.array([class_sizes.get(name, 0) for name in listed])
    return np.asarray(np.maximum(1 - sizes / enough, 0))


def distinct_pool(chosen: pl.DataFrame, labelled: pl.DataFrame, recipe: Recipe) -> pl.DataFrame:
    """One article of each group of copies, up to the bound on text. Both tables have `sketch`.

    Copies of a labelled article are left out: they would carry its label into other folds.
    """
    if chosen.is_empty():
        return chosen
    groups = groups_after(labelled["sketch"].to_numpy(), chosen["sketch"].to_numpy())
    chars = pl.col("chars").cast(pl.Int64)
    firsts = chosen.filter(groups == np.arange(len(groups)))
    return firsts.filter(chars.cum_sum() - chars < recipe.bounds.sample_chars)
