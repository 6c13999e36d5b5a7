"""When two labels are the same class, and when one lies under another."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from functools import lru_cache

MOST_LABELS = 10
"""Of one article. More are its tags and not its classes, so only the first is learned."""

_ALIKE = 0.5  # one character of two
_BETWEEN_LEVELS = re.compile(r"(?<=\S)\s*[/／]\s*(?=\S)")


def class_key(label: str) -> str:
    """Equal for labels that differ only by case, width or spaces."""
    return "".join(unicodedata.normalize("NFKC", label).casefold().split())


def levels_of(name: str) -> list[str]:
    """The parts of a name such as 体育/篮球, from the top down."""
    return _BETWEEN_LEVELS.split(name)


@lru_cache(maxsize=1024)
def is_too_deep(name: str) -> bool:
    return len(levels_of(name)) > 2


def parents_of(classes: Iterable[str]) -> dict[str, str]:
    """Each class's parent, in one spelling. A class with no parent is its own."""
    tops = {name: levels_of(name)[0] for name in classes}
    spellings = _by_key([*(name for name in tops if tops[name] == name), *sorted(tops.values())])
    return {name: name if top == name else spellings[class_key(top)] for name, top in tops.items()}


def children_of(classes: Iterable[str]) -> dict[str, list[str]]:
    """The children of each parent that has any. The parent itself need not be among the classes."""
    found: dict[str, list[str]] = {}
    for name, parent in parents_of(classes).items():
        if name != parent:
            found.setdefault(parent, []).append(name)
    return found


def class_names(uses: Mapping[str, int], mapping: Mapping[str, str]) -> dict[str, str | None]:
    """The class of each label as written, or None for one that `mapping` drops.

    A class is spelled as `mapping` spells it, or else as most of its `uses` do.
    """
    renamed = {class_key(old): new for old, new in mapping.items()}
    targets = {label: renamed.get(class_key(label), label) for label in uses}
    spellings: Counter[str] = Counter()
    for label, count in uses.items():
        spellings[_tidy(targets[label])] += count
    ranked = sorted(spellings, key=lambda spelling: (-spellings[spelling], spelling))
    names = _by_key([*sorted(map(_tidy, mapping.values())), *ranked])
    return {label: names[class_key(target)] or None for label, target in targets.items()}


def respell(
    labels: Iterable[str], classes: Iterable[str], mapping: Mapping[str, str] | None = None
) -> dict[str, str | None]:
    """Each label through `mapping`, and spelled as in `classes` where it is one of them."""
    known = _by_key(classes)
    names = class_names(Counter(labels), mapping or {})
    return {label: name and known.get(class_key(name), name) for label, name in names.items()}


def todays_names(
    predicted: Iterable[str], classes: Iterable[str], mapping: Mapping[str, str]
) -> dict[str, str]:
    """What earlier models' classes are called now, spelled as in `mapping` or else in `classes`.

    A name that `mapping` leads to is today's already, and one that it drops is left out.
    """
    current = _by_key(map(_tidy, mapping.values()))
    former = {old: new for old, new in mapping.items() if class_key(old) not in current}
    names = respell(predicted, [*current.values(), *classes], former)
    return {old: new for old, new in names.items() if new}


def spelled_like(name: str, classes: Sequence[str], reads_like: str) -> str | None:
    """The class that `name` may be a slip for. Among equals, the one that its articles suggest."""
    likeness = {c: SequenceMatcher(None, class_key(name), class_key(c)).ratio() for c in classes}
    best = max(classes, key=lambda other: (likeness[other], other == reads_like))
    return best if likeness[best] >= _ALIKE else None


def _by_key(spellings: Iterable[str]) -> dict[str, str]:
    """The first spelling of each class."""
    return {class_key(spelling): spelling for spelling in reversed(list(spellings))}


def _tidy(label: str) -> str:
    return label.strip()
