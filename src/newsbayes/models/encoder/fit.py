"""How far the encoder is heard beside the counts, and where. The labels decide, out of fold."""

from concurrent.futures import Executor
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes.models.card import MODEL_FORMAT_VERSION, EncoderCard
from newsbayes.models.crawl.foreign import sigmoid
from newsbayes.models.encoder.head import Space
from newsbayes.models.encoder.hearing import blended, head_scores, inputs_of, logits_of, sureness
from newsbayes.models.encoder.weights import Encoder
from newsbayes.models.folds import FOLDS
from newsbayes.models.model import Model
from newsbayes.models.scorers.calibration import Familiarity, calibrate_folds
from newsbayes.models.scorers.cross_validation import CrossValidation
from newsbayes.models.scorers.naive_bayes import Floats, log_posterior
from newsbayes.models.training import Training
from newsbayes.models.unlabelled.seen import Seen
from newsbayes.models.unlabelled.soft_counts import Table
from newsbayes.models.unlabelled.with_pool import WithPool, learned_pool, set_aside

# The weights of `inputs_of` until the labels say otherwise, and how far those may move them.
_PRIOR, _PRIOR_OF_SEVERAL = (0.4, 0.9), (1.0, 0.0, 0.0, 0.0)
_PRIOR_SPREAD = 0.3
# Not asking may cost this much accuracy, or this share of what the encoder adds.
_LEAST_LOSS, _SHARE_LOST = 0.001, 0.03
_TELLING_LABELS = 200  # fewer cannot show where the counts may be left alone


def with_encoder(
    model: Model,
    training: Training,
    space: Space,
    result: CrossValidation | WithPool,
    by_counts: NDArray[np.float64],
    threads: Executor,
) -> tuple[Model, NDArray[np.float64]]:
    """The model with its second reader, and what that makes of the folds' probabilities."""
    assert training.encoder
    guesses = result.guesses if isinstance(result, WithPool) else None
    is_several = model.card.several is not None
    fold_of, members = training.sample["fold"].to_numpy(), training.members[:, : by_counts.shape[1]]
    numbers = [*np.unique(fold_of).tolist(), FOLDS]

    def head(fold: int) -> Table:
        return space.head(fold_of != fold, members, guesses[fold] if guesses else None)

    *heads, whole = threads.map(head, numbers)
    scores = np.zeros(by_counts.shape, np.float32)
    for fold, held_out in zip(numbers, heads, strict=False):
        scores[fold_of == fold] = head_scores(held_out, space.vectors[fold_of == fold])
    inputs = inputs_of(by_counts, scores, is_several)

    def weigh(fold: int) -> tuple[float, ...]:
        return _weights(inputs[:, fold_of != fold], members[fold_of != fold], is_several)

    *by_fold, weights = threads.map(weigh, numbers)
    logits = np.zeros(by_counts.shape)
    for fold, own in zip(numbers, by_fold, strict=False):
        logits[fold_of == fold] = blended(inputs[:, fold_of == fold], own)
    calibration, both = None, np.asarray(sigmoid(logits), np.float64)
    if not is_several:
        calibration, both = calibrate_folds(
            logits, result.familiarity, training.true, fold_of, threads
        )
        least = {"least_coverage": model.card.calibration.least_coverage}
        calibration = calibration.model_copy(update=least)
    limit = _limit(by_counts, both, model.card.thresholds[0].threshold or 1, is_several)
    is_asked = sureness(by_counts) < limit
    card = EncoderCard(
        spec=training.encoder.spec,
        head=whole.astype("<f4").tobytes(),
        weights=weights,
        calibration=calibration,
        limit=limit,
        asked_share=float(is_asked.mean()) if len(is_asked) else 1,
    )
    card = card.model_copy(update={"seen": _seen(model, training, training.encoder, card)})
    model = model.changed(encoder=card, format_version=MODEL_FORMAT_VERSION)
    return replace(model, encoder=training.encoder), np.where(is_asked[:, None], both, by_counts)


def _seen(model: Model, training: Training, encoder: Encoder, card: EncoderCard) -> Seen | None:
    """The head too is surer of the pool's articles that it learned from than of new ones."""
    learned = learned_pool(encoder, training.pool)
    if not card.calibration or learned.is_empty() or training.sample.is_empty():
        return None

    def score(tokens: pl.DataFrame) -> tuple[Floats, Familiarity]:
        by_counts, familiarity = model.by_counts(tokens)
        return logits_of(card, encoder.vectors(tokens), by_counts), familiarity

    return Seen.of(score, card.calibration, learned, training.pool.head(set_aside(training.pool)))


def _weights(inputs: Floats, members: NDArray[np.bool_], is_several: bool) -> tuple[float, ...]:
    """The most probable weights. A class without labels says nothing of them."""
    from scipy.optimize import minimize

    prior, labelled = np.array(_PRIOR_OF_SEVERAL if is_several else _PRIOR), members.any(axis=0)
    if labelled.sum() < 2:
        return tuple(prior.tolist())
    inputs, truth = inputs[:, :, labelled], members[:, labelled]
    shares = truth / truth.sum(axis=1, keepdims=True)

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits = np.tensordot(weights, inputs, axes=1)
        if is_several:
            value, slope = (np.logaddexp(0, logits) - truth * logits).sum(), sigmoid(logits) - truth
        else:
            log_p = log_posterior(logits)
            value, slope = -(shares * log_p).sum(), np.exp(log_p) - shares
        away = (weights - prior) / _PRIOR_SPREAD
        return value + away @ away / 2, np.tensordot(inputs, slope, axes=2) + away / _PRIOR_SPREAD

    bounds = None if is_several else [(0, None)] * len(prior)
    return tuple(minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=bounds).x.tolist())


def _limit(by_counts: Floats, both: Floats, accepted: float, is_several: bool) -> float:
    """The sureness from which the counts are left alone.

    What a change of mind gains is taken from the calibrated probabilities, which are far steadier
    than a count of the few labels that it turns. Lifting an article over the confidence that is
    `accepted` gains too, since that spares a review.
    """
    if len(both) < _TELLING_LABELS:
        return 1.0
    rows, sure = np.arange(len(both)), sureness(by_counts)
    gains = both.max(axis=1) - both[rows, by_counts.argmax(axis=1)]
    gains += np.maximum(both.max(axis=1) - accepted, 0) * (by_counts.max(axis=1) < accepted)
    if is_several:
        gains += (np.abs(2 * both - 1) * ((both > 0.5) != (by_counts > 0.5))).sum(axis=1)
    order = np.argsort(-sure, kind="stable")
    allowed = max(_LEAST_LOSS * len(gains), _SHARE_LOST * gains.sum())
    spared = np.searchsorted(np.cumsum(gains[order]), allowed, side="right")
    return float(sure[order[spared - 1]]) if spared else 1.0
