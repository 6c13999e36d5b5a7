"""The parent of a predicted class, with a confidence and a threshold of its own."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from newsbayes.models.card import ModelCard, ParentsCard
from newsbayes.models.crawl.foreign import logit, sigmoid
from newsbayes.models.filing.tree import Tree
from newsbayes.models.recipes import Targets
from newsbayes.models.scorers.naive_bayes import Floats
from newsbayes.models.thresholds import Decisions, confidence_needed, review_rules
from newsbayes.text.class_names import respell

_AS_SUMMED, _SPREAD = (0.0, 1.0, 0.0), (0.5, 0.3, 0.3)
_MARGIN = 1e-4


@dataclass(frozen=True)
class Parents:
    """The arrays are (n_articles,)."""

    tree: Tree
    predicted: NDArray[np.intp]  # places in `tree.parents`
    confidence: NDArray[np.float64]
    needs_review: NDArray[np.bool_]
    is_open: NDArray[np.bool_]
    """Whether the class waits for review, and has a parent that could be filed meanwhile."""

    @classmethod
    def of(cls, tree: Tree, decisions: Decisions, card: ParentsCard | None) -> Self:
        """Without a `card`, as in a model of an earlier release, a parent waits with its child."""
        predicted, confidence = tree.parent[decisions.predicted], decisions.confidence
        has_levels, needs_review = tree.has_levels[decisions.predicted], decisions.needs_review
        if has_levels.any():
            slopes = card.slopes if card else _AS_SUMMED
            fitted = sigmoid((_features(tree, decisions) * slopes).sum(axis=1))
            confidence = np.where(has_levels, np.maximum(fitted, confidence), confidence)
        is_open = has_levels & needs_review & ~decisions.unfamiliar
        if card:
            is_sure = confidence >= confidence_needed(tree.parents, card.thresholds)[predicted]
            needs_review = needs_review & ~(is_open & is_sure)
        return cls(tree, predicted, confidence, needs_review, is_open)

    @classmethod
    def live(cls, card: ModelCard, decisions: Decisions) -> Self:
        """As scoring files them."""
        return cls.of(Tree.of(card.classes), decisions, card.live_parents)


def fit_parents(
    tree: Tree,
    decisions: Decisions,
    members: NDArray[np.bool_],
    targets: Targets,
    *,
    has_pool: bool,
) -> ParentsCard | None:
    """From out-of-fold decisions. It is None where no class has a parent.

    The thresholds hold the targets among the articles that are filed at the parent alone. Those
    whose class is accepted are the easy ones, and would hide the errors of the rest.
    """
    from newsbayes.models.crawl.logistic import most_probable

    if not tree.is_child.any():
        return None
    is_right = tree.within_parent(members, decisions.predicted) > 0
    rows = tree.has_levels[decisions.predicted]
    known = _features(tree, decisions)[rows], is_right[rows], np.ones(rows.sum())
    card = ParentsCard(slopes=most_probable(*known, _AS_SUMMED, _SPREAD).tolist(), thresholds=())
    made = Parents.of(tree, decisions, card)
    names = respell(targets.precision, tree.parents)
    precision = {
        str(names[name]): target
        for name, target in targets.precision.items()
        if names[name] in tree.parents
    }
    found = made.predicted[made.is_open], made.confidence[made.is_open], is_right[made.is_open]
    rules = review_rules(*found, tree.parents, targets.accuracy, precision, has_pool=has_pool)
    return card.model_copy(update={"thresholds": rules})


def _features(tree: Tree, decisions: Decisions) -> Floats:
    summed = tree.within_parent(decisions.probabilities, decisions.predicted)
    sure = (logit(values, _MARGIN) for values in (summed, decisions.confidence))
    return np.column_stack([np.ones(len(summed)), *sure])
