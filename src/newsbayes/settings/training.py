"""The settings of text, labels, the gate and drift."""

from pathlib import Path

from pydantic import Field

from newsbayes.models.recipes import (
    Section,
)
from newsbayes.text.spec import Engine


class TextOptions(Section):
    """Segmenting. Paths count from the workspace."""

    engine: Engine = Field("rjieba", description="rjieba, or jieba itself, which is far slower.")
    dictionary: Path | None = Field(None, description="A user dictionary in jieba's format.")
    stop_words: Path | None = Field(None, description="A list that replaces the built-in one.")
    keep_words: tuple[str, ...] = Field((), description="Words that are never stop words.")
    encoding: str | None = Field(
        None, description="Of both files, unless UTF-8, UTF-16 or GB18030."
    )


class LabelOptions(Section):
    """Labels."""

    map: dict[str, str] = Field({}, description='Renames or merges labels; "" drops one.')
    min_articles: int = Field(5, ge=1, description="A new class waits until it has this many.")


class GateOptions(Section):
    """A candidate is held back when a fall is both beyond noise and larger than these."""

    macro_f1_drop: float = Field(0.01, ge=0, le=1, description="The fall allowed in macro F1.")
    recall_drop: float = Field(
        0.10, ge=0, le=1, description="The fall allowed in a class's recall."
    )


class DriftOptions(Section):
    """A day drifts when a measure passes its limit by more than noise."""

    unseen_words: float = Field(1.3, gt=0, description="Unseen words, as a multiple of expected.")
    class_shift: float = Field(0.25, gt=0, description="The share of articles that changed class.")
    confidence_drop: float = Field(0.15, gt=0, description="The fall in mean confidence.")
