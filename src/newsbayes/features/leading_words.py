"""Each article's leading nouns, names and verbs, by TF-IDF."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes.features.keys import KEY_MASK, LOW_MASK, Hashes, locate, run_edges
from newsbayes.features.terms import TermFinder
from newsbayes.features.views import WORDS
from newsbayes.text.tags import TAGS

# Abbreviations (j), Latin words and the words that the dictionary lacks (x) are mostly names.
_IS_WANTED = np.array([tag[0] in "nv" or tag in ("j", "eng", "x") for tag in TAGS])
_OPENING = 4.0  # what the first word counts beyond a late one
_OPENING_WORDS = 30  # after which half of that is left


def leading_words(
    finder: TermFinder, keys: Hashes, idf: NDArray[np.float32], rarest: float, count: int
) -> pl.DataFrame:
    """Up to `count` of each article's words, as `row` and `word`, the weightiest first.

    `keys` and `idf` are those of single words in training. Any other word counts as `rarest`.
    """
    hashes, articles = finder.words()
    is_wanted = _IS_WANTED.take(finder.tags) & (finder.spellings.word_lengths > 1)
    packed = np.flatnonzero(is_wanted).astype(np.uint64)
    packed |= hashes.take(packed) & KEY_MASK
    packed.sort()
    places, words = (packed & LOW_MASK).view(np.int64), packed & KEY_MASK
    rows = articles.take(places)
    # News puts its subject first, so an early occurrence counts for more.
    starts = np.searchsorted(articles, np.arange(articles.max(initial=0) + 1))
    weights = 1 + _OPENING / (1 + (places - starts.take(rows)) / _OPENING_WORDS)
    firsts = np.flatnonzero((run_edges(words) | run_edges(rows))[:-1])
    frequencies = np.add.reduceat(weights, firsts)
    at, is_known = locate(keys, words.take(firsts))
    rarity = np.full(len(firsts), rarest, np.float32)
    rarity[is_known] = idf.take(at[is_known])
    rarity[rarity == 0] = rarest

    rows, places = rows.take(firsts), places.take(firsts)
    # The bits of a positive float sort as it does.
    scores = (frequencies * rarity).astype(np.float32).view(np.uint32)
    order = np.argsort(rows.astype(np.int64) << 32 | ~scores, kind="stable")
    rows = rows.take(order)
    is_leading = np.ones(len(rows), np.bool_)
    is_leading[count:] = rows[count:] != rows[:-count]
    spelled = finder.spell(WORDS, places.take(order[is_leading]))
    return pl.DataFrame({"row": rows[is_leading], "word": spelled})
