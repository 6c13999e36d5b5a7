"""The model that the counts give, of the labels and any pool. It has no thresholds yet."""

from concurrent.futures import Executor
from datetime import UTC, datetime
from importlib.metadata import version

from newsbayes.features.views import WORDS
from newsbayes.models.card import (
    MODEL_FORMAT_VERSION,
    Baseline,
    ModelCard,
    ScorerCard,
    Scores,
    ViewCard,
)
from newsbayes.models.encoder.head import Space
from newsbayes.models.familiar import Familiar
from newsbayes.models.linear import ViewWeights
from newsbayes.models.model import Model
from newsbayes.models.scorers.cross_validation import CrossValidation
from newsbayes.models.scorers.stacked import SMOOTHING
from newsbayes.models.training import Training
from newsbayes.models.unlabelled.with_pool import WithPool, with_pool


def counted_model(
    training: Training, validation: CrossValidation | None, space: Space | None, threads: Executor
) -> tuple[Model, CrossValidation | WithPool]:
    """The model, and its out-of-fold results. `validation` holds those of the labels alone."""
    result: CrossValidation | WithPool
    if validation and training.pool.is_empty():
        result, linear, pool, seen = validation, validation.whole_model(threads), None, None
        familiar = Familiar.of(training.sample["text"], validation.familiarity)
        baseline = Baseline(unseen_words=training.counts[WORDS].unseen_share)
    else:
        result = with_pool(training, validation, threads, space)
        linear, pool, seen = result.linear, result.card, result.seen
        familiar, baseline = result.familiar, result.baseline
    card = ModelCard(
        format_version=MODEL_FORMAT_VERSION if seen else 1,
        version=training.version,
        created_at=datetime.now(UTC),
        libraries={name: version(name) for name in ("newsbayes", training.text.engine, "opencc")},
        recipe=training.recipe,
        text=training.text,
        classes=training.model_classes,
        class_sizes=tuple(training.class_sizes.get(name, 0) for name in training.model_classes),
        labelled=training.counts[WORDS].vocabulary.articles if training.classes else None,
        views=tuple(_view_card(training, part) for part in linear.views),
        scorers=_scorer_cards(validation) if validation else (),
        weighting=linear.weighting,
        parts_of_speech=linear.parts_of_speech,
        bias=linear.bias.tolist(),
        calibration=result.calibration,
        thresholds=(),
        scores=Scores(articles=0, accuracy=0, macro_f1=0, ece=0),
        baseline=baseline,
        pool=pool,
        familiar=familiar,
        seen=seen,
    )
    return Model(card, linear), result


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
