"""The order in which articles come before editors."""

import polars as pl

from newsbayes.labels.classes import ClassList

_A_CLASS = 1_000  # of the queue at one time; answers make room for more
_LOTS = 50_000
_DOUBTS, _SURE = 1_000, 0.9


def by_worth(waiting: pl.DataFrame, classes: ClassList) -> pl.DataFrame:
    """The doubtful predictions in the queue's order: `article_id`, `class`, and `place` in that.

    The latest day is first, and in it the closest calls between two classes, weighed by their
    reprints. The least confident are mostly no news, and an answer about them teaches little.
    """
    today = classes.today(waiting["predicted"].unique())
    name = pl.col("predicted").replace_strict(today, default=None, return_dtype=pl.String)
    worth = pl.col("runner_up_confidence") * (1 + pl.col("reprints"))
    return (
        waiting.sort("date", worth, "article_id", descending=True)
        .select("article_id", name.fill_null(classes.none).alias("class"))
        .with_columns(place=pl.int_range(pl.len()).over("class"))
        .filter(pl.col("place") < _A_CLASS)
    )


def by_lot(population: pl.DataFrame, seed: int) -> pl.DataFrame:
    """The recent predictions in a random order, in which each keeps its place as others come.

    Drawing from the front gives every article the same chance, whichever day it came on.
    """
    return (
        population.sort(pl.col("article_id").hash(seed))
        .head(_LOTS)
        .select(
            "article_id", "predicted", "needs_review", "model_version",
            day=pl.col("date").cast(pl.String),
        )
    )  # fmt: skip


def contradicted(
    out_of_fold: pl.DataFrame, labels: pl.DataFrame, classes: ClassList
) -> pl.DataFrame:
    """Those of these labels that a model which had not seen them was sure are another `class`."""
    today = classes.today({*out_of_fold["predicted"].unique(), *out_of_fold["label"].unique()})
    renamed = pl.col("predicted", "label").replace_strict(today, return_dtype=pl.String)
    is_doubted = (pl.col("predicted") != pl.col("label")) & (pl.col("confidence") >= _SURE)
    return (
        out_of_fold.with_columns(renamed)
        .filter(is_doubted)
        .join(labels, on=["article_id", "label"], how="semi")
        .sort("confidence", "article_id", descending=True)
        .head(_DOUBTS)
        .select("article_id", pl.col("predicted").alias("class"))
    )
