"""Find the terms of a batch of articles by sorting, with no loop over n-grams."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse

from newsbayes.features.keys import (
    KEY_MASK,
    LOW_MASK,
    Hashes,
    hash_runs,
    hash_spans,
    hash_words,
    mix,
    run_bounds,
)
from newsbayes.features.views import PartsOfSpeech, View
from newsbayes.text.tags import TAGS
from newsbayes.text.tokens import Tokens, bounds_of

BATCH_CHARS = 2_000_000

_INITIALS = {"nouns": "n", "verbs": "v", "nouns+verbs": "nv"}


@dataclass(frozen=True)
class Terms:
    """One view's terms in one batch of articles."""

    keys: Hashes  # (n_terms,) sorted
    frequencies: sparse.csc_array  # (n_articles, n_terms) how often each occurs
    first: NDArray[np.int64]  # (n_terms,) a unit at which the term starts, to spell it from


@dataclass(frozen=True)
class _Units:
    """The words or the characters of a batch, in order."""

    hashes: Hashes
    article: NDArray[np.int32]
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]


class TermFinder:
    """Reads one batch of tokens in any number of views."""

    def __init__(self, table: pl.DataFrame, stop_words: tuple[str, ...]) -> None:
        self._tokens = Tokens.of(table)
        self._stop_words = stop_words
        self._char_bounds = self._tokens.token_bounds[self._tokens.article_bounds]
        if len(self._tokens.chars) > LOW_MASK:
            raise ValueError("the batch is too long for its positions to fit a sort key")

    def find(self, view: View, parts_of_speech: PartsOfSpeech = "all") -> Terms:
        """The view's terms; with `parts_of_speech`, those whose every word is of such a kind."""
        units = self._units(view)
        runs = hash_runs(units.hashes, view.n)
        article = units.article[: len(runs)]
        wanted = article == units.article[view.n - 1 :]
        if view.first_chars:
            wanted &= units.starts[: len(runs)] < self._char_bounds[article] + view.first_chars
        if view.last_chars:
            wanted &= units.ends[view.n - 1 :] > self._char_bounds[article + 1] - view.last_chars
        if parts_of_speech != "all":
            kinds = np.array([tag[0] in _INITIALS[parts_of_speech] for tag in TAGS])
            of_kind = kinds[self._tokens.tags[self._word_tokens]]
            for offset in range(view.n):
                wanted &= of_kind[offset : offset + len(runs)]

        # One sort of key-and-position orders the occurrences by term, and then by article.
        packed = runs[wanted] & KEY_MASK
        packed |= np.flatnonzero(wanted).view(np.uint64)
        packed.sort()
        positions = (packed & LOW_MASK).view(np.int64)
        articles = article[positions]
        packed &= KEY_MASK
        pairs = run_bounds(packed | articles.astype(np.uint64))
        pair_keys = packed[pairs[:-1]]
        terms = run_bounds(pair_keys)
        frequencies = sparse.csc_array(
            (np.diff(pairs).astype(np.float32), articles[pairs[:-1]], terms.astype(np.int32)),
            shape=(len(self._tokens), len(terms) - 1),
        )
        return Terms(pair_keys[terms[:-1]], frequencies, positions[pairs[terms[:-1]]])

    def spell(self, view: View, first: NDArray[np.int64]) -> pl.Series:
        """The terms that start at these units, as text. Words are joined by a space."""
        units = self._units(view)
        text, offsets = self._utf8
        pieces = []
        for index in (first + offset for offset in range(view.n)):
            starts, ends = offsets[units.starts[index]], offsets[units.ends[index]]
            bounds = bounds_of(ends - starts)
            data = text[np.repeat(starts - bounds[:-1], ends - starts) + np.arange(bounds[-1])]
            strings = pa.LargeStringArray.from_buffers(
                len(first), pa.py_buffer(bounds), pa.py_buffer(data)
            )
            pieces.append(pl.Series(strings))
        separator = " " if view.unit == "word" else ""
        return pl.select(term=pl.concat_str(pieces, separator=separator)).to_series()

    def words(self) -> tuple[Hashes, NDArray[np.int32]]:
        """The hash of each word that counts, in order, and its article."""
        return self._words.hashes, self._words.article

    def _units(self, view: View) -> _Units:
        return self._words if view.unit == "word" else self._chars

    @cached_property
    def _token_hashes(self) -> Hashes:
        return hash_spans(self._tokens.chars, self._tokens.token_bounds)

    @cached_property
    def _word_tokens(self) -> NDArray[np.intp]:
        """The tokens that are neither punctuation, space nor stop word."""
        bounds = self._tokens.token_bounds
        letters = bounds_of(is_letter(self._tokens.chars).view(np.uint8))
        stopped = pl.Series(self._token_hashes).is_in(_stop_hashes(self._stop_words))
        return np.flatnonzero((np.diff(letters[bounds]) > 0) & ~stopped.to_numpy())

    @cached_property
    def _words(self) -> _Units:
        tokens, kept = self._tokens, self._word_tokens
        article = np.repeat(np.arange(len(tokens), dtype=np.int32), np.diff(tokens.article_bounds))
        starts, ends = tokens.token_bounds[kept], tokens.token_bounds[kept + 1]
        return _Units(self._token_hashes[kept], article[kept], starts, ends)

    @cached_property
    def _chars(self) -> _Units:
        tokens = self._tokens
        article = np.repeat(np.arange(len(tokens), dtype=np.int32), np.diff(self._char_bounds))
        bounds = np.arange(len(tokens.chars) + 1)
        return _Units(mix(tokens.chars.astype(np.uint64)), article, bounds[:-1], bounds[1:])

    @cached_property
    def _utf8(self) -> tuple[NDArray[np.uint8], NDArray[np.intp]]:
        """The batch's text as bytes, and where each character starts in them."""
        text = self._tokens.chars.tobytes().decode("utf-32-le").encode()
        data = np.frombuffer(text, np.uint8)
        return data, np.append(np.flatnonzero(data & 0xC0 != 0x80), len(data))


def is_letter(chars: NDArray[np.uint32]) -> NDArray[np.bool_]:
    """Which code points are letters, digits or ideographs."""
    letters = chars - np.uint32(0x4E00) < 0x9FD6 - 0x4E00
    others = np.flatnonzero(~letters)
    letters[others] = np.strings.isalnum(chars[others].view("U1"))
    return letters


def batches(table: pl.DataFrame, chars: int = BATCH_CHARS) -> Iterator[pl.DataFrame]:
    """Consecutive slices of a table with a `text`, each of about this many characters."""
    starts = bounds_of(table["text"].str.len_chars().to_numpy())[:-1]
    edges = run_bounds(starts // chars).tolist()
    for start, end in pairwise(edges):
        yield table.slice(start, end - start)


@lru_cache(maxsize=4)
def _stop_hashes(stop_words: tuple[str, ...]) -> pl.Series:
    return pl.Series(hash_words(stop_words)).implode()
