"""Estimate a recipe five times without a fold, by subtracting its counts, and once with all."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from pkgutil import resolve_name

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes.features.counts import Cells, count_cells
from newsbayes.features.terms import TermFinder, batches
from newsbayes.features.views import View
from newsbayes.features.vocabulary import Bags, Vocabulary
from newsbayes.features.weighting import Vectors, weigh
from newsbayes.models.calibration import Calibration, Familiarity, fit_calibration
from newsbayes.models.combiner import Combiner, fit_combiner
from newsbayes.models.estimator import Estimator, collapse, score
from newsbayes.models.folds import FOLDS
from newsbayes.models.linear import LinearModel, ViewWeights
from newsbayes.models.training import Training

# A view of a text's ends is dropped when it holds this much of the whole, as it does in headlines.
_REDUNDANT = 0.9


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
    vocabularies: Mapping[View, Vocabulary]  # of the views that are used
    folds: list[Fold]
    combiners: list[Combiner]
    calibration: Calibration
    scores: NDArray[np.float32]  # (n_scorers, n_classes, n_articles)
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
        return self._linear(FOLDS, list(threads.map(weights, self.vocabularies, terms)))

    def held_out_model(self, fold: int, rows: NDArray[np.integer]) -> LinearModel:
        """The model that scored this fold, with only the terms of these rows of the sample."""
        places = rows - np.searchsorted(self.training.sample["fold"].to_numpy(), fold)
        bags = self.folds[fold].bags
        terms = [np.flatnonzero(np.bincount(part.frequencies[places].indices)) for part in bags]
        weights = partial(self._view_weights, fold)
        return self._linear(fold, list(map(weights, self.vocabularies, terms)))

    def _view_weights(self, fold: int, view: View, terms: NDArray[np.intp]) -> ViewWeights:
        estimator, index = self.folds[fold].estimator, list(self.vocabularies).index(view)
        weights = collapse(estimator, self.combiners[fold], index, terms)
        keys = self.vocabularies[view].keys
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
    vocabularies = _useful(training.vocabularies)
    numbers = range(FOLDS + 1)
    folds = list(threads.map(partial(_hold_out, training, vocabularies), numbers))
    if training.recipe.method.refinement:
        folds = [_refined(training, list(vocabularies), folds, number) for number in numbers]
    scored = list(threads.map(partial(_score, training), folds[:FOLDS]))
    scores = np.concatenate([part for part, _ in scored], axis=2)
    familiarity = Familiarity.stack([part for _, part in scored])

    def combine(held_out: int) -> Combiner:
        rows, shares = fold_of != held_out, folds[FOLDS].estimator.shares
        if len(shares) == 1:
            return Combiner.identity(len(training.classes))
        return fit_combiner(np.compress(rows, scores, axis=2), true[rows], shares)

    combiners = list(threads.map(combine, numbers))
    logits = np.concatenate([combiners[n].apply(scored[n][0]) for n in range(FOLDS)])

    def calibrate(held_out: int) -> Calibration:
        rows = fold_of != held_out
        return fit_calibration(logits[rows], familiarity[rows], true[rows])

    *calibrations, whole = threads.map(calibrate, numbers)
    probabilities = np.concatenate(
        [
            calibration.probabilities(logits[fold_of == n], familiarity[fold_of == n])
            for n, calibration in enumerate(calibrations)
        ]
    )
    return CrossValidation(
        training, vocabularies, folds, combiners, whole, scores, logits, familiarity, probabilities
    )


def _useful(vocabularies: Mapping[View, Vocabulary]) -> dict[View, Vocabulary]:
    held = {view: int(vocabulary.df.sum()) for view, vocabulary in vocabularies.items()}
    return {
        view: vocabulary
        for view, vocabulary in vocabularies.items()
        for whole in [View(unit=view.unit, n=view.n)]
        if view == whole or whole not in held or held[view] < _REDUNDANT * held[whole]
    }


def _hold_out(training: Training, vocabularies: Mapping[View, Vocabulary], fold: int) -> Fold:
    """The fold of this number. No article has the number FOLDS, so that one holds nothing out."""
    recipe, rows = training.recipe, training.sample.filter(pl.col("fold") == fold)
    cells: dict[View, list[Cells]] = {view: [] for view in vocabularies}
    bags: dict[View, list[Bags]] = {view: [] for view in vocabularies}
    for batch in list(batches(rows)) or [rows]:
        finder = TermFinder(batch, training.text.stop_words)
        for view, vocabulary in vocabularies.items():
            terms = finder.find(view)
            cells[view].append(count_cells(terms, batch["class"].to_numpy()))
            if recipe.options.parts_of_speech != "all":
                terms = finder.find(view, recipe.options.parts_of_speech)
            bags[view].append(Bags.of(terms, vocabulary.keys))
    sizes = np.bincount(rows["class"].to_numpy(), minlength=len(training.classes))
    rest = [v.without(cells[view], sizes) if rows.height else v for view, v in vocabularies.items()]
    estimator = resolve_name(recipe.method.estimator)(recipe, list(vocabularies), rest)
    return Fold([Bags.stack(parts) for parts in bags.values()], estimator, rest[0].articles)


def _refined(training: Training, views: list[View], folds: Sequence[Fold], number: int) -> Fold:
    """The fold, with the scorers that the recipe learns from the other folds' articles."""
    others = [fold.bags for other, fold in enumerate(folds[:FOLDS]) if other != number]
    seen = replace(folds[number], bags=[Bags.stack(parts) for parts in zip(*others, strict=True)])
    classes = training.sample.filter(pl.col("fold") != number)["class"].to_numpy()
    refine = resolve_name(str(training.recipe.method.refinement))
    estimator = refine(seen.estimator, views, _vectors(training, seen), classes)
    return replace(folds[number], estimator=estimator)


def _vectors(training: Training, fold: Fold) -> list[Vectors]:
    pairs = zip(fold.bags, fold.estimator.idf, strict=True)
    return [
        weigh(bags, idf, fold.articles, training.recipe.method.weighting) for bags, idf in pairs
    ]


def _score(training: Training, fold: Fold) -> tuple[NDArray[np.float32], Familiarity]:
    vectors = _vectors(training, fold)
    return score(fold.estimator, vectors), Familiarity.of(vectors)
