"""Which articles the encoder is asked about, and what its answer does to their probabilities."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes.models.card import EncoderCard
from newsbayes.models.crawl.foreign import logit, sigmoid
from newsbayes.models.encoder.weights import Encoder, Vectors
from newsbayes.models.scorers.calibration import Familiarity
from newsbayes.models.scorers.naive_bayes import Floats, log_posterior

_MARGIN = 1e-4


def heard(
    card: EncoderCard,
    encoder: Encoder,
    tokens: pl.DataFrame,
    by_counts: NDArray[np.float64],
    familiarity: Familiarity,
) -> NDArray[np.float64]:
    """(n_articles, n_classes) The counts' probabilities, with a second opinion on the unsure."""
    is_asked = sureness(by_counts) < card.limit
    if not is_asked.any():
        return by_counts
    asked, probabilities = tokens.filter(is_asked), by_counts.copy()
    logits = logits_of(card, encoder.vectors(asked), by_counts[is_asked])
    if card.seen:
        logits = logits * card.seen.factors(asked)
    probabilities[is_asked] = (
        card.calibration.probabilities(logits, familiarity[is_asked])
        if card.calibration
        else sigmoid(logits)
    )
    return probabilities


def logits_of(card: EncoderCard, vectors: Vectors, by_counts: Floats) -> Floats:
    head = np.frombuffer(card.head, "<f4").reshape(-1, by_counts.shape[1])
    inputs = inputs_of(by_counts, head_scores(head, vectors), card.calibration is None)
    return blended(inputs, card.weights)


def sureness(probabilities: Floats) -> Floats:
    """(n_articles,) The confidence or, with several classes, that of the closest yes or no."""
    closest = np.maximum(probabilities, 1 - probabilities).min(axis=1)
    return np.asarray(np.minimum(probabilities.max(axis=1), closest))


def head_scores(head: Floats, vectors: Vectors) -> Floats:
    """(n_articles, n_classes) Centred. In double precision, a batch's rounding does not show."""
    scores = vectors.astype(np.float64) @ head[:-1] + head[-1]
    return np.asarray(scores - scores.mean(axis=1, keepdims=True), np.float32)


def inputs_of(by_counts: Floats, scores: Floats, is_several: bool) -> Floats:
    """(n_inputs, n_articles, n_classes) What the blend weighs. The counts come first."""
    if not is_several:
        return np.stack([np.log(np.maximum(by_counts, _MARGIN)), scores])
    competing = logit(np.exp(log_posterior(scores)), _MARGIN)
    return np.stack([logit(by_counts, _MARGIN), scores, competing, np.ones_like(scores)])


def blended(inputs: Floats, weights: tuple[float, ...]) -> Floats:
    return np.asarray(sum(weight * part for weight, part in zip(weights, inputs, strict=True)))
