"""A model's thresholds and scores, from its out-of-fold probabilities."""

import numpy as np
from numpy.typing import NDArray

from newsbayes.models.filing.judging import Judgement, for_thresholds
from newsbayes.models.filing.parents import fit_parents
from newsbayes.models.filing.tree import Tree
from newsbayes.models.model import Model
from newsbayes.models.recipes import FEWEST_ARTICLES
from newsbayes.models.thresholds import Decisions, always_review, choose_thresholds
from newsbayes.models.training import Training, is_fair


def with_thresholds(
    model: Model,
    training: Training,
    probabilities: NDArray[np.float64],
    unfamiliar: NDArray[np.bool_],
) -> tuple[Model, Decisions]:
    """The model with its thresholds and scores, and its decisions for the sample."""
    classes, targets, members = model.classes, training.recipe.targets, training.members
    has_pool = model.card.pool is not None
    telling = for_thresholds(model.card, probabilities, training.true, members)
    rules = choose_thresholds(*telling, classes, targets, has_pool=has_pool)
    rules += tuple(
        always_review(child, targets.accuracy)
        for children in training.divisions.values()
        for child in children
        if training.class_sizes.get(child, 0) < FEWEST_ARTICLES
    )
    model = model.changed(thresholds=rules)
    decisions = model.card.decide(probabilities, unfamiliar)
    parents = fit_parents(Tree.of(classes), decisions, members, targets, has_pool=has_pool)
    model = model.changed(parents=parents)
    if not has_pool:
        model = model.expecting(decisions.predicted, decisions.confidence)
    judgement = Judgement.of(model.card, classes, training.true, members, decisions)
    return model.changed(scores=judgement.scores(is_fair(training.sample))), decisions
