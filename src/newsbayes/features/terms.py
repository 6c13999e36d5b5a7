"""Find the terms of a batch of articles by sorting, with no loop over n-grams."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse

from newsbayes.features.keys import (
    KEY_MASK,
    LOW_MASK,
    Hashes,
    chain_hashes,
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
    bounds: NDArray[np.int64]  # (n_articles + 1,) into hashes

    @cached_property
    def article(self) -> NDArray[np.int32]:
        return np.repeat(np.arange(len(self.bounds) - 1, dtype=np.int32), np.diff(self.bounds))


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
        units = self._words if view.unit == "word" else self._chars
        starts = self._starts(view, units)
        if parts_of_speech != "all":
            kinds = np.array([tag[0] in _INITIALS[parts_of_speech] for tag in TAGS])
            of_kind = kinds[self._tokens.tags[self._word_tokens]]
            for offset in range(view.n):
                starts = starts[of_kind[starts + offset]]

        # One sort of key-and-position orders the occurrences by term, and then by article.
        packed = chain_hashes([units.hashes[offset:].take(starts) for offset in range(view.n)])
        packed &= KEY_MASK
        packed |= starts.view(np.uint64)
        packed.sort()
        positions = (packed & LOW_MASK).view(np.int64)
        articles = units.article.take(positions)
        packed &= KEY_MASK
        packed |= articles.view(np.uint32)
        pairs = run_bounds(packed)
        pair_keys = packed.take(pairs[:-1])
        rows = (pair_keys & LOW_MASK).astype(np.int32)
        pair_keys &= KEY_MASK
        terms = run_bounds(pair_keys)
        frequencies = sparse.csc_array(
            (np.diff(pairs).astype(np.float32), rows, terms.astype(np.int32)),
            shape=(len(self._tokens), len(terms) - 1),
        )
        return Terms(pair_keys.take(terms[:-1]), frequencies, positions.take(pairs[terms[:-1]]))

    def spell(self, view: View, first: NDArray[np.int64]) -> pl.Series:
        """The terms that start at these units, as text. Words are joined by a space."""
        return pl.Series("term", self.spell_in_arrow(view, first), dtype=pl.String)

    def spell_in_arrow(self, view: View, first: NDArray[np.int64]) -> pa.Array:
        strings = self._word_strings if view.unit == "word" else self._char_strings
        pieces = [strings.take(first + offset) for offset in range(view.n)]
        separator = " " if view.unit == "word" else ""
        return pc.binary_join_element_wise(*pieces, separator) if view.n > 1 else pieces[0]

    def words(self) -> tuple[Hashes, NDArray[np.int32]]:
        """The hash of each word that counts, in order, and its article."""
        return self._words.hashes, self._words.article

    def _starts(self, view: View, units: _Units) -> NDArray[np.int64]:
        """The units at which the view has a term. No term crosses from one article to the next."""
        low, high = units.bounds[:-1], units.bounds[1:] - (view.n - 1)
        if view.first:
            high = np.minimum(high, low + view.first)
        if view.last:
            low = np.maximum(low, high - view.last)
        counts = np.maximum(high - low, 0)
        bounds = bounds_of(counts)
        starts = np.repeat(low - bounds[:-1], counts)
        starts += np.arange(bounds[-1])
        return starts

    @cached_property
    def _token_hashes(self) -> Hashes:
        return hash_spans(self._tokens.chars, self._tokens.token_bounds)

    @cached_property
    def _word_tokens(self) -> NDArray[np.intp]:
        """The tokens that are neither punctuation, space nor stop word."""
        letters = np.zeros(len(self._tokens.chars) + 1, np.int32)
        np.cumsum(is_letter(self._tokens.chars), out=letters[1:])
        has_letter = np.diff(letters.take(self._tokens.token_bounds)) > 0
        stopped = pl.Series(self._token_hashes).is_in(_stop_hashes(self._stop_words))
        return np.flatnonzero(has_letter & ~stopped.to_numpy())

    @cached_property
    def _words(self) -> _Units:
        bounds = np.searchsorted(self._word_tokens, self._tokens.article_bounds)
        return _Units(self._token_hashes.take(self._word_tokens), bounds)

    @cached_property
    def _chars(self) -> _Units:
        return _Units(mix(self._tokens.chars.astype(np.uint64)), self._char_bounds)

    @cached_property
    def _char_strings(self) -> pa.Array:
        """Each character as a string of its own, all in one buffer."""
        text = self._tokens.chars.tobytes().decode("utf-32-le").encode()
        starts = np.flatnonzero(np.frombuffer(text + b" ", np.uint8) & 0xC0 != 0x80)
        offsets = pa.py_buffer(starts.astype(np.int32))
        return pa.StringArray.from_buffers(len(starts) - 1, offsets, pa.py_buffer(text))

    @cached_property
    def _word_strings(self) -> pa.Array:
        _, char_offsets, text = self._char_strings.buffers()
        offsets = np.frombuffer(char_offsets, np.int32).take(self._tokens.token_bounds)
        tokens = pa.StringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), text)
        return tokens.take(self._word_tokens)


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
