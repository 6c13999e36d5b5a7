"""Labelled articles beside what a model that had not seen them made of them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes.features.labels import label_counts, members
from newsbayes.models.card import ModelCard, Scores
from newsbayes.models.filing.judging import Judgement
from newsbayes.models.linear import LinearModel
from newsbayes.models.thresholds import Decisions, Threshold
from newsbayes.models.training import is_fair


@dataclass(frozen=True)
class Judged:
    """`table` has a row an article.

    Its columns: `article_id`; the tokens (`text`, `lengths`, `tags`); `label`, any `other_labels`,
    and the `file` and `position` that gave them; `rivals`, the labels that exact copies had
    instead; `group`, shared by near-copies; `fold`; in training, `is_hard` for labels that were
    asked for as hard, and `is_checked` for those that a person has checked; in `evaluate`,
    `is_copy` for copies of training articles.
    """

    kind: Literal["train", "evaluate"]
    card: ModelCard
    table: pl.DataFrame
    decisions: Decisions
    """With `thresholds`. In training, those were chosen on these same rows."""
    model_for: Callable[[int, NDArray[np.intp]], LinearModel]
    """The model that scored a fold, good for the given rows of `table` only."""

    @cached_property
    def _deciding(self) -> ModelCard:
        """Training judges the labels alone, at the folds' thresholds, whatever the crawl needs."""
        return self.card.model_copy(update={"crawl": None}) if self.kind == "train" else self.card

    @property
    def thresholds(self) -> tuple[Threshold, ...]:
        return self._deciding.live_thresholds

    def without(self, rules: Collection[Threshold]) -> Decisions:
        """What `decisions` would be without these of the `thresholds`."""
        return self._deciding.decide(self.decisions.probabilities, self.decisions.unfamiliar, rules)

    @cached_property
    def classes(self) -> tuple[str, ...]:
        """The model's classes, then the labels that it does not know."""
        unknown = set(label_counts(self.table)) - set(self.card.classes)
        return (*self.card.classes, *sorted(unknown))

    @cached_property
    def true(self) -> NDArray[np.int64]:
        index = self.table["label"].cast(pl.Enum(self.classes)).to_physical()
        return index.to_numpy().astype(np.int64)

    @cached_property
    def members(self) -> NDArray[np.bool_]:
        """(n_articles, n_classes) All labels."""
        return members(self.table, self.classes)

    @cached_property
    def judgement(self) -> Judgement:
        return Judgement.of(self._deciding, self.classes, self.true, self.members, self.decisions)

    @property
    def predicted(self) -> NDArray[np.intp]:
        """What scores are taken from, with the articles that recall targets claim.

        A prediction that is among the other labels, or a child of one, counts as the main label.
        """
        return self.judgement.predicted

    @cached_property
    def likeliest(self) -> NDArray[np.intp]:
        """What the gate compares: a target's cost was asked for, and is no harm."""
        return np.asarray(self.decisions.probabilities.argmax(axis=1))

    @property
    def confidence(self) -> NDArray[np.float64]:
        return self.judgement.confidence

    @property
    def scores(self) -> Scores:
        """The scores of the `fair` rows."""
        return self.judgement.scores(self.fair)

    @cached_property
    def fair(self) -> NDArray[np.bool_]:
        """Which rows are a fair sample: all but those that were chosen for review as hard."""
        return is_fair(self.table)
