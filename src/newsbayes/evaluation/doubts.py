"""Labels that are probably wrong, and copies whose labels disagree."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes.models.metrics import Values

# Labels that are wrong at random spread over all other classes, so the odds grow with their number.
ODDS_PER_CLASS = 5
# Wrong labels lower every calibrated confidence, so the bar is the model's own usual level.
USUAL_QUANTILE = 0.2


def is_contradicted(probabilities: Values, true: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Where the model is as sure of another class as it usually is when right.

    The probabilities must come from a model that had not seen the article.
    """
    n_classes = probabilities.shape[1]
    likeliest, confidence = probabilities.argmax(axis=1), probabilities.max(axis=1)
    right = likeliest == true
    if not right.any():
        return np.zeros(len(true), np.bool_)
    of_label = probabilities[np.arange(len(true)), np.minimum(true, n_classes - 1)]
    is_sure = confidence >= np.quantile(confidence[right], USUAL_QUANTILE)
    is_unlikely = confidence >= ODDS_PER_CLASS * (n_classes - 1) * of_label
    return np.asarray((true < n_classes) & is_sure & is_unlikely)


def conflicts(articles: pl.DataFrame) -> pl.DataFrame:
    """The rows whose exact or near copies have `other_labels`, group by group."""
    disputed = (pl.col("label").n_unique().over("group") > 1) | (
        pl.col("rivals").list.len().max().over("group") > 0
    )
    rows = articles.filter(disputed)
    given = (
        rows.select("group", given=pl.concat_list("label", "rivals"))
        .explode("given")
        .group_by("group")
        .agg(pl.col("given").unique())
    )
    return (
        rows.join(given, on="group")
        .with_columns(
            other_labels=pl.col("given").list.set_difference(pl.concat_list("label")).list.sort(),
            copies=pl.when(pl.col("rivals").list.len() > 0)
            .then(pl.lit("exact"))
            .otherwise(pl.lit("near")),
        )
        .drop("given")
        .sort("group", "row")
    )
