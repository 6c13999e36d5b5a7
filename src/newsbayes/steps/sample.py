"""The articles that are scored out of fold, gathered without rereading the archive."""

import polars as pl

from newsbayes.models.folds import assign_folds
from newsbayes.steps.plan import Plan
from newsbayes.store import tables
from newsbayes.store.token_cache import TOKEN_COLUMNS, TokenCache

SAMPLE_FILE = "sample.parquet"


def training_index(plan: Plan) -> pl.DataFrame:
    """The plan's labels with each article's `sketch`, `group`, `fold` and `in_sample`."""
    tokens = plan.tokens()
    files = [tokens.file(shard.name) for shard in plan.shards]
    sketches = tables.scan(files, pl.Schema()).select("article_id", "chars", "sketch").collect()
    return assign_folds(plan.labels.join(sketches, on="article_id"), plan.recipe)


def sample_tokens(tokens: TokenCache, index: pl.DataFrame) -> pl.DataFrame:
    """The sampled rows of `index`, with their tokens.

    A sample that is less than the whole has articles in every shard. So it is kept, and the next
    night opens only the shards that bring it new members.
    """
    wanted = index.filter("in_sample").drop("sketch", "in_sample")
    is_wanted = pl.col("article_id").is_in(wanted["article_id"].implode())
    kept = tokens.folder / SAMPLE_FILE
    parts, missing = [], wanted
    if kept.exists():
        parts.append(tables.read(kept).filter(is_wanted))
        missing = wanted.join(parts[0], on="article_id", how="anti")
    for (shard,), rows in missing.partition_by("shard", as_dict=True).items():
        is_missing = pl.col("article_id").is_in(rows["article_id"].implode())
        lazy = tables.scan([tokens.file(shard)], pl.Schema()).select(TOKEN_COLUMNS)
        parts.append(lazy.filter(is_missing).collect())
    table = pl.concat(parts)
    if missing.height and wanted.height < index.height:
        tables.write(table, kept)
    return wanted.join(table, on="article_id").sort("article_id")
