"""Which articles are scored out of fold, and in which fold. Both follow from ids and text alone."""

import numpy as np
import polars as pl

from newsbayes.features.keys import ID_NUMBER, mix
from newsbayes.features.sketches import copy_groups
from newsbayes.models.recipes import Recipe

FOLDS = 5


def assign_folds(index: pl.DataFrame, recipe: Recipe) -> pl.DataFrame:
    """Adds `group`, `fold` and `in_sample` to a table with `article_id`, `chars` and `sketch`.

    A group of copies is named by its smallest article_id, and a hash of that gives its fold and
    its turn. Groups enter the sample in turn, whole, until a bound is reached.
    """
    index = index.sort("article_id")
    firsts = copy_groups(index["sketch"].to_numpy())
    lots = mix(index.select(ID_NUMBER).to_series().to_numpy()[firsts])
    index = index.with_columns(
        group=index["article_id"].gather(firsts),
        fold=((lots >> np.uint64(24)) % np.uint64(FOLDS)).astype(np.int64),
        lot=lots,
    )
    factor = recipe.method.sample_factor
    share = pl.max_horizontal(
        pl.len() / recipe.bounds.sample_articles,
        pl.col("chars").cast(pl.Int64).sum() / recipe.bounds.sample_chars,
    )
    groups = index.group_by("group", "lot").agg(
        articles=pl.len(), chars=pl.col("chars").cast(pl.Int64).sum(), share=share / factor
    )
    before = {name: pl.col(name).cum_sum() - pl.col(name) for name in ("articles", "chars")}
    # One enormous group, such as a site's error page, must not crowd out all others.
    sampled = groups.sort(pl.col("share") > 0.25, "lot").filter(
        before["articles"] < recipe.bounds.sample_articles * factor,
        before["chars"] < recipe.bounds.sample_chars * factor,
    )
    return index.drop("lot").with_columns(
        in_sample=pl.col("group").is_in(sampled["group"].implode())
    )
