"""The Markov N-gram classifier: a chain over words for each class, and Bayes' rule.

    P(w | c)    = (1 + count(w, c)) / (|V| + total(c))
    P(w | h, c) = (count(h w, c) + m P(w | h', c)) / (count(h, c) + m)

h is the N - 1 words before w, and h' is h without its first. The paper names no smoothing, and
without any nearly every text has probability zero; here the shorter history weighs as much as m
observations. A text's first words have the history that there is. A word that training never saw
is evidence for no class.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from newsbayes.features.keys import KEY_MASK, Hashes, hash_runs, locate
from newsbayes.features.terms import TermFinder, batches
from newsbayes.features.vocabulary import Vocabulary
from newsbayes.models.scorers.naive_bayes import Floats, Margins, log_prior, multinomial

_BLOCK_CELLS = 2_000_000  # characters times classes


class Markov:
    """From the counts of word 1-grams to N-grams, in that order."""

    def __init__(self, vocabularies: Sequence[Vocabulary], stop_words: tuple[str, ...]) -> None:
        self._keys = [vocabulary.keys for vocabulary in vocabularies]
        self._counts = [v.matrix("count").astype(np.float32) for v in vocabularies]
        self._stop_words = stop_words
        words = vocabularies[0]
        self._prior = log_prior(words.class_sizes, alpha=1)
        self._margins = Margins(self._counts[0].sum(axis=0), int(np.count_nonzero(words.df)))

    def log_joint(self, tokens: pl.DataFrame, smoothings: Sequence[int]) -> Floats:
        """log P(c, text) for each m and each N: (len(smoothings), N, n_articles, n_classes)."""
        blocks = batches(tokens, _BLOCK_CELLS // len(self._prior))
        return np.concatenate([self._log_joint(block, smoothings) for block in blocks], axis=2)

    def _log_joint(self, tokens: pl.DataFrame, smoothings: Sequence[int]) -> Floats:
        words, article = TermFinder(tokens, self._stop_words).words()
        counts = [self._ending_at(words, article, n) for n in range(1, len(self._keys) + 1)]
        known = np.flatnonzero(counts[0].any(axis=1))
        by_article = sparse.csr_array(
            (np.ones(len(known)), (article[known], known)), shape=(tokens.height, len(words))
        )
        alone = multinomial(counts[0].T, self._margins, alpha=1).T

        joint = np.empty((len(smoothings), len(counts), tokens.height, len(self._prior)))
        joint[:, 0] = by_article @ alone
        chances = [np.exp(alone)] * len(smoothings)
        for order in range(1, len(counts)):
            history = np.roll(counts[order - 1], 1, axis=0)
            history[np.diff(article, prepend=-1) != 0] = 0  # an article's first word has none
            for index, m in enumerate(smoothings):
                chances[index] = (counts[order] + m * chances[index]) / (history + m)
                joint[index, order] = by_article @ np.log(chances[index])
        return joint + self._prior

    def _ending_at(self, words: Hashes, article: NDArray[np.int32], n: int) -> Floats:
        """(n_words, n_classes) The training count of the n-gram that ends with each word."""
        runs = hash_runs(words, n) & KEY_MASK
        places, found = locate(self._keys[n - 1], runs)
        starts = np.flatnonzero(found & (article[: len(runs)] == article[n - 1 :]))
        counts = np.zeros((len(words), len(self._prior)), np.float32)
        counts[starts + n - 1] = self._counts[n - 1][places[starts]].toarray()
        return counts
