"""Which articles are scored out of fold, and in which fold. No label plays a part in either."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes.features.keys import ID_NUMBER, mix
from newsbayes.features.sketches import connected, copy_groups
from newsbayes.models.recipes import Recipe

FOLDS = 5
_MOST_SHARING = 20  # articles: more share a site's name or its front page, not a story


def with_links(labels: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """`labels` with `link`: the first article that shares a title or an address, if it is another.

    `rows` has `article_id`, and a column for each thing that can be shared, or its hash.
    """
    ids = labels.select("article_id").sort("article_id").with_row_index("row")
    rows, pairs = rows.with_columns(pl.col(pl.String).replace("", None)), []
    for name in rows.drop("article_id").columns:
        given = rows.select("article_id", name).drop_nulls()
        given = given.filter(pl.col(name).is_duplicated()).join(ids, on="article_id")
        shared = given.group_by(name).agg(pl.col("row").unique())
        shared = shared.filter(pl.col("row").list.len().is_between(2, _MOST_SHARING))
        found = shared.select("row", first=pl.col("row").list.min())
        pairs.append(found.explode("row", empty_as_null=False))
    linked = pl.concat(pairs)
    firsts = connected(linked["row"].to_numpy(), linked["first"].to_numpy(), ids.height)
    links = ids.select("article_id", link=ids["article_id"].gather(firsts))
    links = links.filter(pl.col("link") != pl.col("article_id"))
    return labels.join(links, on="article_id", how="left", maintain_order="left")


def assign_folds(
    index: pl.DataFrame, recipe: Recipe, firsts: NDArray[np.intp] | None = None
) -> pl.DataFrame:
    """Adds `group`, `fold` and `in_sample` to a table with `article_id`, `chars` and `sketch`.

    A group of copies, and of articles that a `link` joins, is named by its smallest article_id, and
    a hash of that gives its fold and its turn. Groups enter the sample in turn, whole, until a
    bound is reached. Those with an `audit_weight` go first. `firsts` are the `copy_groups` of the
    rows in the order of their ids, if those are known.
    """
    index = index.sort("article_id")
    if firsts is None:
        firsts = copy_groups(index["sketch"].to_numpy())
    if "link" in index and index["link"].count():
        rows = np.arange(index.height)
        linked = index["article_id"].search_sorted(index["link"].fill_null(index["article_id"]))
        firsts = connected(np.tile(rows, 2), np.append(firsts, linked), index.height)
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
    is_audited = (pl.col("audit_weight") > 0).any() if "audit_weight" in index else pl.lit(False)
    groups = index.group_by("group", "lot").agg(
        articles=pl.len(),
        chars=pl.col("chars").cast(pl.Int64).sum(),
        share=share / factor,
        is_audited=is_audited,
    )
    before = {name: pl.col(name).cum_sum() - pl.col(name) for name in ("articles", "chars")}
    # One enormous group, such as a site's error page, must not crowd out all others.
    sampled = groups.sort(pl.col("share") > 0.25, ~pl.col("is_audited"), "lot").filter(
        before["articles"] < recipe.bounds.sample_articles * factor,
        before["chars"] < recipe.bounds.sample_chars * factor,
    )
    return index.drop("lot").with_columns(
        in_sample=pl.col("group").is_in(sampled["group"].implode())
    )
