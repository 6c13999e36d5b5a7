"""The `paper` recipe under many settings. Each experiment starts from the best of the last."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial

import numpy as np

from newsbayes.features.counts import select_cells
from newsbayes.features.views import PartsOfSpeech, Selector
from newsbayes.features.vocabulary import Bags, Vocabulary
from newsbayes.features.weighting import inverse_frequencies, weigh
from newsbayes.models.recipes import PaperOptions
from newsbayes.models.scorers.estimator import score
from newsbayes.models.scorers.paper import Paper
from newsbayes.results.study import IdfSource, PaperTrial
from newsbayes.study.splits import VIEWS, Classes, Split, pooled_scores

LENGTHS = (1_000, 2_000, 5_000, 10_000, 15_000, 20_000, 25_000, 35_000, 50_000)
PARTS_OF_SPEECH: tuple[PartsOfSpeech, ...] = ("all", "nouns+verbs", "nouns", "verbs")
IDF_SOURCES: tuple[IdfSource, ...] = ("training", "batch")
SELECTORS: tuple[Selector, ...] = (
    "frequency",
    "df",
    "information_gain",
    "mutual_information",
    "chi_squared",
)


def vary_length(splits: Sequence[Split], pool: Executor) -> list[PaperTrial]:
    """Every N at every vector length, with all words and the most frequent terms."""
    bags = [split.test_bags(len(VIEWS)) for split in splits]
    bases = [
        PaperOptions(ngrams=view.n, selection="frequency", parts_of_speech="all") for view in VIEWS
    ]
    return [trial for curve in pool.map(partial(_curve, splits, bags), bases) for trial in curve]


def vary_parts_of_speech(splits: Sequence[Split], base: PaperOptions) -> list[PaperTrial]:
    """The kinds of word that count in a new text, each with both sources of IDF."""
    papers = [Paper.of(split.vocabularies[: base.ngrams], base) for split in splits]
    trials = []
    for kinds in PARTS_OF_SPEECH:
        bags = [split.test_bags(base.ngrams, kinds) for split in splits]
        options = base.model_copy(update={"parts_of_speech": kinds})
        for idf in IDF_SOURCES:
            predicted = [classify(*pair, idf) for pair in zip(papers, bags, strict=True)]
            trials.append(_trial(splits, predicted, options, idf))
    return trials


def vary_selector(splits: Sequence[Split], base: PaperOptions, pool: Executor) -> list[PaperTrial]:
    """Every selector at every vector length."""
    bags = [split.test_bags(base.ngrams, base.parts_of_speech) for split in splits]
    bases = [base.model_copy(update={"selection": selector}) for selector in SELECTORS]
    return [trial for curve in pool.map(partial(_curve, splits, bags), bases) for trial in curve]


def classify(paper: Paper, bags: Sequence[Bags], source: IdfSource = "training") -> Classes:
    """With "batch", IDF comes from the very articles that are classified, as in the paper."""
    vectors = []
    for part, idf in zip(bags, paper.idf, strict=True):
        articles = part.frequencies.shape[0]
        if source == "batch":
            df = np.bincount(part.frequencies.indices, minlength=len(idf))
            idf = inverse_frequencies(df * (idf > 0), articles, "paper")
        # Under this weighting the number of articles shapes only the coverage, which is not used.
        vectors.append(weigh(part, idf, articles, "paper").matrix)
    predicted: Classes = score(paper, vectors)[0].argmax(axis=0)
    return predicted


def _curve(
    splits: Sequence[Split], bags: Sequence[Sequence[Bags]], base: PaperOptions
) -> list[PaperTrial]:
    settings = [base.model_copy(update={"terms_per_class": length}) for length in LENGTHS]
    by_split = [
        _shorten(split, views[: base.ngrams], settings)
        for split, views in zip(splits, bags, strict=True)
    ]
    by_length = zip(settings, zip(*by_split, strict=True), strict=True)
    return [_trial(splits, predicted, options, "training") for options, predicted in by_length]


def _shorten(split: Split, bags: Sequence[Bags], settings: Sequence[PaperOptions]) -> list[Classes]:
    """Predictions at rising lengths, worked from the longest down.

    A term's rank in a class does not depend on the other terms. So a shorter vector can select
    from the terms of the last one, which gives the same model as selecting from all, and sooner.
    """
    vocabularies, predicted = split.vocabularies[: len(bags)], []
    for options in reversed(settings):
        paper = Paper.of(vocabularies, options)
        predicted.append(classify(paper, bags))
        kept = [idf > 0 for idf in paper.idf]
        vocabularies = [
            Vocabulary.of(
                select_cells(v.cells, np.repeat(terms, np.diff(v.bounds))), v.class_sizes, v.min_df
            )
            for v, terms in zip(vocabularies, kept, strict=True)
        ]
        bags = [
            replace(part, frequencies=part.frequencies[:, np.flatnonzero(terms)])
            for part, terms in zip(bags, kept, strict=True)
        ]
    return predicted[::-1]


def _trial(
    splits: Sequence[Split], predicted: Sequence[Classes], options: PaperOptions, idf: IdfSource
) -> PaperTrial:
    return PaperTrial(options=options, idf=idf, **pooled_scores(splits, predicted).model_dump())
