"""One spelling for text that a reader would call the same."""

import re
import unicodedata
from functools import cache
from typing import Any

from newsbayes.text.markup import plain_text

# Part of every token fingerprint. A stored model expects the text that it was trained on, so a
# change in behaviour needs a new number here and must keep the old behaviour for old models.
NORMALISER_VERSION = 1

# NFKC can lengthen a text eighteenfold; a term's position must still fit its share of a sort key.
MAX_CHARS = 4_000_000

_INVISIBLE = re.compile(r"[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2064\ufe0f\ufeff]")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1b\x7f-\x9f\ud800-\udfff\ue000-\uf8ff\ufffd]")


def article_text(title: str, body: str) -> str:
    """What is classified. A title alone reads exactly as a body alone."""
    return f"{title}\n{body}" if title and body else title or body


def normalise(text: str) -> str:
    """Plain, NFKC, Simplified, lower-case text with single spaces and no control characters."""
    text = _fold(text)
    # An entity may itself be full-width, and may stand for a full-width or control character.
    if (plain := plain_text(text)) != text:
        text = _fold(plain)
    simplified: str = _simplifier().convert(text)
    return " ".join(simplified.lower().split())[:MAX_CHARS]


def _fold(text: str) -> str:
    text = _CONTROL.sub(" ", _INVISIBLE.sub("", text))
    # This equals NFKC, and is five times as fast on text with full-width punctuation.
    return unicodedata.normalize("NFC", unicodedata.normalize("NFKD", text))


@cache
def _simplifier() -> Any:
    import opencc

    return opencc.OpenCC("t2s")
