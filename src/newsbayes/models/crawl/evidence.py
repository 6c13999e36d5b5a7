"""What training knows of the crawl: its recent articles, and the audits' answers about it."""

import polars as pl

FEWEST_ARTICLES = 200
_ENOUGH_ARTICLES, _MOST_ARTICLES = 2_000, 15_000
_HALVING_DAYS, _HALVING_ANSWERS = 14, 150
_LEAST_WEIGHT = 0.02


def choose_crawl(unlabelled: pl.DataFrame) -> pl.DataFrame:
    """The rows of the latest days that hold enough of them, in the order of `article_id`.

    The optional `age` is in days. Ids are hashes, so the smallest are a random sample.
    """
    if unlabelled.height < FEWEST_ARTICLES:
        return unlabelled.clear()
    if "age" in unlabelled.columns:
        oldest = pl.col("age").bottom_k(_ENOUGH_ARTICLES).max()
        unlabelled = unlabelled.filter(pl.col("age") <= oldest).drop("age")
    return unlabelled.bottom_k(_MOST_ARTICLES, by="article_id").sort("article_id")


def with_audit_weights(labels: pl.DataFrame, audited: pl.DataFrame) -> pl.DataFrame:
    """`labels` with each one's `audit_weight`, which is 0 unless it is a recent audit's answer.

    `audited` has `article_id`, and `age` in days. An answer fades with time and as later ones come
    in: one audit lasts for weeks, and daily ones follow a change within days.
    """
    later = pl.col("age").rank("min") - 1
    weight = 0.5 ** (pl.col("age") / _HALVING_DAYS + later / _HALVING_ANSWERS)
    weights = (
        audited.join(labels, on="article_id", how="semi")
        .group_by("article_id")
        .agg(pl.col("age").min())
        .select("article_id", audit_weight=weight.round(3))
        .filter(pl.col("audit_weight") >= _LEAST_WEIGHT)
    )
    joined = labels.join(weights, on="article_id", how="left", maintain_order="left")
    return joined.with_columns(pl.col("audit_weight").fill_null(0))
