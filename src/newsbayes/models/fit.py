"""Estimate a recipe five times without a fold, by subtracting its counts, and once with all."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from newsbayes.features.counts import Cells, count_cells
from newsbayes.features.terms import TermFinder, batches
from newsbayes.features.views import PartsOfSpeech, View
from newsbayes.features.vocabulary import Bags, Vocabulary
from newsbayes.features.weighting import Vectors, Weighting, weigh
from newsbayes.models.calibration import Calibration, Familiarity, fit_calibration
from newsbayes.models.combiner import Combiner, fit_combiner
from newsbayes.models.estimator import Estimator, collapse, score
from newsbayes.models.folds import FOLDS
from newsbayes.models.linear import LinearModel, ViewWeights
from newsbayes.models.nbsvm import WithSvm
from newsbayes.models.paper import Paper
from newsbayes.models.recipes import Recipe
from newsbayes.models.stacked import Stacked

# A view of a text's ends is dropped when it holds this much of the whole, as it does in headlines.
_REDUNDANT = 0.9


@dataclass(frozen=True)
class _Fold:
    """One fold's articles, and the estimator that has not seen them."""

    bags: list[Bags]
    estimator: Estimator
    articles: int  # that the estimator has seen


class Fit:
    """A model, and its `probabilities` for a sample whose rows played no part in their own.

    `sample` has tokens, `fold` and `class`, and is sorted by those two. `vocabularies` counts the
    whole archive, the sample included.
    """

    def __init__(
        self,
        recipe: Recipe,
        vocabularies: Mapping[View, Vocabulary],
        sample: pl.DataFrame,
        stop_words: tuple[str, ...],
        *,
        workers: int,
    ) -> None:
        self._recipe, self._sample, self._stop_words = recipe, sample, stop_words
        self.views = _useful_views(vocabularies)
        self._vocabularies = [vocabularies[view] for view in self.views]
        is_paper = recipe.name == "paper"
        self._weighting: Weighting = "paper" if is_paper else "sublinear-l2"
        self._parts_of_speech: PartsOfSpeech = recipe.paper.parts_of_speech if is_paper else "all"
        self._classes = sample["class"].to_numpy()
        self._fold_of = sample["fold"].to_numpy()

        # BLAS sums in an order that depends on its threads; the model must not.
        with threadpool_limits(1), ThreadPoolExecutor(workers) as pool:
            folds = pool.map(self._hold_out, range(FOLDS))
            whole = pool.submit(self._estimate, self._vocabularies).result()
            self._folds = list(folds)
            articles = self._vocabularies[0].articles
            if recipe.name == "nbsvm":
                whole = self._with_svm(whole, articles, None)
                self._folds = [
                    replace(fold, estimator=self._with_svm(fold.estimator, fold.articles, number))
                    for number, fold in enumerate(self._folds)
                ]
            scored = list(pool.map(self._score, self._folds))
            self.scores = np.concatenate([scores for scores, _ in scored], axis=2)
            self.familiarity = Familiarity.stack([familiarity for _, familiarity in scored])
            self.scorers, self.shares = whole.scorers, whole.shares

            # The last of each list has seen every fold, and is the one that is published.
            self._combiners = list(pool.map(self._combine, range(FOLDS + 1)))
            self.combiner = self._combiners[FOLDS]
            self.logits = np.concatenate(
                [self._combiners[number].apply(scored[number][0]) for number in range(FOLDS)]
            )
            calibrations = list(pool.map(self._calibrate, range(FOLDS + 1)))
            self.calibration = calibrations[FOLDS]
            self.probabilities = np.concatenate(
                [
                    calibrations[number].probabilities(self.logits[rows], self.familiarity[rows])
                    for number in range(FOLDS)
                    for rows in [self._fold_of == number]
                ]
            )
            # Every word stays, selected or not: drift asks whether training ever saw it.
            terms = [np.arange(len(whole.idf[0])), *map(np.flatnonzero, whole.idf[1:])]
            weights = partial(self._view_weights, whole, self.combiner)
            views = list(pool.map(weights, range(len(terms)), terms))
            self.linear = self._linear(views, whole, self.combiner, articles)

    def held_out_model(self, fold: int, rows: NDArray[np.integer]) -> LinearModel:
        """The model that scored this fold, with only the terms of these rows of the sample."""
        held, combiner = self._folds[fold], self._combiners[fold]
        places = rows - np.searchsorted(self._fold_of, fold)
        views = []
        for view, bags in enumerate(held.bags):
            terms = np.flatnonzero(np.bincount(bags.frequencies[places].indices))
            views.append(self._view_weights(held.estimator, combiner, view, terms))
        return self._linear(views, held.estimator, combiner, held.articles)

    def _hold_out(self, fold: int) -> _Fold:
        rows = self._sample.filter(pl.col("fold") == fold)
        cells: list[list[Cells]] = [[] for _ in self.views]
        bags: list[list[Bags]] = [[] for _ in self.views]
        for batch in list(batches(rows)) or [rows]:
            finder = TermFinder(batch, self._stop_words)
            for index, view in enumerate(self.views):
                terms = finder.find(view)
                cells[index].append(count_cells(terms, batch["class"].to_numpy()))
                if self._parts_of_speech != "all":
                    terms = finder.find(view, self._parts_of_speech)
                bags[index].append(Bags.of(terms, self._vocabularies[index].keys))
        n_classes = len(self._vocabularies[0].class_sizes)
        sizes = np.bincount(rows["class"].to_numpy(), minlength=n_classes)
        rest = [v.without(part, sizes) for v, part in zip(self._vocabularies, cells, strict=True)]
        return _Fold([Bags.stack(parts) for parts in bags], self._estimate(rest), rest[0].articles)

    def _estimate(self, vocabularies: Sequence[Vocabulary]) -> Estimator:
        if self._recipe.name == "paper":
            return Paper(vocabularies, self._recipe.paper)
        return Stacked(self.views, vocabularies)

    def _with_svm(self, base: Estimator, articles: int, held_out: int | None) -> Estimator:
        others = [fold.bags for number, fold in enumerate(self._folds) if number != held_out]
        bags = [Bags.stack(parts) for parts in zip(*others, strict=True)]
        classes = self._classes[self._fold_of != held_out]
        return WithSvm(base, self.views, self._vectors(bags, base, articles), classes)

    def _vectors(self, bags: Sequence[Bags], estimator: Estimator, articles: int) -> list[Vectors]:
        pairs = zip(bags, estimator.idf, strict=True)
        return [weigh(part, idf, articles, self._weighting) for part, idf in pairs]

    def _score(self, fold: _Fold) -> tuple[NDArray[np.float32], Familiarity]:
        vectors = self._vectors(fold.bags, fold.estimator, fold.articles)
        return score(fold.estimator, vectors), Familiarity.of(vectors)

    def _combine(self, held_out: int) -> Combiner:
        if len(self.scorers) == 1:
            return Combiner.identity(self.scores.shape[1])
        rows = self._fold_of != held_out
        return fit_combiner(
            np.compress(rows, self.scores, axis=2), self._classes[rows], self.shares
        )

    def _calibrate(self, held_out: int) -> Calibration:
        rows = self._fold_of != held_out
        return fit_calibration(self.logits[rows], self.familiarity[rows], self._classes[rows])

    def _view_weights(
        self, estimator: Estimator, combiner: Combiner, view: int, terms: NDArray[np.intp]
    ) -> ViewWeights:
        keys, idf = self._vocabularies[view].keys[terms], estimator.idf[view][terms]
        return ViewWeights(self.views[view], keys, idf, collapse(estimator, combiner, view, terms))

    def _linear(
        self, views: list[ViewWeights], estimator: Estimator, combiner: Combiner, articles: int
    ) -> LinearModel:
        bias = combiner.apply(estimator.offsets[:, :, None])[0].astype(np.float32)
        return LinearModel(
            views, bias, articles, self._weighting, self._parts_of_speech, self._stop_words
        )


def _useful_views(vocabularies: Mapping[View, Vocabulary]) -> list[View]:
    held = {view: int(vocabulary.df.sum()) for view, vocabulary in vocabularies.items()}
    return [
        view
        for view in vocabularies
        for whole in [View(unit=view.unit, n=view.n)]
        if view == whole or whole not in held or held[view] < _REDUNDANT * held[whole]
    ]
