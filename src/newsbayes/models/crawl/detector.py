"""Learn which terms mark the crawl's foreign subjects, once without each fold.

The first reading sets the whole crawl against the labels (positive-unlabelled learning). Once an
audit has found foreign articles, a second one starts from them and spreads through the crawl, where
both sides are equally new. Only people's answers decide how far either reading is believed.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from newsbayes.models.card import ForeignCard, ViewCard
from newsbayes.models.crawl.foreign import Opinion, detector_of, sigmoid, text_folds
from newsbayes.models.crawl.logistic import intercept_for, most_probable
from newsbayes.models.crawl.shares import class_weights, foreign_share
from newsbayes.models.folds import FOLDS
from newsbayes.models.linear import LinearModel
from newsbayes.models.scorers.naive_bayes import Floats
from newsbayes.models.unlabelled.pool_terms import PLAIN_VIEWS, PoolTerms

_SMOOTHING = 0.3
_FEWEST_LABELS, _FEWEST_OF_A_CLASS = 20, 3
_MOST_OF_NONE = 0.25  # what all labels of none weigh, beside the crawl
_ROUNDS, _SHARPNESS, _AUDIT_WEIGHT = 3, 3.0, 5
# The log odds of a foreign subject, by the two readings in standard deviations and by the log odds
# of the confidence and of none: before any audit, as audits usually find them, and their spread.
_UNAUDITED = np.array([1.25, 0, -0.65, 0])
_AUDITED = np.array([0.3, 1.6, -0.4, 0.1])
_SPREAD = np.array([0.4, 0.6, 0.2, 0.15])
# How far those log odds may have moved since the stalest answers. Without this, the answers from
# before a subject arrived would speak against it.
_CHANGE = 2.5
_GUESS_ANSWERS = 5  # what the crawl's own estimate of its foreign share is worth


@dataclass(frozen=True)
class Rows:
    """Labelled articles and the crawl's. The arrays have a row an article."""

    tokens: pl.DataFrame
    probabilities: NDArray[np.float64]  # by the labels alone, and out of fold where it has one
    true: NDArray[np.int64]  # the main label, or -1 in the crawl
    members: NDArray[np.bool_]  # (n_articles, n_classes) all labels
    is_fair: NDArray[np.bool_]  # labelled, and not for being hard
    audit: Floats  # the weight of an audit's answer, or 0
    none: int | None

    @cached_property
    def is_crawl(self) -> NDArray[np.bool_]:
        return self.true < 0

    @cached_property
    def staleness(self) -> Floats:
        """Of each answer, from 0 for the latest to 1."""
        return np.asarray(1 - self.audit / (self.audit.max() or 1))

    @cached_property
    def is_none(self) -> NDArray[np.bool_]:
        return np.asarray(self.true == self.none)


@dataclass(frozen=True)
class Detector:
    card: ForeignCard
    linear: LinearModel  # a column a fold
    scores: Floats  # (n_articles,) of the rows, each from the column that left it out


@dataclass(frozen=True)
class _Reading:
    """A table of terms and its scores, with a column for each fold that is left out."""

    table: Floats  # (n_terms, FOLDS)
    scores: Floats  # (n_articles, FOLDS), each without the article's own counts


@dataclass(frozen=True)
class _Reader:
    vectors: sparse.csr_array
    squares: sparse.csr_array
    folds: NDArray[np.intp]

    def read(self, foreign: Floats, weights: Floats) -> _Reading:
        """P(foreign | term) - P(foreign), from how `foreign` each article is in each column."""
        counted = weights[:, None] * (self.folds[:, None] != np.arange(FOLDS))
        usual = (counted * foreign).sum(axis=0) / np.maximum(counted.sum(axis=0), 1e-9)
        leads = (counted * (foreign - usual)).astype(np.float32)
        inverse = 1 / (self.vectors.T @ counted.astype(np.float32) + np.float32(_SMOOTHING))
        table = self.vectors.T @ leads * inverse
        return _Reading(table, self.vectors @ table - self.squares @ inverse * leads)

    def held_out(self, reading: _Reading) -> Floats:
        return np.asarray(reading.scores[np.arange(len(self.folds)), self.folds], np.float64)

    def scaled(self, reading: _Reading, weights: Floats) -> _Reading:
        """So that the held-out scores of the articles with these weights have unit spread."""
        spread = np.float32(np.sqrt(np.cov(self.held_out(reading), aweights=weights)) + 1e-6)
        return _Reading(reading.table / spread, reading.scores / spread)


def fit_detector(rows: Rows, stop_words: tuple[str, ...]) -> Detector | None:
    """None where neither the crawl nor an audit shows a foreign subject."""
    n_classes = rows.probabilities.shape[1]
    is_checked = np.bincount(rows.true[rows.is_fair], minlength=n_classes) >= _FEWEST_OF_A_CLASS
    is_checked &= np.arange(n_classes) != rows.none
    opinion = Opinion.of(rows.probabilities, rows.none, is_checked)
    is_known = ~rows.is_crawl & is_checked[rows.true]
    is_usual, crawled = is_known & rows.is_fair, rows.is_crawl * opinion.of_checked
    if is_usual.sum() < _FEWEST_LABELS or crawled.sum() < _FEWEST_LABELS:
        return None
    known = is_known * class_weights(opinion, is_usual, rows.is_crawl, n_classes)[rows.true]
    nones = rows.is_none * min(1, _MOST_OF_NONE * crawled.sum() / max(rows.is_none.sum(), 1))

    terms = PoolTerms.of(rows.tokens, PLAIN_VIEWS, stop_words)
    reader = _Reader(terms.vectors, terms.vectors.power(2), text_folds(rows.tokens))
    sides = (known / known.sum() + (crawled + nones) / (crawled + nones).sum()) * len(known) / 2
    first = reader.scaled(reader.read(1.0 - is_known[:, None], sides), known * is_usual)
    share = foreign_share(reader.held_out(first), opinion.confidence, known * is_usual, crawled)
    found = float(rows.audit @ rows.is_none)
    if not share and not found:
        return None

    share = _audited_share(rows, opinion, share)
    second = (
        _spread(reader, first, rows, opinion, share, crawled, known + nones) if found else first
    )
    features = np.column_stack([reader.held_out(first), reader.held_out(second), opinion.log_odds])
    slopes, intercept = _believe(features, rows, opinion, share, crawled)
    table = (slopes[0] * first.table + slopes[1] * second.table).astype(np.float32)
    views = terms.as_weights(table)
    card = ForeignCard(
        views=tuple(ViewCard(view=part.view, terms=len(part.keys), min_df=1) for part in views),
        articles=len(known),
        intercept=intercept,
        slopes=slopes[2:].tolist(),
        is_checked=is_checked.tolist(),
        confirmed=found / (found + 1),
    )
    scores = features[:, :2] @ slopes[:2] + intercept
    return Detector(card, detector_of(card, views, stop_words), scores)


def _audited_share(rows: Rows, opinion: Opinion, guess: float) -> float:
    """The foreign share by the latest answers, less what the labels' own none already takes."""
    latest = rows.audit * (1 - rows.staleness) ** 2
    found = float(latest @ rows.is_none)
    unexplained = max(found - float(latest @ opinion.of_none), found / 4)
    answers = float(latest @ opinion.of_checked)
    return (unexplained + _GUESS_ANSWERS * guess) / (answers + _GUESS_ANSWERS)


def _spread(
    reader: _Reader,
    first: _Reading,
    rows: Rows,
    opinion: Opinion,
    share: float,
    crawled: Floats,
    labelled: Floats,
) -> _Reading:
    """Self-training on the crawl, with its foreign share held to the audits'.

    Each column works from its own scores alone. Otherwise an answer would come back to its own
    score by way of its neighbours, and the threshold would rest on guesses.
    """
    weights = np.where(rows.audit > 0, 1 + (_AUDIT_WEIGHT - 1) * rows.audit, labelled)
    weights = np.where(rows.is_crawl, crawled + opinion.of_none, weights)
    reading, sharpness = first, _UNAUDITED[0]
    of_none = opinion.of_none[:, None]
    for _ in range(_ROUNDS):
        log_odds = sharpness * reading.scores + _UNAUDITED[2] * opinion.log_odds[:, :1]
        log_odds += [intercept_for(share, column, crawled) for column in log_odds.T]
        guesses = of_none + (1 - of_none) * sigmoid(log_odds)
        foreign = np.where(rows.is_crawl[:, None], guesses, rows.is_none[:, None])
        reading = reader.scaled(reader.read(foreign, weights), rows.is_crawl.astype(np.float64))
        sharpness = _SHARPNESS
    return reading


def _believe(
    features: Floats, rows: Rows, opinion: Opinion, share: float, crawled: Floats
) -> tuple[Floats, float]:
    """The features' slopes and the intercept: as they usually are, then as the audits have them."""
    found = rows.audit @ rows.is_none
    slopes = _UNAUDITED + (_AUDITED - _UNAUDITED) * found / (found + 2 * _GUESS_ANSWERS)
    centre = np.average(features, axis=0, weights=crawled)
    intercept = intercept_for(share, (features - centre) @ slopes, crawled)
    asked = rows.audit > 0
    fitted = most_probable(
        np.column_stack([features - centre, rows.staleness**2, np.ones(len(asked))])[asked],
        rows.is_none[asked],
        rows.audit[asked] * (opinion.of_checked + opinion.of_none)[asked],
        [*slopes, 0, intercept],
        [*_SPREAD, _CHANGE, 1],
        opinion.of_none[asked],
    )
    return fitted[:-2], float(fitted[-1] - centre @ fitted[:-2])
