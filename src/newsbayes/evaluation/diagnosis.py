"""Everything that the error report says of judged articles, worked out once."""

from collections import Counter

import polars as pl

from newsbayes.evaluation import causes, curves
from newsbayes.evaluation.causes import IS_WRONG, UNEXPLAINED, Cause
from newsbayes.evaluation.doubts import conflicts
from newsbayes.evaluation.judged import Judged
from newsbayes.evaluation.scorecard import Scorecard
from newsbayes.evaluation.targets import target_outcomes
from newsbayes.evaluation.words import cut_words, error_words, lead_words, piece_runs
from newsbayes.models.intervals import Estimate
from newsbayes.models.metrics import confusion

# Remedies are drawn from the folds before this one, so that the others can measure them.
FIRST_TRIAL_FOLD = 3

_EXCERPT_CHARS = 200
# Spelling out an article's terms costs far more than scoring it.
_LISTED_ERRORS, _LISTED_CHARS, _LONGEST_LISTED = 300, 50_000, 20_000
_LONG_CHARS = 500
_TERMS_A_SIDE = 5
# Many thousand words are tested at once, so an ordinary interval would let dozens through.
_WORDING_Z, _WORDING_ERRORS = 4.5, 5


class Diagnosis:
    """`articles` has a row for each of `judged`; `errors` adds their `causes` and `details`."""

    def __init__(self, judged: Judged) -> None:
        self.judged, self.scores = judged, judged.scores
        true, right = judged.true, judged.true == judged.predicted
        self.matrix = confusion(true, judged.predicted, len(judged.classes))
        self.scorecard = Scorecard.of(self.matrix, judged.classes)
        self.targets = target_outcomes(judged)
        self.precision_recall = curves.precision_recall(
            judged.decisions.probabilities, true, judged.card.classes
        )
        self.reliability = curves.reliability(judged.confidence, right)
        self.acceptance = curves.acceptance(judged.confidence, right)

        self.articles = articles = _articles(judged)
        self.conflicts = conflicts(articles)
        self.suggesting = articles.filter(pl.col("fold") < FIRST_TRIAL_FOLD, ~pl.col("is_copy"))
        words = lead_words(judged.table)
        runs = piece_runs(words)
        self.cut_words = cut_words(words, runs, self.suggesting.select("row", "group", "label"))
        self.thin_classes = causes.thin_classes(judged)
        self.wording = error_words(articles, words)
        blamed = {
            causes.SHORT: causes.too_short(articles),
            causes.DOUBTFUL: causes.doubtful_label(
                judged, articles, self.conflicts, self.thin_classes
            ),
            causes.THIN: causes.thin_class(articles, self.thin_classes),
            causes.CUT: causes.cut_word(articles, runs, self.cut_words),
            causes.NEGATION: causes.lost_negation(
                articles, words, causes.stopped_negations(judged)
            ),
        }
        self.errors = _with_causes(articles.filter(IS_WRONG), blamed)
        self.cause_counts = Counter[str](self.errors["causes"].explode().drop_nulls())
        self.pairs = (
            self.errors.group_by("label", "predicted")
            .len("errors")
            .join(articles.group_by("label").len("support"), on="label")
            .sort("errors", "label", "predicted", descending=[True, False, False])
        )

    def blamed_on(self, cause: Cause) -> pl.DataFrame:
        """Its errors, the most confident first."""
        return self.errors.filter(pl.col("causes").list.contains(cause.key))

    def without_copies(self) -> Scorecard | None:
        """The scores of the rows that copy no training article, if some do and some do not."""
        judged, fresh = self.judged, ~self.articles["is_copy"].to_numpy()
        if fresh.all() or not fresh.any():
            return None
        matrix = confusion(judged.true[fresh], judged.predicted[fresh], len(judged.classes))
        return Scorecard.of(matrix, judged.classes)

    def runner_up_is_right(self) -> Estimate:
        """Among the errors."""
        rows = self.errors["row"].to_numpy()
        return Estimate.of_mask(self.judged.runner_up[rows] == self.judged.true[rows])

    def listed(self) -> pl.DataFrame:
        """Errors from as many class pairs as fit, each with its `terms` and their weights."""
        pair = ("label", "predicted")
        # Large pairs get more turns than small ones. In a pair, long texts wait for the others;
        # beyond that, ids are hashes, so their order is a fair draw.
        turn = (pl.int_range(pl.len()).over(pair) + 0.1) / pl.len().over(pair)
        chosen = (
            self.errors.filter(pl.col("chars") <= _LONGEST_LISTED)
            .sort(pl.col("chars") // _LONG_CHARS, "article_id", "row")
            .sort(turn, "row")
            .head(_LISTED_ERRORS)
            .filter(pl.col("chars").cum_sum() <= _LISTED_CHARS)
        )
        evidence = self.judged.evidence(chosen["row"].to_numpy(), top=_TERMS_A_SIDE)
        terms = evidence.group_by("row").agg(terms=pl.struct("term", "weight"))
        return chosen.join(terms, on="row", how="left").sort(
            pl.len().over(pair), *pair, "confidence", descending=[True, False, False, True]
        )


def _articles(judged: Judged) -> pl.DataFrame:
    is_copy = pl.col("is_copy") if judged.kind == "evaluate" else pl.lit(False)
    return judged.table.select(
        "article_id",
        "label",
        "file",
        "position",
        "group",
        "fold",
        "rivals",
        row=pl.int_range(pl.len()),
        is_copy=is_copy,
        predicted=pl.Series(judged.classes).gather(judged.predicted),
        confidence=judged.confidence,
        chars=pl.col("text").str.len_chars(),
        excerpt=pl.col("text").str.head(_EXCERPT_CHARS),
    )


def _with_causes(errors: pl.DataFrame, blamed: dict[Cause, pl.DataFrame]) -> pl.DataFrame:
    fits = pl.concat(rows.with_columns(cause=pl.lit(c.key)) for c, rows in blamed.items())
    by_row = fits.group_by("row").agg(causes="cause", details="detail")
    return (
        errors.join(by_row, on="row", how="left")
        .with_columns(
            pl.col("causes").fill_null([UNEXPLAINED.key]),
            pl.col("details").fill_null(pl.lit([None], pl.List(pl.String))),
        )
        .sort("confidence", "row", descending=[True, False])
    )
