"""Segment and tag stored articles. Whoever needs their tokens gets them here, cached or not."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

import polars as pl

from newsbayes.features.sketches import BINS, sketched
from newsbayes.text import tokens
from newsbayes.workspace.cache.token_cache import SAMPLE, TOKEN_COLUMNS, TokenCache
from newsbayes.workspace.store import parquet, tables
from newsbayes.workspace.store.manifest import Shard

_MOST_THREADS = 4  # each holds a shard
_FEW_SHARDS = 8  # which are read again sooner than the whole sample is written
_SKETCH_COLUMNS = ("article_id", "chars", "sketch")
_NO_SKETCHES = pl.Schema({"chars": pl.UInt32(), "sketch": pl.Array(pl.UInt16, BINS)})
_NO_TOKENS = pl.DataFrame(schema={"article_id": pl.String, **tokens.TOKENS})


def to_segment(cache: TokenCache, shards: Iterable[Shard]) -> list[Shard]:
    """Those of the shards that have no tokens yet."""
    return [shard for shard in shards if not cache.has(shard.name)]


def segment(item: Shard, cache: TokenCache) -> int:
    """The number of articles in the shard, whose tokens are then in the cache."""
    return _segment(cache, item.name).height


def shard_tokens(
    cache: TokenCache, shard: str, columns: Sequence[str] = TOKEN_COLUMNS
) -> pl.DataFrame:
    """A row for each of the shard's articles, in its order. `chars` and `sketch` can be asked for.

    A shard whose file is missing or damaged is segmented again.
    """
    table = cache.load(shard, columns)
    return _segment(cache, shard).select(columns) if table is None else table


def shard_sketches(cache: TokenCache, shards: Iterable[str]) -> pl.DataFrame:
    """`article_id`, `chars` and `sketch` of every article in these shards."""
    return pl.concat(shard_tokens(cache, name, _SKETCH_COLUMNS) for name in shards)


def with_tokens(cache: TokenCache, wanted: pl.DataFrame, *, keep: bool = False) -> pl.DataFrame:
    """`wanted`, which has `article_id` and `shard`, in its order, with `text`, `lengths`, `tags`.

    A sample that is less than the whole has articles in every shard. With `keep` its tokens are
    kept in one file, and the next call with `keep` opens only the shards of members that it lacks.
    """
    kept = cache.load(SAMPLE, TOKEN_COLUMNS) if keep else None
    parts = [_NO_TOKENS if kept is None else kept.join(wanted, on="article_id", how="semi")]
    missing = wanted.select("article_id", "shard").join(parts[0], on="article_id", how="anti")

    def read(rows: pl.DataFrame) -> pl.DataFrame:
        table = shard_tokens(cache, rows["shard"][0])
        if rows.height == table.height:
            return table
        # A view of a few texts would hold on to the buffer of them all.
        return pl.DataFrame(table.join(rows, on="article_id", how="semi").to_arrow())

    with ThreadPoolExecutor(min(pl.thread_pool_size(), _MOST_THREADS)) as threads:
        parts += threads.map(read, missing.partition_by("shard"))
    found = pl.concat(parts)
    if keep and (kept is None or missing["shard"].n_unique() > _FEW_SHARDS):
        cache.save(SAMPLE, found)
    return wanted.join(found, on="article_id", maintain_order="left")


def _segment(cache: TokenCache, shard: str) -> pl.DataFrame:
    articles = parquet.read(cache.workspace.part("articles", shard))
    texts = articles.select(tables.ARTICLE_TEXT).to_series().to_list()
    table = sketched(tokens.segment(texts, cache.spec)).with_columns(articles["article_id"])
    cache.save(shard, table)
    return table


def with_sketches(tokens: TokenCache, rows: pl.DataFrame) -> pl.DataFrame:
    """`rows`, which has `article_id` and `shard`, in its order, with `chars` and `sketch`."""
    if rows.is_empty():
        return rows.hstack(_NO_SKETCHES.to_frame())
    parts = rows.partition_by("shard", as_dict=True).items()
    sketches = pl.concat(
        shard_sketches(tokens, [shard]).join(part, on="article_id", how="semi")
        for (shard,), part in parts
    )
    return rows.join(sketches, on="article_id", maintain_order="left")
