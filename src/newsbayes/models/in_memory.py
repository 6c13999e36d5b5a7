"""Train on a table of tokens, without a workspace: for experiments that publish nothing."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from newsbayes.features.counts import by_class
from newsbayes.features.pruning import Pruner, most_terms
from newsbayes.features.shard_counts import count_table
from newsbayes.features.views import View
from newsbayes.features.vocabulary import Vocabulary
from newsbayes.models.fit import Fit
from newsbayes.models.recipes import Recipe


def count_in_memory(
    table: pl.DataFrame,
    classes: Sequence[str],
    views: Sequence[View],
    stop_words: tuple[str, ...],
    terms_per_view: int,
) -> dict[View, Vocabulary]:
    """The vocabularies that a workspace would merge from these labelled tokens."""
    table = by_class(table, classes)
    sizes = np.bincount(table["class"].to_numpy(), minlength=len(classes))
    vocabularies = {}
    for view, counts in count_table(table, views, stop_words, spell=False).items():
        pruner = Pruner(most_terms(terms_per_view, len(classes)))
        pruner.add(counts.cells)
        vocabularies[view] = Vocabulary.of(pruner.cells(), sizes, pruner.min_df)
    return vocabularies


def fit_in_memory(
    table: pl.DataFrame,
    classes: Sequence[str],
    recipe: Recipe,
    stop_words: tuple[str, ...],
    *,
    workers: int,
) -> tuple[Fit, pl.DataFrame]:
    """From tokens with `article_id`, `label` and `fold`. Also returns them in the fit's order."""
    vocabularies = count_in_memory(
        table, classes, recipe.views(), stop_words, recipe.bounds.terms_per_view
    )
    sample = by_class(table, classes).sort("fold", "class", "article_id")
    return Fit(recipe, vocabularies, sample, stop_words, workers=workers), sample
