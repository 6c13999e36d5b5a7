"""Labelled token tables, for tests that need no workspace."""

from concurrent.futures import ThreadPoolExecutor

import polars as pl
from threadpoolctl import threadpool_limits

from newsbayes.features.sketches import sketched
from newsbayes.fingerprint import article_id
from newsbayes.models.folds import assign_folds
from newsbayes.models.in_memory import training_of
from newsbayes.models.recipes import Recipe
from newsbayes.models.scorers.cross_validation import cross_validate
from newsbayes.text.normalise import article_text
from newsbayes.text.spec import TextSpec
from newsbayes.text.tokens import segment


def labelled_tokens(articles, recipe=None):
    pairs = [(row.get("title", ""), row["body"]) for row in articles]
    table = sketched(segment([article_text(*pair) for pair in pairs], TextSpec())).with_columns(
        article_id=pl.Series([article_id(*pair) for pair in pairs]),
        label=pl.Series([row["label"] for row in articles]),
    )
    return assign_folds(table, recipe or Recipe())


def token_words(text, lengths):
    """One row of a token table as strings."""
    words, start = [], 0
    for length in lengths:
        words.append(text[start : start + length])
        start += length
    return words


def cross_validated(tokens, recipe):
    """The out-of-fold results of these labelled tokens."""
    with threadpool_limits(1), ThreadPoolExecutor(1) as threads:
        return cross_validate(training_of(tokens, recipe, TextSpec()), threads)
