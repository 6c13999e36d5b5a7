"""Telling whether a page, a table or a message quotes any of some texts."""

import html
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Self

import polars as pl

from newsbayes.fingerprint import bare_url
from newsbayes.text.normalise import normalise

_PIECE_CHARS = 12
_TELLING_CHARS = 6
_MOST_PIECES = 500_000
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
_MARKUP = re.compile(r"</?\w+(?: class=\"[^\"]*\")?>|\\[nrt]")
_ADDRESS = re.compile(r"(?<![a-z0-9.-])(?:[a-z0-9-]+\.)+[a-z0-9-]+[^\s\"<>|]*", re.I)
_AFTER_ADDRESS = re.compile(r"/(?=[^\w]|$)|(?=[^!-~]|[,;)\]'#]|[.:!?]+$|$)", re.A)
_NOT_WORD = re.compile(r"[\W_]+")


@dataclass(frozen=True)
class Quotations:
    """Pieces of the texts, which show in a quotation however it was escaped, cut or marked up.

    Any quotation of a text's start, or of 18 letters in a row from further on, is found.
    """

    pieces: Sequence[str] | None
    """None where they are too many to look for. Everything then counts as a quotation."""
    addresses: Sequence[str] = ()
    """Without their scheme. A site's ends in a slash, and stands for all its pages."""

    @classmethod
    def of(cls, texts: Iterable[str], urls: Iterable[str] = (), sites: Iterable[str] = ()) -> Self:
        spellings = (_letters(form) for text in texts for form in {text, normalise(text)})
        pieces = (
            letters[start : start + _PIECE_CHARS]
            for letters in spellings
            for start in range(0, max(1, len(letters) - _PIECE_CHARS + 1), _PIECE_CHARS // 2)
        )
        found = list(islice(pieces, _MOST_PIECES + 1))
        if len(found) > _MOST_PIECES:
            return cls(None)
        pages = {bare_url(url) for url in urls if "." in url}
        hosts = {bare_url(site).partition("/")[0].lower() + "/" for site in sites}
        return cls(sorted(set(found) - {""}), sorted(pages | hosts))

    def found_in(self, documents: Iterable[str | None]) -> list[bool]:
        texts = [document or "" for document in documents]
        letters = pl.Series(map(_letters, texts), dtype=pl.String)
        if self.pieces is None:
            return (letters != "").to_list()
        quotes = (
            letters.str.contains_any(list(self.pieces)) if self.pieces else [False] * len(texts)
        )
        return [found or self._links(text) for found, text in zip(quotes, texts, strict=True)]

    def _links(self, text: str) -> bool:
        """Whether an address stands whole in it: …/news/1 is not in …/news/1234."""
        for found in (
            _ADDRESS.findall(_unescaped(text, tags=" ").replace("\\", "")) if self.addresses else ()
        ):
            host = found.partition("/")[0].lower().split(".")
            # A table's next cell, or the sentence's end, may follow without a space.
            ends = (end.start() for end in _AFTER_ADDRESS.finditer(found))
            names = (
                *(found[:end] for end in ends),
                *(".".join(host[n:]) + "/" for n in range(len(host))),
            )
            if not self._wanted.isdisjoint(names):
                return True
        return False

    @cached_property
    def _wanted(self) -> frozenset[str]:
        return frozenset(self.addresses)


def telling_texts(title: str, body: str) -> list[str]:
    """What to look for of an article. A title such as 体育 is in reports that never saw it."""
    return [text for text in (title, body) if len(_letters(text)) >= _TELLING_CHARS] or [
        title + body
    ]


def _letters(text: str) -> str:
    """The letters and digits alone, as a person would see them."""
    return _NOT_WORD.sub("", unicodedata.normalize("NFKC", _unescaped(text, tags=""))).lower()


def _unescaped(text: str, tags: str) -> str:
    text = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
    return html.unescape(_MARKUP.sub(tags, text))
