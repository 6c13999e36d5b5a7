"""Find the terms of a batch of articles by sorting, with no loop over n-grams."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
import scipy  # which loads `sparse` on first use: most commands never need it
from numpy.typing import NDArray

from newsbayes.features.keys import (
    CACHED_ITEMS,
    KEY_MASK,
    LOW_MASK,
    Hashes,
    chain_hashes,
    crossing_runs,
    hash_runs,
    hash_spans,
    hash_words,
    mix,
    run_bounds,
    run_edges,
    spans,
)
from newsbayes.features.views import PartsOfSpeech, View
from newsbayes.text.tags import TAGS
from newsbayes.text.tokens import bounds_of, code_points, flat

BATCH_CHARS = 2_000_000

_LETTERS = View(unit="char")
_INITIALS = {"nouns": "n", "verbs": "v", "nouns+verbs": "nv"}


@dataclass(frozen=True)
class Terms:
    """One view's terms in one batch of articles."""

    keys: Hashes  # (n_terms,) sorted
    frequencies: scipy.sparse.csc_array  # (n_articles, n_terms) how often each occurs
    first: NDArray[np.int32]  # (n_terms,) a unit at which the term starts, to spell it from


@dataclass(frozen=True)
class Spellings:
    """A batch's characters and where its words stand, from which any of its terms is spelled."""

    chars: NDArray[np.uint32]
    word_starts: NDArray[np.int32]
    word_lengths: NDArray[np.int32]

    def spell(self, view: View, first: NDArray[np.integer]) -> pl.Series:
        """The terms that start at these units, as text. Words are joined by a space."""
        units = first[:, None] + np.arange(view.n)
        if view.unit == "char":
            return spell_lines(self.chars.take(units))
        lengths = self.word_lengths.take(units.ravel()).astype(np.int64) + 1
        lines = self.chars.take(spans(self.word_starts.take(units.ravel()), lengths), mode="clip")
        ends = np.cumsum(lengths) - 1
        lines[ends] = ord(" ")
        lines[ends[view.n - 1 :: view.n]] = ord("\n")
        return _terms_in(lines)


def spell_lines(letters: NDArray[np.integer]) -> pl.Series:
    """Each row of (n_terms, n) code points as text."""
    return _terms_in(np.pad(letters, ((0, 0), (0, 1)), constant_values=ord("\n")))


def _terms_in(lines: NDArray[np.integer]) -> pl.Series:
    """A line each. A normalised text holds no line break."""
    text = pl.Series([lines.astype("<u4", copy=False).tobytes().decode("utf-32-le")])
    terms: pl.Series = text.str.split("\n")[0]
    return terms.head(-1).rename("term")


@dataclass(frozen=True)
class _Units:
    """The words or the characters of a batch, in order."""

    bounds: NDArray[np.int64]  # (n_articles + 1,)
    hashes: Callable[[NDArray[np.int64] | slice], Hashes]  # of the units at these places; a copy

    @cached_property
    def article(self) -> NDArray[np.unsignedinteger]:
        """In the narrowest type, since it is read at random."""
        count = len(self.bounds) - 1
        return np.repeat(np.arange(count, dtype=np.min_scalar_type(count)), np.diff(self.bounds))


class TermFinder:
    """Reads one batch of tokens in any number of views. It works only once it is asked."""

    def __init__(self, table: pl.DataFrame, stop_words: tuple[str, ...]) -> None:
        self._table, self._stop_words = table, stop_words

    def find(self, view: View, parts_of_speech: PartsOfSpeech = "all") -> Terms:
        """The view's terms; with `parts_of_speech`, those whose every word is of such a kind."""
        units = self._units(view)
        if view == _LETTERS and parts_of_speech == "all":
            return _single_chars(*self._text)
        # One sort of key-and-position orders the occurrences by term, and then by article.
        if view.is_end or parts_of_speech != "all":
            packed = self._sorted_some(view, units, parts_of_speech)
        else:
            packed = _sorted_all(view, units)
        cuts = np.searchsorted(packed, packed[CACHED_ITEMS::CACHED_ITEMS] & KEY_MASK)
        runs = (_runs(piece, units.article) for piece in np.split(packed, cuts))
        keys, first, df, articles, counts = map(np.concatenate, zip(*runs, strict=True))
        bounds = np.zeros(len(df) + 1, np.int32)
        np.cumsum(df, out=bounds[1:])
        shape = (self._table.height, len(keys))
        return Terms(keys, scipy.sparse.csc_array((counts, articles, bounds), shape=shape), first)

    def occurrences(self, view: View) -> int:
        """How many terms the view has in the batch, repeats included."""
        return int(_ranges(view, self._units(view))[1].sum())

    def spell(self, view: View, first: NDArray[np.integer]) -> pl.Series:
        """The terms that start at these units, as text."""
        return self.spellings.spell(view, first)

    def words(self) -> tuple[Hashes, NDArray[np.int32]]:
        """The hash of each word that counts, in order, and its article."""
        return self._words.hashes, self._words.units.article.astype(np.int32)

    @property
    def tags(self) -> NDArray[np.uint8]:
        """The tag of each of `words`."""
        return self._words.tags

    @cached_property
    def spellings(self) -> Spellings:
        return Spellings(self._text[0], self._words.starts, self._words.lengths)

    def _units(self, view: View) -> _Units:
        return self._words.units if view.unit == "word" else self._chars

    def _sorted_some(self, view: View, units: _Units, parts_of_speech: PartsOfSpeech) -> Hashes:
        starts = spans(*_ranges(view, units))
        if parts_of_speech != "all":
            kinds = np.array([tag[0] in _INITIALS[parts_of_speech] for tag in TAGS])
            of_kind = kinds.take(self._words.tags)
            for offset in range(view.n):
                starts = starts[of_kind[starts + offset]]
        packed = chain_hashes([units.hashes(starts + offset) for offset in range(view.n)])
        packed &= KEY_MASK
        packed |= starts.view(np.uint64)
        packed.sort()
        return packed

    @cached_property
    def _text(self) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
        chars, bounds = code_points(self._table["text"])
        if len(chars) >= LOW_MASK:
            raise ValueError("the batch is too long for its positions to fit a sort key")
        return chars, bounds

    @cached_property
    def _chars(self) -> _Units:
        chars, bounds = self._text
        return _Units(bounds, lambda places: mix(chars[places].astype(np.uint64)))

    @cached_property
    def _words(self) -> _Words:
        chars = self._text[0]
        lengths, article_bounds = flat(self._table["lengths"])
        bounds = bounds_of(lengths)
        hashes = hash_spans(chars, bounds)
        # Nearly every token that holds a letter begins with one.
        counts = is_letter(chars.take(bounds[:-1]))
        unsure = np.flatnonzero(~counts & (lengths > 1))
        letters = is_letter(chars.take(spans(bounds.take(unsure), lengths.take(unsure))))
        counts[unsure] = np.logical_or.reduceat(letters, bounds_of(lengths.take(unsure))[:-1])
        counts &= ~pl.Series(hashes).is_in(_stop_hashes(self._stop_words)).to_numpy()
        words = np.flatnonzero(counts)
        hashes = hashes.take(words)
        return _Words(
            _Units(np.searchsorted(words, article_bounds), lambda at: hashes[at].copy()),
            hashes,
            bounds.take(words).astype(np.int32),
            lengths.take(words).astype(np.int32),
            flat(self._table["tags"])[0].take(words),
        )


@dataclass(frozen=True)
class _Words:
    """The tokens that are neither punctuation, space nor stop word."""

    units: _Units
    hashes: Hashes
    starts: NDArray[np.int32]
    lengths: NDArray[np.int32]
    tags: NDArray[np.uint8]


def _ranges(view: View, units: _Units) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The first unit at which each article has a term of the view, and how many it has."""
    low, high = units.bounds[:-1], units.bounds[1:] - (view.n - 1)
    if view.first:
        high = np.minimum(high, low + view.first)
    if view.last:
        low = np.maximum(low, high - view.last)
    return low, np.maximum(high - low, 0)


def _sorted_all(view: View, units: _Units) -> Hashes:
    """The key and position of every run of n units that lies within one article."""
    count = max(int(units.bounds[-1]) - view.n + 1, 0)
    packed = np.empty(count, np.uint64)
    for start in range(0, count, CACHED_ITEMS):
        stop = min(start + CACHED_ITEMS, count)
        keys = hash_runs(units.hashes(slice(start, stop + view.n - 1)), view.n)
        keys &= KEY_MASK
        np.bitwise_or(keys, np.arange(start, stop, dtype=np.uint64), out=packed[start:stop])
    crossing = crossing_runs(units.bounds, view.n)
    packed[crossing] = KEY_MASK | LOW_MASK  # which sorts last
    packed.sort()
    return packed[: count - len(crossing)]


def _runs(packed: Hashes, article: NDArray[np.unsignedinteger]) -> tuple[NDArray[Any], ...]:
    """From sorted occurrences, each term's key, first position and number of articles, and then
    each of those articles and its count."""
    positions = (packed & LOW_MASK).view(np.int64)
    articles, keys = article.take(positions), packed & KEY_MASK
    is_new_term = run_edges(keys)
    pairs = np.flatnonzero(is_new_term | run_edges(articles))
    terms = np.flatnonzero(is_new_term.take(pairs))
    starts = pairs.take(terms[:-1])
    return (
        keys.take(starts),
        positions.take(starts).astype(np.int32),
        np.diff(terms).astype(np.int32),
        articles.take(pairs[:-1]).astype(np.int32),
        np.diff(pairs).astype(np.float32),
    )


def _single_chars(chars: NDArray[np.uint32], bounds: NDArray[np.int64]) -> Terms:
    """There are few enough to be numbered by a table, so that a transposition does the sorting."""
    first = np.full(int(chars.max(initial=0)) + 1, len(chars), np.int32)
    np.minimum.at(first, chars, np.arange(len(chars), dtype=np.int32))
    found = np.flatnonzero(first < len(chars))
    found = found[np.argsort(first[found])]
    keys, firsts, terms = np.unique(mix(found.astype(np.uint64)) & KEY_MASK, True, True)
    term_of = np.zeros(len(first), np.int32)
    term_of[found] = terms
    entries = (np.ones(len(chars), np.float32), term_of.take(chars), bounds.astype(np.int32))
    frequencies = scipy.sparse.csr_array(entries, shape=(len(bounds) - 1, len(keys))).tocsc()
    frequencies.sum_duplicates()
    return Terms(keys, frequencies, first[found[firsts]])


def is_letter(chars: NDArray[np.uint32]) -> NDArray[np.bool_]:
    """Which code points are letters, digits or ideographs."""
    letters = _basic_letters().take(chars, mode="clip")
    if chars.max(initial=0) > 0xFFFF:
        others = np.flatnonzero(chars > 0xFFFF)
        letters[others] = np.strings.isalnum(chars[others].view("U1"))
    return letters


@cache
def _basic_letters() -> NDArray[np.bool_]:
    return np.strings.isalnum(np.arange(0x10000, dtype=np.uint32).view("U1"))


def batches(table: pl.DataFrame, chars: int = BATCH_CHARS) -> Iterator[pl.DataFrame]:
    """Consecutive slices of a table with a `text`, each of about this many characters."""
    starts = bounds_of(table["text"].str.len_chars().to_numpy())[:-1]
    edges = run_bounds(starts // chars).tolist()
    for start, end in pairwise(edges):
        yield table.slice(start, end - start)


@lru_cache(maxsize=4)
def _stop_hashes(stop_words: tuple[str, ...]) -> pl.Series:
    return pl.Series(hash_words(stop_words)).implode()
