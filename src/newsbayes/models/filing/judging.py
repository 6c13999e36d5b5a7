"""Decisions against labels that may be several, or name only a parent."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from newsbayes.models.card import LevelScores, ModelCard, Scores, SetScores
from newsbayes.models.filing.parents import Parents
from newsbayes.models.filing.several import given_classes
from newsbayes.models.filing.tree import Tree
from newsbayes.models.metrics import Metrics, calibration_error, confusion
from newsbayes.models.thresholds import Decisions, as_main


def for_thresholds(
    card: ModelCard,
    probabilities: NDArray[np.float64],
    true: NDArray[np.int64],
    members: NDArray[np.bool_],
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """The probabilities of the main class to choose thresholds on, with one label an article.

    That is the likeliest class where it is among the labels. A label that names only the parent
    cannot tell whether the child is right, so its article is left out.
    """
    of_main = as_main(probabilities, card.never_main)
    likeliest = of_main.argmax(axis=1)
    nearest = np.where(members[np.arange(len(members)), likeliest], likeliest, true)
    rows = ~Tree.of(card.classes).is_divided[true]
    return of_main[rows], nearest[rows]


@dataclass(frozen=True)
class Judgement:
    """Each article is judged at the level of its label. The classes may go beyond the model's."""

    classes: Sequence[str]
    true: NDArray[np.int64]  # the main labels
    members: NDArray[np.bool_]  # (n_articles, n_classes) all labels
    decisions: Decisions
    parents: Parents
    given: NDArray[np.bool_] | None
    """(n_articles, n_model_classes), from a model that gives several classes."""

    @classmethod
    def of(
        cls,
        card: ModelCard,
        classes: Sequence[str],
        true: NDArray[np.int64],
        members: NDArray[np.bool_],
        decisions: Decisions,
    ) -> Self:
        given = given_classes(card, decisions) if card.several else None
        return cls(classes, true, members, decisions, Parents.live(card, decisions), given)

    @cached_property
    def tree(self) -> Tree:
        return Tree.of(self.classes)

    def credited(self, predicted: NDArray[np.integer]) -> NDArray[np.intp]:
        """The classes, with the main label in the place of each that is right."""
        return np.where(self.tree.agrees(self.members, predicted), self.true, predicted)

    @cached_property
    def predicted(self) -> NDArray[np.intp]:
        return self.credited(self.decisions.predicted)

    @cached_property
    def confidence(self) -> NDArray[np.float64]:
        is_coarse = self.tree.is_divided[self.true] & self.tree.is_child[self.decisions.predicted]
        return np.where(is_coarse, self.parents.confidence, self.decisions.confidence)

    @cached_property
    def sets(self) -> NDArray[np.bool_]:
        """(n_articles, n_classes) What was given, as the parent where the label names that."""
        sets = np.zeros_like(self.members)
        articles, classes = self._given
        sets[articles, self._as_labelled(articles, classes)] = True
        return sets

    @property
    def has_sets(self) -> bool:
        return self.given is not None or bool((self.members.sum(axis=1) > 1).any())

    def set_metrics(self, rows: NDArray[np.bool_]) -> Metrics:
        sets, members = self.sets[rows], self.members[rows]
        return Metrics((sets & members).sum(axis=0), members.sum(axis=0), sets.sum(axis=0))

    def parent_matrix(self, rows: NDArray[np.bool_]) -> NDArray[np.int64]:
        """The confusion matrix of `tree.parents`."""
        true, predicted = (self.tree.parent[c] for c in (self.true, self.decisions.predicted))
        credited = np.where(self._is_parent_right, true, predicted)
        return confusion(true[rows], credited[rows], len(self.tree.parents))

    def scores(self, rows: NDArray[np.bool_]) -> Scores:
        true, predicted = self.true[rows], self.predicted[rows]
        metrics = Metrics.of(confusion(true, predicted, len(self.classes)))
        return Scores(
            articles=len(true),
            accuracy=metrics.accuracy,
            macro_f1=metrics.macro_f1,
            ece=calibration_error(self.confidence[rows], true == predicted),
            levels=self._level_scores(rows) if rows.any() and self.tree.is_child.any() else None,
            several=self._set_scores(rows) if rows.any() and self.has_sets else None,
        )

    @cached_property
    def _given(self) -> tuple[NDArray[np.intp], ...]:
        if self.given is None:
            return np.arange(len(self.true)), self.decisions.predicted
        return np.nonzero(self.given)

    @cached_property
    def _is_parent_right(self) -> NDArray[np.bool_]:
        return self.tree.within_parent(self.members, self.decisions.predicted) > 0

    def _as_labelled(self, rows: NDArray[np.intp], classes: NDArray[np.intp]) -> NDArray[np.intp]:
        bare = self.tree.bare[classes]
        return np.where(self.members[rows, bare], bare, classes)

    def _level_scores(self, rows: NDArray[np.bool_]) -> LevelScores:
        accepted, filed = ~self.decisions.needs_review[rows], ~self.parents.needs_review[rows]
        is_right = np.where(
            self.decisions.needs_review, self._is_parent_right, self.predicted == self.true
        )
        metrics = Metrics.of(self.parent_matrix(rows))
        return LevelScores(
            parent_accuracy=metrics.accuracy,
            parent_macro_f1=metrics.macro_f1,
            accepted=accepted.mean(),
            filed=filed.mean(),
            filed_accuracy=is_right[rows][filed].sum() / max(filed.sum(), 1),
        )

    def _set_scores(self, rows: NDArray[np.bool_]) -> SetScores:
        metrics = self.set_metrics(rows)
        articles, classes = (part[rows[self._given[0]]] for part in self._given)
        is_right = self.members[articles, self._as_labelled(articles, classes)]
        return SetScores(
            micro_f1=metrics.micro_f1,
            macro_f1=metrics.macro_f1,
            exact=(self.sets == self.members).all(axis=1)[rows].mean(),
            ece=calibration_error(self.decisions.probabilities[articles, classes], is_right),
        )
