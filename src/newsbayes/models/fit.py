"""The one `fit`: from counts and a sample to a model and its out-of-fold results."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from newsbayes.models.card import Alone
from newsbayes.models.counted import counted_model
from newsbayes.models.crawl.fit import for_the_crawl
from newsbayes.models.encoder.fit import with_encoder
from newsbayes.models.encoder.head import Space
from newsbayes.models.filing.fit import with_filing
from newsbayes.models.linear import LinearModel
from newsbayes.models.model import Model
from newsbayes.models.out_of_fold import with_thresholds
from newsbayes.models.scorers.cross_validation import cross_validate
from newsbayes.models.thresholds import Decisions, as_main
from newsbayes.models.training import Training, check_classes
from newsbayes.models.unlabelled.with_pool import learned_pool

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
    by_counts: Decisions
    """The `decisions` without an encoder."""


def fit(training: Training, *, workers: int) -> Fit:
    """The model of the labels and, where there are any, the pool, the crawl and the audits."""
    check_classes(training.model_classes, training.keywords, training.recipe)
    if len(training.all_classes) < 2:  # a division needs a model of its parent and another class
        check_classes(training.all_classes, {}, training.recipe)
    sample, encoder, space = training.sample, training.encoder, None
    if encoder:
        training = replace(training, crawl=encoder.unlabelled(training.crawl))
        read = pl.concat(
            rows.select("article_id", "text")
            for rows in (sample, learned_pool(encoder, training.pool))
        )
        space = Space.of(encoder.vectors(read), sample.height)
    # BLAS sums in an order that depends on its threads; the model must not.
    with threadpool_limits(1), ThreadPoolExecutor(workers) as threads:
        validation = cross_validate(training, threads) if len(training.classes) > 1 else None
        model, result = counted_model(training, validation, space, threads)
        model, by_counts, divide = with_filing(model, training, result, threads)
        if model.card.several or model.card.divider:
            model = _expecting(model, training.pool)
        unfamiliar = model.card.familiar.unfamiliar(sample["text"], result.familiarity)
        alone, of_counts = with_thresholds(model, training, divide(by_counts), unfamiliar)
        if encoder and space:
            model, both = with_encoder(alone, training, space, result, by_counts, threads)
            model = _expecting(model, encoder.unlabelled(training.pool))
            model, decisions = with_thresholds(model, training, divide(both), unfamiliar)
            model = _falling_back(*for_the_crawl(training, (model, decisions), (alone, of_counts)))
        else:
            [model], decisions = for_the_crawl(training, (alone, of_counts)), of_counts
    sample = sample.with_columns(pl.Series("class", training.true))
    return Fit(model, sample, decisions, result.held_out_model, of_counts)


def _expecting(model: Model, pool: pl.DataFrame) -> Model:
    """The model with the baseline of what it predicts for the pool, if there is one."""
    if pool.is_empty():
        return model
    expected = as_main(model.by_labels(pool.head(_EXPECTED_ARTICLES))[0], model.card.never_main)
    return model.expecting(expected.argmax(axis=1), expected.max(axis=1))


def _falling_back(model: Model, alone: Model) -> Model:
    """The model with an encoder, which keeps what its counts need to score `alone`."""
    assert model.card.encoder
    own = Alone.model_validate(alone.card, from_attributes=True)
    return model.changed(encoder=model.card.encoder.model_copy(update={"alone": own}))
