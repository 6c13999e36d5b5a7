"""Why errors happen. A rule blames only what the data shows to go with errors."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes.evaluation.doubts import ODDS_PER_CLASS, USUAL_QUANTILE, is_contradicted
from newsbayes.evaluation.judged import Judged
from newsbayes.evaluation.words import LEAD_TOKENS, LEAST_ARTICLES, LEAST_PURITY
from newsbayes.models.intervals import Estimate, wilson
from newsbayes.text.word_lists import NEGATIONS

_SHORT_CHARS = 100
_THIN_SHARE = 0.5  # of the mean class
_NEGATION_RATIO = 4


@dataclass(frozen=True)
class Cause:
    key: str
    name: str
    rule: str


SHORT = Cause(
    "too_short",
    "Too short",
    f"The text has under {_SHORT_CHARS} characters and under half the median length, and such "
    "texts err clearly more often than the others.",
)
DOUBTFUL = Cause(
    "doubtful_label",
    "Doubtful label",
    "A copy of the article has the predicted label. Or, unless the class is thinly covered, the "
    f"model is surer of its answer than of {USUAL_QUANTILE:.0%} of its right ones, and its odds "
    f"against the label are at least {ODDS_PER_CLASS} × (classes − 1) to one.",
)
THIN = Cause(
    "thin_class",
    "Thinly covered class",
    "The label's class has under half the training articles of the mean class, and errs clearly "
    "more often than the larger classes; or the model does not know the label at all.",
)
CUT = Cause(
    "cut_word",
    "Domain word cut apart",
    f"The first {LEAD_TOKENS} tokens hold a word that the segmenter cuts into pieces. It "
    f"opens at least {LEAST_ARTICLES} articles of the label's class and {LEAST_PURITY:.0%} of "
    "its articles are there, while one of its pieces is otherwise typical of the predicted class.",
)
NEGATION = Cause(
    "lost_negation",
    "Negation lost as a stop word",
    f"The stop words include negations. Having one in the first {LEAD_TOKENS} tokens, or "
    f"lacking one, is clearly and at least {_NEGATION_RATIO} times as common in the label's class "
    "as in the predicted one, and the text is on its label's side.",
)
CAUSES = (SHORT, DOUBTFUL, THIN, CUT, NEGATION)
UNEXPLAINED = Cause("unexplained", "Unexplained", "No rule above fits.")

# Each rule returns the `row` of the errors that it blames, with the `detail` that made it fit.
BLAMED = pl.Schema({"row": pl.Int64, "detail": pl.String})
IS_WRONG = pl.col("label") != pl.col("predicted")


def too_short(articles: pl.DataFrame) -> pl.DataFrame:
    chars = pl.col("chars")
    is_short = (chars < _SHORT_CHARS) & (chars < chars.median() / 2)
    short = articles.filter(is_short)
    if not _error_rate(short).is_above(_error_rate(articles.filter(~is_short))):
        return BLAMED.to_frame()
    return short.filter(IS_WRONG).select("row", detail=pl.format("{} characters", chars))


def enough_articles(judged: Judged) -> int:
    """The size from which a class no longer counts as small."""
    return int(np.ceil(_THIN_SHARE * np.mean(judged.card.class_sizes)))


def thin_classes(judged: Judged) -> dict[str, int]:
    """With the training articles that each has, fewest first."""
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
    return blamed.select("row", detail=pl.format("{} in training", size))


def doubtful_label(
    judged: Judged, articles: pl.DataFrame, conflicts: pl.DataFrame, thin: dict[str, int]
) -> pl.DataFrame:
    copied = conflicts.filter(pl.col("other_labels").list.contains(pl.col("predicted")))
    has_copy = pl.col("row").is_in(copied["row"].implode())
    contradicted = pl.lit(pl.Series(is_contradicted(judged.decisions.probabilities, judged.true)))
    blamed = articles.filter(
        IS_WRONG, has_copy | (contradicted & ~pl.col("label").is_in(list(thin)))
    )
    return blamed.select("row", detail=pl.when(has_copy).then("a copy has " + pl.col("predicted")))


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
    is_large = own / own_size >= _NEGATION_RATIO * other / np.maximum(other_size, 1)
    blamed = errors.filter(is_clear & is_large)
    return blamed.select("row", pl.col("detail").fill_null("lacks the other class's negation"))


def _error_rate(articles: pl.DataFrame) -> Estimate:
    return Estimate.of_share(articles.filter(IS_WRONG).height, articles.height)
