"""The two segmenters behind one interface. A process loads each dictionary once."""

import logging
import re
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Protocol

import polars as pl

from newsbayes.text.spec import DictionaryWord, Engine
from newsbayes.text.tags import TAGS

_CODES = {tag: code for code, tag in enumerate(TAGS)}
_REMEMBERED = 500_000  # words; then their tags are forgotten, which bounds a worker's memory
_CLAUSE_END = re.compile("[ ,。]")
_APART = "\n"  # which no normalised text holds

_Pairs = list[tuple[str, str]]


class Segmenter(Protocol):
    def tokens(self, texts: list[str]) -> tuple[pl.Series, pl.Series]:
        """A list for each normalised text: words that join up to it, and their places in TAGS."""


@lru_cache(maxsize=2)
def segmenter(engine: Engine, dictionary: tuple[DictionaryWord, ...]) -> Segmenter:
    # Short words go first: the frequency that keeps a word whole depends on those inside it.
    words = sorted(dictionary, key=lambda entry: (len(entry.word), entry.word))
    return _rjieba(words) if engine == "rjieba" else _jieba(words)


@dataclass(frozen=True)
class _TaggingWords:
    """For an engine whose tag follows from the word alone: each distinct word is tagged once.

    Cutting takes a third of the time of tagging, and a text's words reach Polars as one string.
    """

    cut: Callable[[str], list[str]]
    tag: Callable[[str], _Pairs]
    _known: dict[int, int] = field(default_factory=dict)  # from a word's hash to its tag

    def tokens(self, texts: list[str]) -> tuple[pl.Series, pl.Series]:
        words = _lists(map(self.cut, texts))
        rows = pl.DataFrame({"word": words}).with_row_index().explode("word", empty_as_null=False)
        hashes = rows["word"].hash()
        firsts = hashes.arg_unique()
        distinct = hashes.gather(firsts)
        if len(self._known) > _REMEMBERED:
            self._known.clear()
        codes = pl.Series(list(map(self._known.get, distinct.to_list())), dtype=pl.UInt8)
        if len(new := codes.is_null().arg_true()):
            unknown = rows[firsts.gather(new)].iter_rows()
            found = [self._code(word, texts[row]) for row, word in unknown]
            self._known.update(zip(distinct.gather(new).to_list(), found, strict=True))
            codes.scatter(new, found)
        return words, words.list.eval(pl.element().hash().replace_strict(distinct, codes))

    def _code(self, word: str, text: str) -> int:
        """The place of a word's tag in TAGS. A few words stay whole only in their context."""
        pairs = self.tag(word)
        if len(pairs) > 1:
            pairs = next([p] for c in _clauses(text, word) for p in self.tag(c) if p[0] == word)
        return _CODES.get(pairs[0][1], 0)


def _clauses(text: str, word: str) -> Iterator[str]:
    """Those that hold the word. No word runs across these marks, so each is cut as in its text."""
    at = text.find(word)
    while at >= 0:
        start = max(text.rfind(mark, 0, at) for mark in " ,。") + 1
        yield _CLAUSE_END.split(text[start:], maxsplit=1)[0]
        at = text.find(word, at + 1)
    yield text


@dataclass(frozen=True)
class _TaggingTexts:
    """For an engine whose tags depend on the context."""

    tag: Callable[[str], _Pairs]

    def tokens(self, texts: list[str]) -> tuple[pl.Series, pl.Series]:
        tagged = [self.tag(text) for text in texts]
        codes = [[_CODES.get(tag, 0) for _, tag in pairs] for pairs in tagged]
        words = _lists([word for word, _ in pairs] for pairs in tagged)
        return words, pl.Series(codes, dtype=pl.List(pl.UInt8))


def _lists(texts: Iterable[list[str]]) -> pl.Series:
    lines = pl.Series([_APART.join(words) or None for words in texts], dtype=pl.String)
    return lines.str.split(_APART).fill_null(pl.lit([], pl.List(pl.String)))


def _rjieba(words: list[DictionaryWord]) -> Segmenter:
    import rjieba

    if not words:
        return _TaggingWords(rjieba.cut, rjieba.tag)
    engine = rjieba.Jieba()
    for entry in words:
        frequency = engine.suggest_freq(entry.word) if entry.frequency is None else entry.frequency
        engine.add_word(entry.word, frequency, entry.tag)
    if any(entry.frequency == 0 for entry in words):
        return _TaggingTexts(_splitting(engine.tag, words))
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
    return _TaggingTexts(_splitting(lambda t: [(p.word, p.flag) for p in pos.cut(t)], words))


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
