"""Everything that is chosen is chosen here, from the validation splits alone."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from newsbayes.results.study import MarkovTrial, NeighboursTrial, Trials, best_of
from newsbayes.study.distances import nearest_neighbours, word_vectors
from newsbayes.study.markov import Markov
from newsbayes.study.paper_trials import vary_length, vary_parts_of_speech, vary_selector
from newsbayes.study.splits import VIEWS, Split, pooled_scores

logger = logging.getLogger(__name__)

SMOOTHINGS = (10, 100, 1_000, 10_000)
NEIGHBOURS = (1, 5, 15, 45)


def run_trials(splits: Sequence[Split], *, workers: int) -> Trials:
    with ThreadPoolExecutor(workers) as pool:
        markov = pool.submit(_vary_markov, splits)
        neighbours = pool.submit(_vary_neighbours, splits)
        logger.info("Trying each N at each vector length.")
        lengths = vary_length(splits, pool)
        logger.info("Trying the parts of speech.")
        kinds = vary_parts_of_speech(splits, best_of(lengths).options)
        logger.info("Trying the feature selectors.")
        base = best_of(trial for trial in kinds if trial.idf == "training").options
        selectors = vary_selector(splits, base, pool)
    return Trials(
        lengths=tuple(lengths),
        parts_of_speech=tuple(kinds),
        selectors=tuple(selectors),
        markov=markov.result(),
        neighbours=neighbours.result(),
    )


def _vary_markov(splits: Sequence[Split]) -> tuple[MarkovTrial, ...]:
    by_split = [
        Markov(split.vocabularies, split.stop_words).log_joint(split.test, SMOOTHINGS).argmax(-1)
        for split in splits
    ]
    return tuple(
        MarkovTrial(ngrams=order + 1, smoothing=smoothing, **scores.model_dump())
        for order in range(len(VIEWS))
        for index, smoothing in enumerate(SMOOTHINGS)
        for scores in [pooled_scores(splits, [predicted[index, order] for predicted in by_split])]
    )


def _vary_neighbours(splits: Sequence[Split]) -> tuple[NeighboursTrial, ...]:
    by_split = [nearest_neighbours(*word_vectors(split), NEIGHBOURS) for split in splits]
    return tuple(
        NeighboursTrial(neighbours=k, **pooled_scores(splits, predicted).model_dump())
        for k, predicted in zip(NEIGHBOURS, zip(*by_split, strict=True), strict=True)
    )
