"""The articles whose tokens a fit reads, gathered without rereading the archive."""

import polars as pl

from newsbayes.labels.draws import FAIR, chosen
from newsbayes.models.encoder.weights import sampling
from newsbayes.models.folds import assign_folds
from newsbayes.models.unlabelled.pool import distinct_pool
from newsbayes.training.copies import with_copies
from newsbayes.training.plan import Plan
from newsbayes.workspace.cache.segment import with_sketches, with_tokens
from newsbayes.workspace.cache.token_cache import TokenCache
from newsbayes.workspace.store import tables


def training_index(plan: Plan) -> pl.DataFrame:
    """The plan's labels, each with its `sketch`, `group`, `fold`, `in_sample` and `is_hard`."""
    labels, firsts = with_copies(plan.token_cache, plan.labels)
    index = assign_folds(labels, sampling(plan.recipe, plan.encoder), firsts)
    return index.with_columns(is_hard=pl.col("article_id").is_in(_hard(plan).implode()))


def sample_tokens(tokens: TokenCache, index: pl.DataFrame) -> pl.DataFrame:
    """The rows of `index` that are scored out of fold, with their tokens."""
    wanted = index.filter("in_sample").drop("sketch", "in_sample")
    return with_tokens(tokens, wanted, keep=wanted.height < index.height)


def unlabelled_tokens(plan: Plan, rows: pl.DataFrame, index: pl.DataFrame) -> pl.DataFrame:
    """The plan's pool or crawl, less copies and within its bounds, with its tokens."""
    pool = distinct_pool(with_sketches(plan.token_cache, rows), index, plan.recipe)
    return with_tokens(plan.token_cache, pool.drop("sketch"))


def _hard(plan: Plan) -> pl.Series:
    """The ids of the articles that have a label only because a review chose them as hard."""
    asked = chosen(plan.workspace).filter(~pl.col("chosen").is_in(FAIR))
    given = tables.labels(plan.workspace, plan.manifest).filter(pl.col("kind") != "review")
    only_asked = asked.lazy().join(given.drop_nulls("label"), on="article_id", how="anti")
    return only_asked.collect()["article_id"]
