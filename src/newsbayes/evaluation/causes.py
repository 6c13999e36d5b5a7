"""Why errors happen. A rule blames only what the data shows to go with errors."""

from typing import Literal, get_args

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes.evaluation.judged import Judged
from newsbayes.models.filing.tree import Tree
from newsbayes.models.intervals import Estimate, wilson
from newsbayes.models.metrics import Values
from newsbayes.models.thresholds import as_main
from newsbayes.text.word_lists import NEGATIONS

Cause = Literal[
    "too_short", "doubtful_label", "thin_class", "cut_word", "lost_negation", "unexplained"
]
CAUSES: tuple[Cause, ...] = get_args(Cause)

SHORT_CHARS = 100
NEGATION_RATIO = 4
# Labels that are wrong at random spread over all other classes, so the odds grow with their number.
ODDS_PER_CLASS = 5
# Wrong labels lower every calibrated confidence, so the bar is the model's own usual level.
USUAL_QUANTILE = 0.2
_THIN_SHARE = 0.5  # of the mean class

# Each rule returns the `row` of the errors that it blames, with the `detail` that made it fit:
# a length, a copy's label, a class's size, a word's pieces or the negations.
BLAMED = pl.Schema({"row": pl.Int64, "detail": pl.String})
IS_WRONG = pl.col("label") != pl.col("predicted")


def too_short(articles: pl.DataFrame) -> pl.DataFrame:
    chars = pl.col("chars")
    is_short = (chars < SHORT_CHARS) & (chars < chars.median() / 2)
    short = articles.filter(is_short)
    if not _error_rate(short).is_above(_error_rate(articles.filter(~is_short))):
        return BLAMED.to_frame()
    return short.filter(IS_WRONG).select("row", detail=chars.cast(pl.String))


def enough_articles(judged: Judged) -> int:
    """The size from which a class no longer counts as small."""
    return int(np.ceil(_THIN_SHARE * np.mean(judged.card.class_sizes)))


def thin_classes(judged: Judged) -> dict[str, int]:
    """The thinly covered classes and their training articles, fewest first."""
    sizes = np.zeros(len(judged.classes), np.int64)
    sizes[: len(judged.card.classes)] = judged.card.class_sizes
    is_small, wrong = sizes < enough_articles(judged), judged.true != judged.predicted
    support, errors = (
        np.bincount(t, minlength=len(sizes)) for t in (judged.true, judged.true[wrong])
    )
    usual = Estimate.of_mask(wrong[~is_small[judged.true]])
    is_thin = (sizes == 0) | (is_small & (wilson(errors, support)[0] > usual.high))
    order = np.argsort(sizes, kind="stable")
    return {judged.classes[index]: int(sizes[index]) for index in order[is_thin[order]]}


def thin_class(articles: pl.DataFrame, thin: dict[str, int]) -> pl.DataFrame:
    size = pl.col("label").replace_strict(thin, default=None, return_dtype=pl.Int64)
    blamed = articles.filter(IS_WRONG, size.is_not_null())
    return blamed.select("row", detail=size.cast(pl.String))


def is_contradicted(probabilities: Values, true: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Which labels the model contradicts as surely as it usually is right.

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
    """The unchecked rows whose exact or near copies have `other_labels`, group by group."""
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
        rows.filter(~pl.col("is_checked"))
        .join(given, on="group")
        .with_columns(
            other_labels=pl.col("given").list.set_difference(pl.concat_list("label")).list.sort(),
            copies=pl.when(pl.col("rivals").list.len() > 0)
            .then(pl.lit("exact"))
            .otherwise(pl.lit("near")),
        )
        .drop("given")
        .sort("group", "row")
    )


def doubtful_label(
    judged: Judged, articles: pl.DataFrame, conflicts: pl.DataFrame, thin: dict[str, int]
) -> pl.DataFrame:
    copied = conflicts.filter(pl.col("other_labels").list.contains(pl.col("predicted")))
    has_copy = pl.col("row").is_in(copied["row"].implode())
    contradicted = pl.lit(pl.Series(is_contradicted(_at_the_labels_level(judged), judged.true)))
    blamed = articles.filter(
        IS_WRONG,
        ~pl.col("is_checked"),
        has_copy | (contradicted & ~pl.col("label").is_in(list(thin))),
    )
    return blamed.select("row", detail=pl.when(has_copy).then("predicted"))


def cut_word(articles: pl.DataFrame, runs: pl.DataFrame, found: pl.DataFrame) -> pl.DataFrame:
    held = articles.filter(IS_WRONG).join(runs, on="row").join(found, on=["pieces", "label"])
    misled = held.filter(pl.col("misleads").list.contains(pl.col("predicted")))
    return misled.group_by("row").agg(detail=pl.col("pieces").unique().sort().str.join(" "))


def stopped_negations(judged: Judged) -> list[str]:
    return sorted(NEGATIONS.intersection(judged.card.text.stop_words))


def lost_negation(articles: pl.DataFrame, words: pl.DataFrame, lost: list[str]) -> pl.DataFrame:
    held = words.filter(pl.col("word").is_in(lost)).group_by("row")
    negations = held.agg(detail=pl.col("word").unique().sort().str.join(" "))
    articles = articles.join(negations, on="row", how="left")
    articles = articles.with_columns(is_negated=pl.col("detail").is_not_null())
    classes = articles.group_by("label").agg(size=pl.len(), negated=pl.col("is_negated").sum())
    errors = articles.filter(IS_WRONG)

    def alike(side: str) -> tuple[NDArray[np.integer], NDArray[np.integer]]:
        """How many articles of that class are as negated as the error is, and of how many."""
        rows = errors.join(
            classes, left_on=side, right_on="label", how="left", maintain_order="left"
        )
        size, negated = (rows[name].fill_null(0).to_numpy() for name in ("size", "negated"))
        return np.where(rows["is_negated"].to_numpy(), negated, size - negated), size

    (own, own_size), (other, other_size) = alike("label"), alike("predicted")
    is_clear = wilson(own, own_size)[0] > wilson(other, other_size)[1]
    is_large = own / own_size >= NEGATION_RATIO * other / np.maximum(other_size, 1)
    blamed = errors.filter(is_clear & is_large)
    return blamed.select("row", "detail")


def _at_the_labels_level(judged: Judged) -> Values:
    """The main class's probabilities. A label that names a parent has those of its children."""
    probabilities = as_main(judged.decisions.probabilities, judged.card.never_main)
    tree = Tree.of(judged.card.classes)
    for child in np.flatnonzero(tree.is_divided[tree.bare] & tree.is_child):
        rows = judged.true == tree.bare[child]
        probabilities[rows, tree.bare[child]] += probabilities[rows, child]
        probabilities[rows, child] = 0
    return probabilities


def _error_rate(articles: pl.DataFrame) -> Estimate:
    return Estimate.of_share(articles.filter(IS_WRONG).height, articles.height)
