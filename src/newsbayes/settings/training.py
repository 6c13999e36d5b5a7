"""The settings of text, labels, the gate and drift."""

from pathlib import Path

from pydantic import Field

from newsbayes.i18n import mark
from newsbayes.models.recipes import FEWEST_ARTICLES, NONE, Section
from newsbayes.text.spec import Engine


class TextOptions(Section):
    """Segmenting. Paths count from the workspace."""

    engine: Engine = Field(
        "rjieba", description=mark("rjieba, or jieba itself, which is far slower.")
    )
    dictionary: Path | None = Field(None, description=mark("A user dictionary in jieba's format."))
    stop_words: Path | None = Field(
        None, description=mark("A list that replaces the built-in one.")
    )
    keep_words: tuple[str, ...] = Field((), description=mark("Words that are never stop words."))
    encoding: str | None = Field(
        None, description=mark("Of both files, unless UTF-8, UTF-16 or GB18030.")
    )


class LabelOptions(Section):
    """Labels."""

    map: dict[str, str] = Field({}, description=mark('Renames or merges labels; "" drops one.'))
    none: str = Field(
        NONE, pattern=r"\S", description=mark("The label that means “none of these classes”.")
    )
    min_articles: int = Field(
        FEWEST_ARTICLES, ge=1, description=mark("A new class waits until it has this many.")
    )


class GateOptions(Section):
    """A candidate is held back when a fall is both beyond noise and larger than these."""

    macro_f1_drop: float = Field(
        0.01, ge=0, le=1, description=mark("The fall allowed in macro F1.")
    )
    recall_drop: float = Field(
        0.10, ge=0, le=1, description=mark("The fall allowed in a class's recall.")
    )


class DriftOptions(Section):
    """A day drifts when a measure passes its limit by more than noise."""

    unseen_words: float = Field(
        1.3, gt=0, description=mark("Unseen words, as a multiple of expected.")
    )
    class_shift: float = Field(
        0.25, gt=0, description=mark("The share of articles that changed class.")
    )
    confidence_drop: float = Field(0.15, gt=0, description=mark("The fall in mean confidence."))
