"""The usual baseline: a logistic regression on the sublinear TF-IDF of words."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from threadpoolctl import threadpool_limits

from newsbayes.features.terms import TermFinder, batches
from newsbayes.features.views import WORDS
from newsbayes.features.vocabulary import Bags

_INVERSE_PENALTY = 10.0


def logistic_regression(
    train_tokens: pl.DataFrame,
    train_classes: NDArray[np.integer],
    test_tokens: pl.DataFrame,
    stop_words: tuple[str, ...],
) -> NDArray[np.int64]:
    """The class predicted for each test article. Vocabulary and IDF come from training alone."""
    counts = _word_counts([train_tokens, test_tokens], stop_words)
    return _predict(counts[: train_tokens.height], train_classes, counts[train_tokens.height :])


def out_of_fold(
    tokens: pl.DataFrame, classes: NDArray[np.integer], stop_words: tuple[str, ...]
) -> NDArray[np.int64]:
    """Each article's class as predicted from the articles of every other `fold`."""
    counts, folds = _word_counts([tokens], stop_words), tokens["fold"].to_numpy()
    predicted = np.zeros(tokens.height, np.int64)
    for fold in np.unique(folds):
        held = folds == fold
        predicted[held] = _predict(counts[~held], classes[~held], counts[held])
    return predicted


def _word_counts(tables: list[pl.DataFrame], stop_words: tuple[str, ...]) -> sparse.csr_array:
    parts = [batch for table in tables for batch in batches(table)]
    found = [TermFinder(batch, stop_words).find(WORDS) for batch in parts]
    keys = np.unique(np.concatenate([terms.keys for terms in found]))
    return Bags.stack([Bags.of(terms, keys) for terms in found]).frequencies


def _predict(
    train: sparse.csr_array, classes: NDArray[np.integer], test: sparse.csr_array
) -> NDArray[np.int64]:
    # Imported here because it takes a second, and the baseline is run only on request.
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.linear_model import LogisticRegression

    seen = np.flatnonzero(np.bincount(train.indices))
    if len(np.unique(classes)) < 2 or not len(seen) or not test.shape[0]:
        return np.full(test.shape[0], np.bincount(classes, minlength=1).argmax())
    tfidf = TfidfTransformer(sublinear_tf=True)
    model = LogisticRegression(C=_INVERSE_PENALTY, max_iter=300)
    with threadpool_limits(1):
        model.fit(tfidf.fit_transform(train[:, seen]), classes)
        return np.asarray(model.predict(tfidf.transform(test[:, seen])), np.int64)
