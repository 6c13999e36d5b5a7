"""Rising words: those that a class's articles use far more on one day than on the days before."""

import polars as pl

from newsbayes.evaluation.words import lead_words
from newsbayes.models.intervals import wilson
from newsbayes.text.tags import TAGS

WORD_COUNTS = pl.Schema({"label": pl.String, "word": pl.String, "articles": pl.Int64})

_WORDS_A_CLASS = 1_000
_FEWEST_STORED = 2  # so that nothing is kept that only one article says
_LEAST_RISE = 3
_SUBJECTS = [code for code, tag in enumerate(TAGS) if tag[0] in "nj" or tag in ("vn", "eng", "x")]


def count_words(
    tokens: pl.DataFrame, labels: pl.Series, stop_words: tuple[str, ...]
) -> pl.DataFrame:
    """For each `label`, how many `articles` have each common noun or name in their lead.

    A row with no `word` holds the number of all the class's articles.
    """
    word = pl.col("word")
    words = lead_words(tokens).filter(pl.col("tag").is_in(_SUBJECTS), word.str.len_chars() > 1)
    counts = (
        words.with_columns(label=labels.gather(words["row"]))
        .group_by("label", "word")
        .agg(articles=pl.col("row").n_unique())
        .filter(pl.col("articles") >= _FEWEST_STORED, word.str.contains(r"^\p{L}{2,12}$"))
        .filter(~word.is_in(stop_words))
        .sort("articles", "word", descending=[True, False])
        .group_by("label")
        .head(_WORDS_A_CLASS)
    )
    sizes = labels.to_frame("label").group_by("label").len("articles")
    return pl.concat([counts, sizes], how="diagonal_relaxed").cast(WORD_COUNTS)


def rising_words(today: pl.DataFrame, earlier: pl.DataFrame, *, top: int) -> pl.DataFrame:
    """`label`, `word` and `articles`, the clearest rise first. Both are stacked `count_words`."""
    articles, is_total = pl.col("articles"), pl.col("word").is_null()
    now = today.group_by("label", "word").agg(articles.sum())
    before = earlier.group_by("label", "word").agg(earlier=articles.sum(), batches=pl.len())
    found = (
        now.join(now.filter(is_total).select("label", size="articles"), on="label")
        .join(before.filter(is_total).drop("word"), on="label")
        .join(before, on=["label", "word"], how="left", suffix="_with")
        .filter(~is_total)
        .fill_null(0)
    )
    # A batch that does not list a word may still have had it once.
    most = (found["earlier_with"] + found["batches"] - found["batches_with"]).to_numpy()
    hits, size, earlier_size = (found[name].to_numpy() for name in ("articles", "size", "earlier"))
    margin = wilson(hits, size)[0] - wilson(most, earlier_size)[1]
    return (
        found.with_columns(margin=margin)
        .filter((margin > 0) & (hits * earlier_size >= _LEAST_RISE * most * size))
        .sort("label", "margin", "word", descending=[False, True, False])
        .group_by("label", maintain_order=True)
        .head(top)
        .select("label", "word", "articles")
    )
