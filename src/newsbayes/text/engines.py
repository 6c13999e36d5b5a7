"""The two segmenters behind one interface. A process loads each dictionary once."""

import logging
import re
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from itertools import chain

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes.text.spec import DictionaryWord, Engine
from newsbayes.text.tags import TAGS

_CODES = {tag: code for code, tag in enumerate(TAGS)}
_SLOTS = 1 << 20
_APART = "\n"  # which no normalised text holds
_CLAUSE_END = re.compile("[ ,。]")
TAG_BITS = 8

_Pairs = list[tuple[str, str]]

Segmenter = Callable[[list[str]], tuple[NDArray[np.uint32], list[int]]]
"""From normalised texts to the tokens that join up to them, and how many each text has.

A token is its length and below that, in TAG_BITS, its tag's place in TAGS.
"""


@lru_cache(maxsize=2)
def segmenter(engine: Engine, dictionary: tuple[DictionaryWord, ...]) -> Segmenter:
    # Short words go first: the frequency that keeps a word whole depends on those inside it.
    words = sorted(dictionary, key=lambda entry: (len(entry.word), entry.word))
    return _rjieba(words) if engine == "rjieba" else _jieba(words)


class _TaggingWords:
    """For an engine whose tag follows from the word alone, so that a known word is not tagged.

    Cutting takes a third of the time of tagging, and the words reach Polars as one string.
    """

    def __init__(self, cut: Callable[[str], list[str]], tag: Callable[[str], _Pairs]) -> None:
        self._cut, self._tag = cut, tag
        # A word's hash and its token, in the slot that the hash names, until another takes that.
        self._known = np.zeros((_SLOTS, 2), np.uint64)
        self._lock = threading.Lock()

    def __call__(self, texts: list[str]) -> tuple[NDArray[np.uint32], list[int]]:
        lines, counts = [], []
        for cut in map(self._cut, texts):
            lines.append(_APART.join([*cut, ""]))
            counts.append(len(cut))
        words = pl.Series(["".join(lines)]).str.split(_APART)[0].head(-1)
        hashes = words.hash().to_numpy()
        slots = (hashes % _SLOTS).view(np.intp)
        with self._lock:
            found = self._known.take(slots, axis=0)
            new = np.flatnonzero(found[:, 0] != hashes)
            _, firsts, which = np.unique(hashes[new], return_index=True, return_inverse=True)
            at = new[firsts]
            rows = np.searchsorted(np.cumsum(counts), at, side="right").tolist()
            unknown = words.gather(at)
            codes = [
                _CODES.get(pairs[0][1] if len(pairs) == 1 else self._within(word, texts[row]), 0)
                for word, row in zip(unknown.to_list(), rows, strict=True)
                for pairs in [self._tag(word)]
            ]
            tokens = unknown.str.len_chars().to_numpy() << TAG_BITS | np.array(codes, np.uint64)
            self._known[slots[at]] = np.column_stack([hashes[at], tokens])
        found[new, 1] = tokens[which]
        return found[:, 1].astype(np.uint32), counts

    def _within(self, word: str, text: str) -> str:
        """The tag of one of the few words that stay whole only in their context."""
        return next(tag for c in _clauses(text, word) for own, tag in self._tag(c) if own == word)


def _clauses(text: str, word: str) -> Iterator[str]:
    """Those that hold the word. No word runs across these marks, so each is cut as in its text."""
    at = text.find(word)
    while at >= 0:
        start = max(text.rfind(mark, 0, at) for mark in " ,。") + 1
        yield _CLAUSE_END.split(text[start:], maxsplit=1)[0]
        at = text.find(word, at + 1)
    yield text


def _tagging_texts(tag: Callable[[str], _Pairs]) -> Segmenter:
    """For an engine whose tags depend on the context."""

    def tokens(texts: list[str]) -> tuple[NDArray[np.uint32], list[int]]:
        found = [[len(w) << TAG_BITS | _CODES.get(t, 0) for w, t in tag(text)] for text in texts]
        return np.fromiter(chain.from_iterable(found), np.uint32), list(map(len, found))

    return tokens


def _rjieba(words: list[DictionaryWord]) -> Segmenter:
    import rjieba

    if not words:
        return _TaggingWords(rjieba.cut, rjieba.tag)
    engine = rjieba.Jieba()
    for entry in words:
        frequency = engine.suggest_freq(entry.word) if entry.frequency is None else entry.frequency
        engine.add_word(entry.word, frequency, entry.tag)
    if any(entry.frequency == 0 for entry in words):
        return _tagging_texts(_splitting(engine.tag, words))
    return _TaggingWords(engine.cut, engine.tag)


def _jieba(words: list[DictionaryWord]) -> Segmenter:
    with warnings.catch_warnings(action="ignore"):  # old escapes and pkg_resources
        import jieba
        import jieba.posseg

    jieba.setLogLevel(logging.WARNING)
    engine = jieba.Tokenizer()
    # By default jieba trusts a cache file that every user of the machine shares.
    with tempfile.TemporaryDirectory() as private:
        engine.tmp_dir = private
        engine.initialize()
    for entry in words:
        engine.add_word(entry.word, entry.frequency, entry.tag)
    pos = jieba.posseg.POSTokenizer(engine)
    return _tagging_texts(_splitting(lambda t: [(p.word, p.flag) for p in pos.cut(t)], words))


def _splitting(
    tag: Callable[[str], _Pairs], words: list[DictionaryWord]
) -> Callable[[str], _Pairs]:
    """The tagger, with a word of frequency 0 in characters wherever its guessing rejoins one."""
    split: Mapping[str, _Pairs] = {
        entry.word: [pair for char in entry.word for pair in tag(char)]
        for entry in words
        if entry.frequency == 0
    }
    return lambda text: [piece for pair in tag(text) for piece in split.get(pair[0], (pair,))]
