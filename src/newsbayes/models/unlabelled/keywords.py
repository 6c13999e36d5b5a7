"""Which articles a class's name and keywords point to."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes.models.unlabelled.pool import Keywords
from newsbayes.text.class_names import children_of, levels_of, respell
from newsbayes.text.normalise import normalise

_DOMINANT = 0.7  # of all the keywords that an article holds
_LATIN_EDGE = re.compile(r"^(?=[a-z0-9])|(?<=[a-z0-9])$")


def listed_classes(
    given: Keywords, labelled: Sequence[str], mapping: Mapping[str, str] | None = None
) -> Keywords:
    """The user's list, with each class renamed and spelled as its labels are.

    A parent that has no labels, and two children or more, is a heading and no class.
    """
    listed: dict[str, tuple[str, ...]] = {}
    for old, name in sorted(respell(list(given), labelled, mapping).items()):
        if name:
            listed[name] = tuple(dict.fromkeys((*listed.get(name, ()), old, *given[old])))
    children = children_of([*listed, *labelled])
    return {n: w for n, w in listed.items() if n in labelled or len(children.get(n, ())) < 2}


def words_of(label: str, keywords: Keywords) -> tuple[str, ...]:
    """A listed class's name and keywords, spelled as texts are. Other classes have none."""
    words = (label, *keywords[label]) if label in keywords else ()
    # A child is found by its own name, and its parent's would draw the whole parent.
    own = (levels_of(word)[-1] if word == label else word for word in words)
    return tuple(dict.fromkeys(filter(None, map(normalise, own))))


def keyword_matches(
    texts: pl.Series, classes: Sequence[str], keywords: Keywords
) -> NDArray[np.bool_]:
    """(n_articles, n_classes) True where most of the keywords in a text are the class's.

    A keyword may be part of a longer Chinese word, but not of a longer keyword, as 汽车 is of
    新能源汽车. And "it" is not found in "with".
    """
    hits, own = np.zeros((len(texts), len(classes))), [words_of(c, keywords) for c in classes]
    if longest_first := sorted({word for words in own for word in words}, key=len, reverse=True):
        found = texts.str.extract_all("|".join(map(_pattern, longest_first)))
        for index, words in enumerate(own):
            hits[:, index] = found.list.eval(pl.element().is_in(words)).list.sum()
    return np.asarray((hits > 0) & (hits >= _DOMINANT * hits.sum(axis=1, keepdims=True)))


def _pattern(word: str) -> str:
    return _LATIN_EDGE.sub(r"(?-u:\\b)", pl.escape_regex(word))
