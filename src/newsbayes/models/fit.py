"""The one `fit`: from counts and a sample to a model and its out-of-fold results."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version

import numpy as np
import polars as pl
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from newsbayes.features.views import WORDS
from newsbayes.models.card import (
    MODEL_FORMAT_VERSION,
    Baseline,
    ModelCard,
    ScorerCard,
    Scores,
    ViewCard,
)
from newsbayes.models.crawl.fit import for_the_crawl
from newsbayes.models.familiar import Familiar
from newsbayes.models.linear import LinearModel, ViewWeights
from newsbayes.models.model import Model
from newsbayes.models.scorers.cross_validation import CrossValidation, cross_validate
from newsbayes.models.scorers.stacked import SMOOTHING
from newsbayes.models.thresholds import Decisions, choose_thresholds, decide
from newsbayes.models.training import Training, check_classes, is_fair
from newsbayes.models.unlabelled.with_pool import WithPool, with_pool


@dataclass(frozen=True)
class Fit:
    """A model, and its `decisions` for a `sample` whose labels played no part in their own.

    Those are the labels' own decisions, at the folds' thresholds: the crawl has no part in a score.
    """

    model: Model
    sample: pl.DataFrame
    decisions: Decisions
    held_out_model: Callable[[int, NDArray[np.intp]], LinearModel]
    """The model that scored a fold, good for the given rows of the sample only."""
    validation: CrossValidation | None
    """The results of the labels alone. It takes two labelled classes."""


def fit(training: Training, *, workers: int) -> Fit:
    """The model of the labels and, where there are any, the pool, the crawl and the audits."""
    classes, sample, true = training.all_classes, training.sample, training.true
    check_classes(classes, training.keywords, training.recipe)
    result: CrossValidation | WithPool
    # BLAS sums in an order that depends on its threads; the model must not.
    with threadpool_limits(1), ThreadPoolExecutor(workers) as threads:
        validation = cross_validate(training, threads) if len(training.classes) > 1 else None
        if validation and training.pool.is_empty():
            result, pooled, linear = validation, None, validation.whole_model(threads)
        else:
            result = pooled = with_pool(training, validation, threads)
            linear = pooled.linear

    probabilities, targets = result.probabilities, training.recipe.targets
    thresholds = choose_thresholds(probabilities, true, classes, targets, has_pool=bool(pooled))
    familiar = pooled.familiar if pooled else Familiar.of(sample["text"], result.familiarity)
    unfamiliar = familiar.unfamiliar(sample["text"], result.familiarity)
    decisions = decide(probabilities, unfamiliar, classes, thresholds)
    fair = is_fair(sample)
    seen = pooled.seen if pooled else None
    card = ModelCard(
        format_version=MODEL_FORMAT_VERSION if seen else 1,
        version=training.version,
        created_at=datetime.now(UTC),
        libraries={name: version(name) for name in ("newsbayes", training.text.engine, "opencc")},
        recipe=training.recipe,
        text=training.text,
        classes=classes,
        class_sizes=tuple(training.class_sizes.get(name, 0) for name in classes),
        views=tuple(_view_card(training, part) for part in linear.views),
        scorers=_scorer_cards(validation) if validation else (),
        weighting=linear.weighting,
        parts_of_speech=linear.parts_of_speech,
        bias=linear.bias.tolist(),
        calibration=result.calibration,
        thresholds=thresholds,
        scores=Scores.of(
            true[fair], decisions.predicted[fair], decisions.confidence[fair], len(classes)
        ),
        baseline=pooled.baseline if pooled else _baseline(training, decisions),
        pool=pooled.card if pooled else None,
        familiar=familiar,
        seen=seen,
    )
    sample = sample.with_columns(pl.Series("class", true))
    with threadpool_limits(1):
        model = for_the_crawl(Model(card, linear), training, decisions)
    return Fit(model, sample, decisions, result.held_out_model, validation)


def _view_card(training: Training, part: ViewWeights) -> ViewCard:
    counts = training.counts.get(part.view)
    min_df = counts.vocabulary.min_df if counts else 1
    return ViewCard(view=part.view, terms=len(part.keys), min_df=min_df)


def _scorer_cards(validation: CrossValidation) -> tuple[ScorerCard, ...]:
    weights = zip(validation.estimator.scorers, validation.combiners[-1].weights, strict=True)
    return tuple(
        ScorerCard(name=name, smoothing=SMOOTHING.get(name.partition("/")[2]), weight=weight)
        for name, weight in weights
    )


def _baseline(training: Training, decisions: Decisions) -> Baseline:
    predicted = np.bincount(decisions.predicted, minlength=len(training.classes))
    return Baseline(
        unseen_words=training.counts[WORDS].unseen_share,
        mean_confidence=float(decisions.confidence.mean()),
        class_shares=(predicted / predicted.sum()).tolist(),
    )
