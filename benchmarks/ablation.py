"""What each part of `bayes` adds, out of fold on the training files. No test file is read."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
from harness import benchmark, corpus_folders, share, table
from threadpoolctl import threadpool_limits

from newsbayes.features.labels import members
from newsbayes.models.folds import FOLDS
from newsbayes.models.in_memory import article_tokens, training_of
from newsbayes.models.metrics import calibration_error
from newsbayes.models.recipes import Recipe
from newsbayes.models.scorers import combiner
from newsbayes.models.scorers.cross_validation import cross_validate, score_fold
from newsbayes.models.scorers.naive_bayes import log_posterior
from newsbayes.models.scorers.stacked import SMOOTHING
from newsbayes.text.spec import TextSpec
from newsbayes.text.word_lists import default_stop_words

_FROZEN = 1e7  # a penalty under which a step of the combiner changes nothing


@benchmark(needs="", server=False)
def ablation(corpora: Path) -> str:
    folders = corpus_folders(corpora)
    with threadpool_limits(1):
        columns = [dict(_column(folder)) for folder in folders]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    return table(["", *(folder.name for folder in folders)], rows)


def _column(folder: Path) -> Iterator[tuple[str, str]]:
    news = pl.read_parquet(folder / "train.parquet")
    text = TextSpec(stop_words=default_stop_words())
    tokens = article_tokens(news["text"].to_list(), news["label"].to_list(), text)
    training = training_of(tokens, Recipe(), text, workers=2)
    with ThreadPoolExecutor(2) as threads:
        fit = cross_validate(training, threads)
    sample, scorers = training.sample, fit.estimator.scorers
    true, folds = sample["class"].to_numpy(), sample["fold"].to_numpy()
    labels = members(sample, training.classes)
    every_row = (np.ones(size, np.bool_) for size in np.bincount(folds, minlength=FOLDS))
    all_scores = np.dstack(
        [score_fold(training, *f)[0] for f in zip(fit.folds, every_row, strict=False)]
    )
    right = fit.logits.argmax(axis=1) == true

    def change(kept: list[bool], **penalties: float) -> str:
        scores, shares, predicted = all_scores[kept], fit.estimator.shares[kept], []
        groups = combiner.floor_groups(scorers, training.counts)[kept]
        with patch.multiple(combiner, **penalties) if penalties else nullcontext():
            for held in (folds == fold for fold in range(FOLDS)):
                others = np.compress(~held, scores, axis=2)
                mixing = combiner.fit_combiner(others, labels[~held], shares, groups)
                predicted.append(mixing.apply(scores[:, :, held]).argmax(axis=1))
        return f"{100 * ((np.concatenate(predicted) == true).mean() - right.mean()):+.2f}"

    yield "Accuracy with everything", share(right.mean())
    views = [view.name for view in Recipe().views()]
    for part in [*views, *SMOOTHING]:
        kept = [part not in scorer.split("/") for scorer in scorers]
        yield f"without {part}", "not used" if all(kept) else change(kept)
    everything = [True] * len(scorers)
    yield "without the correction", change(everything, _CORRECTION_PENALTY=_FROZEN)
    yield "multinomial alone, all views", change(["/multinomial" in s for s in scorers])
    yield "complement on words alone", change([s == "word1/complement" for s in scorers])
    raw = np.exp(log_posterior(fit.logits)).max(axis=1)
    errors = (calibration_error(p, right) for p in (raw, fit.probabilities.max(axis=1)))
    yield "ECE without, and with calibration", " / ".join(map(share, errors))
