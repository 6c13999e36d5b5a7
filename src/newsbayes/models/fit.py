"""The one `fit`: from counts and a sample to a model and its out-of-fold results."""

from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version

import numpy as np
import polars as pl
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from newsbayes.features.views import WORDS
from newsbayes.models.card import (
    MODEL_FORMAT_VERSION,
    Alone,
    Baseline,
    ModelCard,
    ScorerCard,
    Scores,
    ViewCard,
)
from newsbayes.models.crawl.fit import for_the_crawl
from newsbayes.models.encoder.fit import with_encoder
from newsbayes.models.encoder.head import Space
from newsbayes.models.familiar import Familiar
from newsbayes.models.filing.dividing import fit_divider
from newsbayes.models.filing.division import divided
from newsbayes.models.filing.judging import Judgement
from newsbayes.models.filing.parents import fit_parents
from newsbayes.models.filing.several import fit_several, has_several, never_main
from newsbayes.models.filing.tree import Tree
from newsbayes.models.linear import LinearModel, ViewWeights
from newsbayes.models.model import Model
from newsbayes.models.recipes import FEWEST_ARTICLES
from newsbayes.models.scorers.cross_validation import CrossValidation, cross_validate
from newsbayes.models.scorers.naive_bayes import Floats
from newsbayes.models.scorers.stacked import SMOOTHING
from newsbayes.models.thresholds import Decisions, always_review, as_main, choose_thresholds, decide
from newsbayes.models.training import Training, check_classes, is_fair
from newsbayes.models.unlabelled.with_pool import WithPool, learned_pool, with_pool

_EXPECTED_ARTICLES = 1_000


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
    by_counts: Decisions
    """The `decisions` without an encoder."""


def fit(training: Training, *, workers: int) -> Fit:
    """The model of the labels and, where there are any, the pool, the crawl and the audits."""
    classes, sample = training.model_classes, training.sample
    check_classes(classes, training.keywords, training.recipe)
    if len(training.all_classes) < 2:  # a division needs a model of its parent and another class
        check_classes(training.all_classes, {}, training.recipe)
    encoder, space = training.encoder, None
    if encoder:
        training = replace(training, crawl=encoder.unlabelled(training.crawl))
        read = pl.concat(
            rows.select("article_id", "text")
            for rows in (sample, learned_pool(encoder, training.pool))
        )
        space = Space.of(encoder.vectors(read), sample.height)
    result: CrossValidation | WithPool
    # BLAS sums in an order that depends on its threads; the model must not.
    with threadpool_limits(1), ThreadPoolExecutor(workers) as threads:
        validation = (
            cross_validate(training, threads, workers) if len(training.classes) > 1 else None
        )
        if validation and training.pool.is_empty():
            result, pooled, linear = validation, None, validation.whole_model(threads)
        else:
            result = pooled = with_pool(training, validation, threads, space)
            linear = pooled.linear
        familiar = pooled.familiar if pooled else Familiar.of(sample["text"], result.familiarity)
        seen = pooled.seen if pooled else None
        card = ModelCard(
            format_version=MODEL_FORMAT_VERSION if seen else 1,
            version=training.version,
            created_at=datetime.now(UTC),
            libraries={n: version(n) for n in ("newsbayes", training.text.engine, "opencc")},
            recipe=training.recipe,
            text=training.text,
            classes=classes,
            class_sizes=tuple(training.class_sizes.get(name, 0) for name in classes),
            labelled=training.counts[WORDS].vocabulary.articles if training.classes else None,
            views=tuple(_view_card(training, part) for part in linear.views),
            scorers=_scorer_cards(validation) if validation else (),
            weighting=linear.weighting,
            parts_of_speech=linear.parts_of_speech,
            bias=linear.bias.tolist(),
            calibration=result.calibration,
            thresholds=(),
            scores=Scores(articles=0, accuracy=0, macro_f1=0, ece=0),
            baseline=pooled.baseline
            if pooled
            else Baseline(unseen_words=training.counts[WORDS].unseen_share),
            pool=pooled.card if pooled else None,
            familiar=familiar,
            seen=seen,
        )
        model, by_counts, divide = _with_filing(Model(card, linear), training, result, threads)
        unfamiliar = familiar.unfamiliar(sample["text"], result.familiarity)
        judged = [_with_thresholds(model, training, divide(by_counts), unfamiliar)]
        if encoder and space:
            model, both = with_encoder(judged[0][0], training, space, result, by_counts, threads)
            model = _expecting(model, encoder.unlabelled(training.pool))
            judged.insert(0, _with_thresholds(model, training, divide(both), unfamiliar))
        (model, *alone), decisions = for_the_crawl(training, *judged), judged[0][1]
    if model.card.encoder:
        own = Alone.model_validate(alone[0].card, from_attributes=True)
        model = model.changed(encoder=model.card.encoder.model_copy(update={"alone": own}))
    sample = sample.with_columns(pl.Series("class", training.true))
    return Fit(model, sample, decisions, result.held_out_model, validation, judged[-1][1])


def _with_filing(
    model: Model, training: Training, result: CrossValidation | WithPool, threads: Executor
) -> tuple[Model, NDArray[np.float64], Callable[[NDArray[np.float64]], NDArray[np.float64]]]:
    """The model with several classes and divisions, if the labels have any.

    With it come its folds' probabilities before any division, and what divides such ones.
    """
    probabilities = result.probabilities
    members = training.members[:, : probabilities.shape[1]]
    if has_several(members):
        several, probabilities = fit_several(
            training.sample, members, probabilities, result.held_out_model, threads
        )
        places = never_main(members, training.true, training.model_classes, training.recipe.targets)
        several = several.model_copy(update={"never_main": places})
        model = model.changed(several=several, format_version=MODEL_FORMAT_VERSION)
    divide: Callable[[NDArray[np.float64]], NDArray[np.float64]] = np.asarray
    if training.divisions:
        by_counts = model.by_labels
        divider = fit_divider(training, probabilities, lambda rows: by_counts(rows)[0], threads)
        model = replace(model, divider=divider.linear)
        divide = partial(
            divided,
            divider.card,
            training.model_classes,
            scores=divider.scores,
            texts=training.sample["text"],
        )
        model = model.changed(divider=divider.card, format_version=MODEL_FORMAT_VERSION)
    if model.card.several or model.card.divider:
        model = _expecting(model, training.pool)
    return model, probabilities, divide


def _expecting(model: Model, pool: pl.DataFrame) -> Model:
    """The model with the baseline of what it predicts for the pool, if there is one."""
    if pool.is_empty():
        return model
    expected = as_main(model.by_labels(pool.head(_EXPECTED_ARTICLES))[0], model.card.never_main)
    usual = _usual(expected.argmax(axis=1), expected.max(axis=1), len(model.classes))
    return model.changed(baseline=model.card.baseline.model_copy(update=usual))


def _with_thresholds(
    model: Model,
    training: Training,
    probabilities: NDArray[np.float64],
    unfamiliar: NDArray[np.bool_],
) -> tuple[Model, Decisions]:
    """The model with the thresholds and the scores of these out-of-fold probabilities."""
    classes, targets, members = model.classes, training.recipe.targets, training.members
    tree, has_pool = Tree.of(classes), model.card.pool is not None
    of_main = as_main(probabilities, model.card.never_main)
    likeliest = of_main.argmax(axis=1)
    nearest = np.where(members[np.arange(len(members)), likeliest], likeliest, training.true)
    # A label that names only the parent cannot tell whether the child is right.
    rows = ~tree.is_divided[training.true] if training.divisions else slice(None)
    rules = choose_thresholds(of_main[rows], nearest[rows], classes, targets, has_pool=has_pool)
    rules += tuple(
        always_review(child, targets.accuracy)
        for children in training.divisions.values()
        for child in children
        if training.class_sizes.get(child, 0) < FEWEST_ARTICLES
    )
    decisions = decide(probabilities, unfamiliar, classes, rules, never_main=model.card.never_main)
    parents = fit_parents(tree, decisions, members, targets, has_pool=has_pool)
    model = model.changed(thresholds=rules, parents=parents)
    if not has_pool:
        usual = _usual(decisions.predicted, decisions.confidence, len(classes))
        model = model.changed(baseline=model.card.baseline.model_copy(update=usual))
    judgement = Judgement.of(model.card, classes, training.true, members, decisions, is_live=False)
    return model.changed(scores=judgement.scores(is_fair(training.sample))), decisions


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


def _usual(predicted: NDArray[np.intp], confidence: Floats, n_classes: int) -> dict[str, object]:
    """The fields of a `Baseline` that follow from what a model predicts."""
    shares = np.bincount(predicted, minlength=n_classes) / len(predicted)
    return {"mean_confidence": float(confidence.mean()), "class_shares": tuple(shares.tolist())}
