"""Each classifier, with the settings that validation chose, once on the final fold."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from newsbayes.evaluation.baseline import logistic_regression
from newsbayes.models.folds import FOLDS
from newsbayes.models.in_memory import fit_tokens
from newsbayes.models.intervals import Estimate
from newsbayes.models.recipes import PaperOptions, Recipe
from newsbayes.models.scorers.paper import Paper
from newsbayes.results.study import Classifier, FinalScores, MarkovTrial, Study, Trials, best_of
from newsbayes.study.distances import minimum_distance, nearest_neighbours, word_vectors
from newsbayes.study.markov import Markov
from newsbayes.study.paper_trials import classify
from newsbayes.study.splits import Classes, Split, Splits, pooled_scores
from newsbayes.text.spec import TextSpec


def compare_classifiers(splits: Splits, trials: Trials, reference: Recipe, workers: int) -> Study:
    options, chain = trials.winner().options, best_of(trials.markov)
    k = best_of(trials.neighbours).neighbours
    measure = partial(_measure, splits)
    # Idle BLAS threads spin, and would be charged to the classifier that woke them.
    with threadpool_limits(1):
        final = (
            measure("paper", options.ngrams, partial(_paper, options)),
            measure("minimum_distance", 1, lambda s: minimum_distance(*word_vectors(s))),
            measure(
                "nearest_neighbours", 1, lambda s: nearest_neighbours(*word_vectors(s), [k])[0]
            ),
            measure("markov", chain.ngrams, partial(_markov, chain)),
            measure("logistic_regression", 0, _logistic_regression),
            measure("bayes", 0, partial(_recipe, reference, splits.classes, workers)),
        )
    split = splits.final()
    return Study(
        classes=splits.classes,
        articles=split.train.height + split.test.height,
        validation_folds=len(splits.validation_sizes),
        validation_articles=sum(splits.validation_sizes),
        final_articles=split.test.height,
        trials=trials,
        best=options,
        final=final,
    )


def _measure(
    splits: Splits, name: Classifier, views: int, predict: Callable[[Split], Classes]
) -> FinalScores:
    """The time includes counting, for the first `views` of the shared counts."""
    split, start = splits.final(), time.process_time()
    predicted = predict(split)
    seconds = time.process_time() - start + sum(splits.counting_seconds[:views])
    interval = Estimate.of_mask(predicted == split.test["class"].to_numpy())
    return FinalScores(
        classifier=name,
        accuracy_interval=(interval.low, interval.high),
        cpu_seconds=round(seconds, 3),
        **pooled_scores([split], [predicted]).model_dump(),
    )


def _paper(options: PaperOptions, split: Split) -> Classes:
    paper = Paper.of(split.vocabularies[: options.ngrams], options)
    return classify(paper, split.test_bags(options.ngrams, options.parts_of_speech))


def _markov(chain: MarkovTrial, split: Split) -> Classes:
    model = Markov(split.vocabularies[: chain.ngrams], split.stop_words)
    predicted: Classes = model.log_joint(split.test, [chain.smoothing])[0, -1].argmax(axis=1)
    return predicted


def _logistic_regression(split: Split) -> Classes:
    classes = split.train["class"].to_numpy()
    return logistic_regression(split.train, classes, split.test, split.stop_words)


def _recipe(recipe: Recipe, classes: tuple[str, ...], workers: int, split: Split) -> Classes:
    # Its combiner learns from all the folds, so the groups of the four are dealt out anew.
    train = split.train.with_columns(fold=pl.col("group").rank("dense").cast(pl.Int64) % FOLDS)
    text = TextSpec(stop_words=split.stop_words)
    model = fit_tokens(train, recipe, text, workers=workers).model
    # The final fold may hold a class that the others lack.
    places = np.array([classes.index(name) for name in model.classes])
    # Undivided: to the other classifiers too, a parent's own name is a class like any other.
    predicted: Classes = places[model.by_counts(split.test)[0].argmax(axis=1)]
    return predicted
