"""Telling whether a page, a table or a message quotes any of some texts."""

import html
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Self

import polars as pl

from newsbayes.text.normalise import normalise

_PIECE_CHARS = 12
_TELLING_CHARS = 6
_MOST_PIECES = 500_000
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
_MARKUP = re.compile(r"</?\w+(?: class=\"[^\"]*\")?>|\\[nrt]")
_NOT_WORD = re.compile(r"[\W_]+")


@dataclass(frozen=True)
class Quotations:
    """Pieces of the texts, which show in a quotation however it was escaped, cut or marked up.

    Any quotation of a text's start, or of 18 letters in a row from further on, is found.
    """

    pieces: Sequence[str] | None
    """None where they are too many to look for. Everything then counts as a quotation."""

    @classmethod
    def of(cls, texts: Iterable[str], names: Iterable[str] = ()) -> Self:
        """`names`, such as URLs, count only where they stand whole."""
        spellings = (_letters(form) for text in texts for form in {text, normalise(text)})
        pieces = (
            letters[start : start + _PIECE_CHARS]
            for letters in spellings
            for start in range(0, max(1, len(letters) - _PIECE_CHARS + 1), _PIECE_CHARS // 2)
        )
        found = list(islice(pieces, _MOST_PIECES + 1))
        if len(found) > _MOST_PIECES:
            return cls(None)
        return cls(sorted({*found, *map(_letters, names)} - {""}))

    def found_in(self, documents: Iterable[str | None]) -> list[bool]:
        letters = pl.Series([_letters(document or "") for document in documents], dtype=pl.String)
        if self.pieces is None:
            return (letters != "").to_list()
        if not self.pieces:
            return [False] * len(letters)
        return letters.str.contains_any(list(self.pieces)).to_list()


def telling_texts(title: str, body: str) -> list[str]:
    """What to look for of an article. A title such as 体育 is in reports that never saw it."""
    return [text for text in (title, body) if len(_letters(text)) >= _TELLING_CHARS] or [
        title + body
    ]


def _letters(text: str) -> str:
    """The letters and digits alone, as a person would see them."""
    text = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
    text = unicodedata.normalize("NFKC", html.unescape(_MARKUP.sub("", text)))
    return _NOT_WORD.sub("", text).lower()
