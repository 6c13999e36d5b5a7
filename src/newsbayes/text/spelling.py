"""From a normalised word back to the way its article spells it."""

import re
from functools import lru_cache

import polars as pl

from newsbayes.text.markup import plain_text
from newsbayes.text.normalise import normalise

# A Latin name may hold signs at which the segmenter cuts: GPT-4, AT&T, C++.
_LATIN = r"[A-Za-z0-9À-ÖØ-öø-ž]+(?:[-.&'][A-Za-z0-9À-ÖØ-öø-ž]+)*(?:\+\+)?"
_NAME = re.compile(_LATIN)


class _Folds(dict[int, str]):
    """Each character's normal form, where that is one character too."""

    def __missing__(self, code: int) -> str:
        normal = normalise(chr(code))
        return self.setdefault(code, normal if len(normal) == 1 else chr(code))


_FOLDS = _Folds()


def as_spelled(words: pl.Series, texts: pl.Series) -> pl.Series:
    """Each word with the case, width and script of the text beside it, and a Latin name whole.

    It is null if the text does not show it in one piece.
    """
    is_latin = words.str.contains("[a-zà-ž]")
    is_plain = ~is_latin & pl.lit(texts).str.contains(pl.lit(words), literal=True)
    spelled = pl.select(pl.when(is_plain).then(words)).to_series()
    # Most of the others differ only in case, which needs no loop.
    at = is_latin.arg_true()
    names = pl.DataFrame({"at": at, "name": texts.gather(at).str.extract_all(_LATIN)})
    names = names.explode("name", empty_as_null=False)
    same = names.filter(names["name"].str.to_lowercase() == words.gather(names["at"]))
    same = same.unique("at", keep="first")
    spelled.scatter(same["at"], same["name"])
    at = spelled.is_null().arg_true()
    rest = map(_spelled, words.gather(at), texts.gather(at))
    return spelled.scatter(at, pl.Series(list(rest), dtype=pl.String))


def _spelled(word: str, text: str) -> str | None:
    plain, folded = _folded(text)
    word = word.translate(_FOLDS)
    if not _NAME.fullmatch(word):
        start = folded.find(word)
        return plain[start : start + len(word)] if start >= 0 else None
    names = [name for name in _NAME.finditer(folded) if word in name[0]]
    name = min(names, key=lambda name: len(name[0]), default=None)
    return plain[name.start() : name.end()] if name else None


@lru_cache(maxsize=1)
def _folded(text: str) -> tuple[str, str]:
    plain = plain_text(text)
    return plain, plain.translate(_FOLDS)
