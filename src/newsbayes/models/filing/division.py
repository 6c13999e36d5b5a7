"""Share out the probability of a parent's own name among its children.

To the counts, a label that names only the parent is a class like any other. Here that class means
"one of these, not said which", so it is no evidence against any child.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from newsbayes.models.card import DividerCard
from newsbayes.models.linear import LinearModel, ViewWeights
from newsbayes.models.scorers.naive_bayes import Floats, log_posterior
from newsbayes.models.unlabelled.keywords import keyword_matches


def divider_of(
    card: DividerCard, views: Sequence[ViewWeights], stop_words: tuple[str, ...]
) -> LinearModel:
    bias = np.concatenate([division.bias for division in card.divisions], dtype=np.float32)
    return LinearModel(views, bias, card.articles, "sublinear-l2", "all", stop_words)


def divided(
    card: DividerCard,
    classes: Sequence[str],
    probabilities: Floats,
    scores: Floats,
    texts: pl.Series,
) -> NDArray[np.float64]:
    """(n_articles, n_classes), from the first classes' probabilities and the divider's scores."""
    whole = np.zeros((len(probabilities), len(classes)))
    whole[:, : probabilities.shape[1]] = probabilities
    for division, columns in zip(card.divisions, card.columns, strict=True):
        places = [classes.index(name) for name in division.outcomes]
        logits = scores[:, columns] + leads(whole[:, places], division.is_labelled) * division.heed
        keywords = {child.label: child.keywords for child in division.children if child.keywords}
        logits += keyword_matches(texts, division.outcomes, keywords) * division.keyword_weight
        of_parent, whole[:, places[-1]] = whole[:, places[-1:]], 0
        whole[:, places] += of_parent * np.exp(log_posterior(logits))
    return np.minimum(whole, 1)


def leads(probabilities: Floats, is_labelled: ArrayLike) -> Floats:
    """The centred log probabilities of the children that have labels, and zero for the rest."""
    logs = np.where(is_labelled, np.log(probabilities + 1e-9), 0)
    mean = logs.sum(axis=1, keepdims=True) / max(np.count_nonzero(is_labelled), 1)
    return np.where(is_labelled, logs - mean, 0)
