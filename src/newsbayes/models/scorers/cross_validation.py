"""Estimate a recipe five times without a fold, by subtracting its counts, and once with all."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from pkgutil import resolve_name

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes.features.labels import members
from newsbayes.features.views import View
from newsbayes.features.vocabulary import Bags
from newsbayes.features.weighting import Vectors, weigh
from newsbayes.models.folds import FOLDS
from newsbayes.models.linear import LinearModel, ViewWeights
from newsbayes.models.scorers.calibration import Calibration, Familiarity, calibrate_folds
from newsbayes.models.scorers.combiner import Combiner, fit_combiner, floor_groups
from newsbayes.models.scorers.estimator import Estimator, collapse, combined_score, score
from newsbayes.models.scorers.naive_bayes import Floats
from newsbayes.models.training import Training

# Scorers times classes times articles. Past it, the combiners learn from part of the sample.
_MOST_SCORES = 100_000_000


@dataclass(frozen=True)
class Fold:
    """Some articles of the sample, and the estimator that has not seen their labels."""

    bags: list[Bags]  # a view
    estimator: Estimator
    articles: int  # behind the estimator's document frequencies


@dataclass(frozen=True)
class CrossValidation:
    """The out-of-fold results. Each list has an entry a fold, then one that has seen them all."""

    training: Training
    folds: list[Fold]
    combiners: list[Combiner]
    calibration: Calibration
    logits: NDArray[np.floating]  # (n_articles, n_classes)
    familiarity: Familiarity
    probabilities: NDArray[np.float64]  # (n_articles, n_classes)

    @property
    def estimator(self) -> Estimator:
        return self.folds[FOLDS].estimator

    def whole_model(self, threads: Executor) -> LinearModel:
        """The model that has seen every fold."""
        idf = self.estimator.idf
        # Every word stays, selected or not: drift asks whether training ever saw it.
        terms = [np.arange(len(idf[0])), *map(np.flatnonzero, idf[1:])]
        weights = partial(self._view_weights, FOLDS)
        return self._linear(FOLDS, list(threads.map(weights, self.training.counts, terms)))

    def held_out_model(self, fold: int, rows: NDArray[np.integer]) -> LinearModel:
        """The model that scored this fold, with only the terms of these rows of the sample."""
        places = rows - np.searchsorted(self.training.sample["fold"].to_numpy(), fold)
        bags = self.folds[fold].bags
        terms = [np.flatnonzero(np.bincount(part.frequencies[places].indices)) for part in bags]
        weights = partial(self._view_weights, fold)
        return self._linear(fold, list(map(weights, self.training.counts, terms)))

    def _view_weights(self, fold: int, view: View, terms: NDArray[np.intp]) -> ViewWeights:
        estimator, index = self.folds[fold].estimator, list(self.training.counts).index(view)
        weights = collapse(estimator, self.combiners[fold], index, terms)
        keys = self.training.counts[view].vocabulary.keys
        return ViewWeights(view, keys[terms], estimator.idf[index][terms], weights)

    def _linear(self, fold: int, views: list[ViewWeights]) -> LinearModel:
        held, recipe = self.folds[fold], self.training.recipe
        bias = self.combiners[fold].apply(held.estimator.offsets[:, :, None])[0]
        return LinearModel(
            views,
            bias.astype(np.float32),
            held.articles,
            recipe.method.weighting,
            recipe.options.parts_of_speech,
            self.training.text.stop_words,
        )


def cross_validate(training: Training, threads: Executor) -> CrossValidation:
    """Estimators, then combiners, then calibrations; each leaves its own fold out."""
    true, fold_of = training.sample["class"].to_numpy(), training.sample["fold"].to_numpy()
    numbers, labels = range(FOLDS + 1), members(training.sample, training.classes)
    folds = list(threads.map(partial(_hold_out, training), numbers))
    if training.recipe.method.refinement:
        folds = [_refined(training, folds, number, threads) for number in numbers]
    shares = folds[FOLDS].estimator.shares
    groups = floor_groups(folds[FOLDS].estimator.scorers, training.counts)
    # A fold stands in the order of its classes, so even steps through it keep their proportions.
    share = _MOST_SCORES / max(labels.size * len(shares), _MOST_SCORES)
    is_read = np.diff(np.floor(np.arange(len(true) + 1) * share)) > 0
    read = (is_read[fold_of == n] for n in range(FOLDS))
    scored = list(threads.map(partial(score_fold, training), folds, read))
    scores = np.concatenate([part for part, _ in scored], axis=2)
    familiarity = Familiarity.stack([part for _, part in scored])
    del scored

    def combine(held_out: int) -> Combiner:
        if len(shares) == 1:
            return Combiner.identity(len(training.classes))
        rows = fold_of[is_read] != held_out
        return fit_combiner(
            np.compress(rows, scores, axis=2), labels[is_read][rows], shares, groups
        )

    def combined(fold: int) -> Floats:
        if is_read.all():
            return combiners[fold].apply(np.compress(fold_of == fold, scores, axis=2))
        return combined_score(
            folds[fold].estimator, combiners[fold], _vectors(training, folds[fold])
        )

    combiners = list(threads.map(combine, numbers))
    logits = np.concatenate(list(threads.map(combined, range(FOLDS))))
    calibration, probabilities = calibrate_folds(logits, familiarity, true, fold_of, threads)
    return CrossValidation(
        training, folds, combiners, calibration, logits, familiarity, probabilities
    )


def _hold_out(training: Training, fold: int) -> Fold:
    """The fold of this number. The number FOLDS holds nothing out."""
    recipe, counts = training.recipe, training.counts.values()
    rest = [part.without(fold) if fold < FOLDS else part.vocabulary for part in counts]
    estimator = resolve_name(recipe.method.estimator)(recipe, list(training.counts), rest)
    return Fold([part.bags[fold] for part in counts if fold < FOLDS], estimator, rest[0].articles)


def _refined(training: Training, folds: Sequence[Fold], number: int, threads: Executor) -> Fold:
    """The fold, with the scorers that the recipe learns from the other folds' articles."""
    others = [fold.bags for other, fold in enumerate(folds[:FOLDS]) if other != number]
    seen = replace(folds[number], bags=[Bags.stack(parts) for parts in zip(*others, strict=True)])
    vectors = _vectors(training, seen)
    del seen
    labels = members(training.sample.filter(pl.col("fold") != number), training.classes)
    refine = resolve_name(str(training.recipe.method.refinement))
    estimator = refine(folds[number].estimator, list(training.counts), vectors, labels, threads)
    return replace(folds[number], estimator=estimator)


def _vectors(training: Training, fold: Fold) -> list[Vectors]:
    pairs = zip(fold.bags, fold.estimator.idf, strict=True)
    return [
        weigh(bags, idf, fold.articles, training.recipe.method.weighting) for bags, idf in pairs
    ]


def score_fold(
    training: Training, fold: Fold, rows: NDArray[np.bool_]
) -> tuple[NDArray[np.float32], Familiarity]:
    """These rows' scores, (n_scorers, n_classes, n_rows), and the whole fold's familiarity."""
    vectors = _vectors(training, fold)
    matrices = [vector.matrix if rows.all() else vector.matrix[rows] for vector in vectors]
    return score(fold.estimator, matrices), Familiarity.of(vectors)
