"""The one `fit`: from counts and a sample to a model and its out-of-fold results."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from newsbayes.models.card import Baseline, ModelCard, ScorerCard, Scores, ViewCard
from newsbayes.models.cross_validation import CrossValidation, cross_validate
from newsbayes.models.model import Model
from newsbayes.models.stacked import SMOOTHING
from newsbayes.models.thresholds import Decisions, choose_thresholds, decide
from newsbayes.models.training import Training


@dataclass(frozen=True)
class Fit:
    """A model, and its `decisions` for a `sample` whose labels played no part in their own."""

    model: Model
    sample: pl.DataFrame
    decisions: Decisions
    validation: CrossValidation


def fit(training: Training, *, workers: int) -> Fit:
    # BLAS sums in an order that depends on its threads; the model must not.
    with threadpool_limits(1), ThreadPoolExecutor(workers) as threads:
        validation = cross_validate(training, threads)
        linear = validation.whole_model(threads)

    classes, probabilities = training.classes, validation.probabilities
    true = training.sample["class"].to_numpy()
    thresholds = choose_thresholds(probabilities, true, classes, training.recipe.targets)
    decisions = decide(probabilities, validation.familiarity.known_words == 0, classes, thresholds)
    shares = np.bincount(decisions.predicted, minlength=len(classes)) / len(true)
    weights = zip(validation.estimator.scorers, validation.combiners[-1].weights, strict=True)
    card = ModelCard(
        version=training.version,
        created_at=datetime.now(UTC),
        libraries={name: version(name) for name in ("newsbayes", training.text.engine, "opencc")},
        recipe=training.recipe,
        text=training.text,
        classes=classes,
        class_sizes=next(iter(training.vocabularies.values())).class_sizes.tolist(),
        views=tuple(
            ViewCard(view=part.view, terms=len(part.keys), min_df=vocabulary.min_df)
            for part, vocabulary in zip(linear.views, validation.vocabularies.values(), strict=True)
        ),
        scorers=tuple(
            ScorerCard(name=name, smoothing=SMOOTHING.get(name.partition("/")[2]), weight=weight)
            for name, weight in weights
        ),
        weighting=linear.weighting,
        parts_of_speech=linear.parts_of_speech,
        bias=linear.bias.tolist(),
        calibration=validation.calibration,
        thresholds=thresholds,
        scores=Scores.of(
            true, probabilities.argmax(axis=1), probabilities.max(axis=1), len(classes)
        ),
        baseline=Baseline(
            unseen_words=training.unseen_words,
            mean_confidence=float(decisions.confidence.mean()),
            class_shares=shares.tolist(),
        ),
    )
    return Fit(Model(card, linear), training.sample, decisions, validation)
