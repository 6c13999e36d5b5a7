"""One spelling for text that a reader would call the same."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache
from typing import Any

from newsbayes.errors import UserError
from newsbayes.i18n import _
from newsbayes.text.markup import plain_text

# The normaliser of new models. A stored model expects the text that it was trained on, so another
# behaviour, `plain_text`'s included, is another function in _NORMALISERS, and the old ones stay.
NORMALISER_VERSION = 1

# NFKC can lengthen a text eighteenfold; a term's position must still fit its share of a sort key.
MAX_CHARS = 4_000_000

_INVISIBLE = r"\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2064\ufe0f\ufeff"
_CONTROL = r"\x00-\x08\x0e-\x1b\x7f-\x9f\ud800-\udfff\ue000-\uf8ff\ufffd"
_IS_INVISIBLE, _IS_EITHER = re.compile(f"[{_INVISIBLE}]"), re.compile(f"[{_INVISIBLE}{_CONTROL}]")
_WORTH_A_SEARCH = 100  # characters
_CHANGED_IN_PHRASES = "沈坏藉哩覆衹瞭甦"  # and never alone, by the pinned OpenCC


def article_text(title: str, body: str) -> str:
    """What is classified. A title alone reads exactly as a body alone."""
    return f"{title}\n{body}" if title and body else title or body


def normalise(text: str) -> str:
    """The text as a new model reads it."""
    return _NORMALISERS[NORMALISER_VERSION](text)


def normaliser(version: int) -> Callable[[str], str]:
    """The normaliser that a model names. Raises UserError if this release does not have it."""
    if version not in _NORMALISERS:
        raise UserError(
            _(
                "The model reads text with normaliser {version}, which this release of newsbayes "
                "does not have.\nUpgrade newsbayes, or train a model with this release."
            ).format(version=version)
        )
    return _NORMALISERS[version]


def _first_normaliser(text: str) -> str:
    """Plain, NFKC, Simplified, lower-case text with single spaces and no control characters."""
    text = _fold(text)
    # An entity may itself be full-width, and may stand for a full-width or control character.
    if (plain := plain_text(text)) != text:
        text = _fold(plain)
    if len(text) < _WORTH_A_SEARCH or _may_be_traditional().search(text):
        text = _simplifier().convert(text)
    return " ".join(text.lower().split())[:MAX_CHARS]


_NORMALISERS = {1: _first_normaliser}


def _fold(text: str) -> str:
    text = _IS_EITHER.sub(lambda found: "" if _IS_INVISIBLE.match(found[0]) else " ", text)
    # This equals NFKC, and is five times as fast on text with full-width punctuation.
    return unicodedata.normalize("NFC", unicodedata.normalize("NFKD", text))


@cache
def _may_be_traditional() -> re.Pattern[str]:
    """Finds a character in any text that OpenCC would change, in a fifth of OpenCC's time."""
    chars = list(map(chr, range(0x2E80, 0xA000)))
    simplified = _simplifier().convert("\n".join(chars)).split("\n")
    changed = "".join(char for char, new in zip(chars, simplified, strict=True) if char != new)
    return re.compile(f"[{changed}{_CHANGED_IN_PHRASES}\uf900-\ufaff\U00010000-\U0010ffff]")


@cache
def _simplifier() -> Any:
    import opencc

    return opencc.OpenCC("t2s")
