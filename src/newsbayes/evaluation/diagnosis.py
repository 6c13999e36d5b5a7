"""Everything that the error report says of judged articles, worked out once."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes.evaluation import causes, scores
from newsbayes.evaluation.causes import CAUSES, IS_WRONG, Cause
from newsbayes.evaluation.evidence import explain_errors
from newsbayes.evaluation.judged import Judged
from newsbayes.evaluation.scores import Scorecard
from newsbayes.evaluation.sets import SetErrors
from newsbayes.evaluation.targets import Outcome, target_outcomes
from newsbayes.evaluation.words import cut_words, error_words, lead_words, piece_runs
from newsbayes.models.card import Scores
from newsbayes.models.metrics import confusion
from newsbayes.models.thresholds import Decisions

# Remedies are drawn from the folds before this one, so that the others can measure them.
FIRST_TRIAL_FOLD = 3
EXCERPT_CHARS = 200
PRECISIONS = (0.8, 0.9, 0.95, 0.98, 0.99)

# Spelling out an article's terms costs far more than scoring it.
_EXPLAINED_ERRORS, _EXPLAINED_CHARS, _LONGEST_EXPLAINED = 300, 50_000, 20_000
_LONG_CHARS = 500
_PHRASES_A_SIDE = 5


@dataclass(frozen=True)
class Diagnosis:
    judged: Judged
    scores: Scores
    matrix: NDArray[np.int64]
    scorecard: Scorecard
    without_copies: Scorecard | None
    """Of the rows that copy no training article, if some do and some do not."""
    baselines: dict[str, Scorecard]
    parents: Scorecard | None
    """Where classes have parents."""
    sets: SetErrors | None
    """Where articles have several classes."""
    review_share: float
    targets: tuple[Outcome, ...]
    precision_recall: pl.DataFrame
    recalls_left: dict[str, list[float | None]]
    """For each class, at each of `PRECISIONS`."""
    reliability: pl.DataFrame
    acceptance: pl.DataFrame
    articles: pl.DataFrame
    """A row for each of `judged`."""
    errors: pl.DataFrame
    """The articles that are wrong, with their `causes` and `details`, the most confident first."""
    explained: pl.DataFrame
    """Errors from as many pairs as fit, with what `explain_errors` adds."""
    pairs: pl.DataFrame
    """`label`, `predicted`, `errors` and the label's `support`, the most errors first."""
    cause_counts: dict[Cause, int]
    conflicts: pl.DataFrame
    cut_words: pl.DataFrame
    thin_classes: dict[str, int]
    error_words: pl.DataFrame

    def blamed_on(self, cause: Cause) -> pl.DataFrame:
        """The errors of this cause."""
        return self.errors.filter(pl.col("causes").list.contains(cause))

    def most_confused_classes(self, count: int) -> list[int]:
        """The indices, in order, of the classes that take part in the most errors."""
        errors = self.matrix.sum(axis=0) + self.matrix.sum(axis=1) - 2 * self.matrix.diagonal()
        return sorted(np.argsort(-errors, kind="stable")[:count].tolist())


def fair_part(judged: Judged) -> Judged:
    """The articles, without those that were labelled because they were hard."""
    if judged.fair.all():
        return judged
    rows = np.flatnonzero(judged.fair)
    return replace(
        judged,
        table=judged.table[rows],
        decisions=Decisions(*(getattr(judged.decisions, f.name)[rows] for f in fields(Decisions))),
        model_for=lambda fold, own: judged.model_for(fold, rows[own]),
    )


def suggesting(articles: pl.DataFrame) -> pl.DataFrame:
    """The articles that remedies may be drawn from."""
    return articles.filter(pl.col("fold") < FIRST_TRIAL_FOLD, ~pl.col("is_copy"))


def diagnose(judged: Judged, baselines: Mapping[str, NDArray[np.integer]]) -> Diagnosis:
    """The diagnosis of at least one article. `baselines` holds other classifiers' predictions."""
    true, predicted, classes = judged.true, judged.predicted, judged.classes
    articles, words = _articles(judged), lead_words(judged.table)
    runs, conflicts = piece_runs(words), causes.conflicts(articles)
    cut = cut_words(words, runs, suggesting(articles).select("row", "group", "label"))
    thin = causes.thin_classes(judged)
    blamed: dict[Cause, pl.DataFrame] = {
        "too_short": causes.too_short(articles),
        "doubtful_label": causes.doubtful_label(judged, articles, conflicts, thin),
        "thin_class": causes.thin_class(articles, thin),
        "cut_word": causes.cut_word(articles, runs, cut),
        "lost_negation": causes.lost_negation(articles, words, causes.stopped_negations(judged)),
    }
    errors = _with_causes(articles.filter(IS_WRONG), blamed)
    counts = Counter[str](errors["causes"].explode().drop_nulls())

    def scorecard(labels: NDArray[np.integer], answers: NDArray[np.integer]) -> Scorecard:
        return Scorecard.of(confusion(labels, answers, len(classes)), classes)

    judgement = judged.judgement
    fresh = ~articles["is_copy"].to_numpy()
    has_both = fresh.any() and not fresh.all()
    curves = scores.precision_recall(judged.decisions.probabilities, judged.members, classes)
    return Diagnosis(
        judged=judged,
        scores=judged.scores,
        matrix=confusion(true, predicted, len(classes)),
        scorecard=scorecard(true, predicted),
        without_copies=scorecard(true[fresh], predicted[fresh]) if has_both else None,
        baselines={
            name: scorecard(true, judged.judgement.credited(answers))
            for name, answers in baselines.items()
        },
        parents=Scorecard.of(judgement.parent_matrix(judged.fair), judgement.tree.parents)
        if judgement.tree.is_child.any()
        else None,
        sets=SetErrors.of(judgement) if judgement.has_sets else None,
        review_share=float(judged.decisions.needs_review.mean()),
        targets=target_outcomes(judged),
        precision_recall=curves,
        recalls_left=scores.recalls_at(curves, PRECISIONS),
        reliability=scores.reliability(judged.confidence, true == predicted),
        acceptance=scores.acceptance(judged.confidence, true == predicted),
        articles=articles,
        errors=errors,
        explained=_explained(judged, errors),
        pairs=errors.group_by("label", "predicted")
        .len("errors")
        .join(articles.group_by("label").len("support"), on="label")
        .sort("errors", "label", "predicted", descending=[True, False, False]),
        cause_counts={cause: counts[cause] for cause in CAUSES},
        conflicts=conflicts,
        cut_words=cut,
        thin_classes=thin,
        error_words=error_words(articles, words),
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
        is_checked=pl.col("is_checked") if "is_checked" in judged.table else pl.lit(False),
        predicted=pl.Series(judged.classes).gather(judged.predicted),
        confidence=judged.confidence,
        chars=pl.col("text").str.len_chars(),
        excerpt=pl.col("text").str.head(EXCERPT_CHARS),
    )


def _with_causes(errors: pl.DataFrame, blamed: dict[Cause, pl.DataFrame]) -> pl.DataFrame:
    fits = pl.concat(rows.with_columns(cause=pl.lit(cause)) for cause, rows in blamed.items())
    by_row = fits.group_by("row").agg(causes="cause", details="detail")
    return (
        errors.join(by_row, on="row", how="left")
        .with_columns(
            pl.col("causes").fill_null(["unexplained"]),
            pl.col("details").fill_null(pl.lit([None], pl.List(pl.String))),
        )
        .sort("confidence", "row", descending=[True, False])
    )


def _explained(judged: Judged, errors: pl.DataFrame) -> pl.DataFrame:
    pair = ("label", "predicted")
    # Large pairs get more turns than small ones. In a pair, long texts wait for the others;
    # beyond that, ids are hashes, so their order is a fair draw.
    turn = (pl.int_range(pl.len()).over(pair) + 0.1) / pl.len().over(pair)
    chosen = (
        errors.filter(pl.col("chars") <= _LONGEST_EXPLAINED)
        .sort(pl.col("chars") // _LONG_CHARS, "article_id", "row")
        .sort(turn, "row")
        .head(_EXPLAINED_ERRORS)
        .filter(pl.col("chars").cum_sum() <= _EXPLAINED_CHARS)
    )
    if chosen.is_empty():
        return chosen
    rows = chosen["row"].to_numpy()
    evidence = explain_errors(judged, rows, chars=EXCERPT_CHARS, top=_PHRASES_A_SIDE)
    return chosen.join(evidence, on="row")
