"""Numbers and lists as every page and summary writes them."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from newsbayes.i18n import _, language

if TYPE_CHECKING:
    from newsbayes.models.intervals import Estimate

_UNKNOWN = "–"


def count(value: int | None) -> str:
    return _UNKNOWN if value is None else f"{value:,}"


def score(value: float | None) -> str:
    return _UNKNOWN if value is None else f"{value:.3f}"


def share(value: float | None) -> str:
    return _UNKNOWN if value is None else f"{value:.1%}"


def with_interval(estimate: "Estimate") -> str:
    return _("{value:.3f} (95% interval {low:.3f} to {high:.3f})").format(**vars(estimate))


def series(items: Iterable[str]) -> str:
    """The items with the language's comma between them."""
    return ("、" if language() == "zh" else ", ").join(items)


def paragraph(sentences: Iterable[str]) -> str:
    """Whole sentences, one after another. Chinese puts no space between them."""
    return ("" if language() == "zh" else " ").join(sentences)
