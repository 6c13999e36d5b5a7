"""How likely an article is to belong to no class, and what that does to its probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes.features.sketches import opening_keys
from newsbayes.models.card import ForeignCard
from newsbayes.models.folds import FOLDS
from newsbayes.models.linear import LinearModel, ViewWeights
from newsbayes.models.scorers.naive_bayes import Floats

# Without an audit, the crawl backs none where the labels' odds for it, times this, would win.
_NONE_LEAD = 10


@dataclass(frozen=True)
class Opinion:
    """What the model of the labels says of some articles. The arrays are (n_articles,)."""

    of_none: Floats
    of_checked: Floats
    """The probability of the classes that have labels enough to hold the crawl against."""
    confidence: Floats
    """That of the likeliest real class, given that the article has one."""
    likeliest: NDArray[np.intp]

    @classmethod
    def of(cls, probabilities: Floats, none: int | None, is_checked: NDArray[np.bool_]) -> Self:
        is_real = np.arange(probabilities.shape[1]) != none
        real = probabilities * is_real
        return cls(
            (probabilities * ~is_real).sum(axis=1),
            (probabilities * is_checked).sum(axis=1),
            real.max(axis=1) / np.maximum(real.sum(axis=1), 1e-12),
            real.argmax(axis=1),
        )

    @property
    def log_odds(self) -> Floats:
        """(n_articles, 2) Of the confidence, and of none."""
        return np.column_stack([logit(self.confidence, 0.001), logit(self.of_none, 0.0001)])


def logit(probabilities: Floats, margin: float) -> Floats:
    held = np.clip(probabilities, margin, 1 - margin)
    return np.asarray(np.log(held / (1 - held)))


def sigmoid(log_odds: Floats) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))


def text_folds(tokens: pl.DataFrame) -> NDArray[np.intp]:
    """Each article's fold, from its text alone. Near-copies mostly share one."""
    return np.asarray((opening_keys(tokens) >> 16) % FOLDS, np.intp)


def detector_of(
    card: ForeignCard, views: Sequence[ViewWeights], stop_words: tuple[str, ...]
) -> LinearModel:
    """The detector of a card and its arrays. It has a column for each fold that it left out."""
    bias = np.full(FOLDS, card.intercept, np.float32)
    return LinearModel(views, bias, card.articles, "sublinear-l2", "all", stop_words)


def held_out_scores(detector: LinearModel, tokens: pl.DataFrame) -> Floats:
    """Each article's score from the detector's column that left its fold out.

    The articles that a model scores are often the very crawl that it read, and a detector that had
    read an article would call it foreign for that alone.
    """
    return np.asarray(detector.logits(tokens)[0][np.arange(tokens.height), text_folds(tokens)])


def foreign_mass(
    card: ForeignCard, none: int | None, probabilities: Floats, scores: Floats
) -> Floats:
    """(n_articles, n_classes) What each class's probability loses to foreign subjects."""
    is_checked = np.array(card.is_checked)
    opinion = Opinion.of(probabilities, none, is_checked)
    foreign = sigmoid(scores + (opinion.log_odds * card.slopes).sum(axis=1))
    return np.asarray(probabilities * is_checked * foreign[:, None])


def allow_for(
    card: ForeignCard, none: int | None, probabilities: Floats, lost: Floats
) -> NDArray[np.float64]:
    """The probabilities, with what was `lost` given to none as far as people's answers back that.

    The rest is doubt, which all classes share alike. Newer news looks foreign too, so the crawl
    alone can send an article to review, but never to none.
    """
    result, doubt = np.asarray(probabilities - lost, np.float64), lost.sum(axis=1)
    doubt /= np.maximum(probabilities.sum(axis=1), 1)  # where an article has several classes
    if none is not None:
        lead = _NONE_LEAD * probabilities[:, none]
        backed = np.maximum(lead / (lead + 1 - probabilities[:, none]), card.confirmed)
        result[:, none] += doubt * backed
        doubt = doubt * (1 - backed)
    result += doubt[:, None] / result.shape[1]
    return result
