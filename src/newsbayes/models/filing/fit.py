"""Add several classes and divided classes to a model, where its labels have any."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from newsbayes.models.card import MODEL_FORMAT_VERSION
from newsbayes.models.filing.dividing import fit_divider
from newsbayes.models.filing.division import divided
from newsbayes.models.filing.several import fit_several, has_several, never_main
from newsbayes.models.model import Model
from newsbayes.models.scorers.cross_validation import CrossValidation
from newsbayes.models.training import Training
from newsbayes.models.unlabelled.with_pool import WithPool

Probabilities = NDArray[np.float64]


def with_filing(
    model: Model, training: Training, result: CrossValidation | WithPool, threads: Executor
) -> tuple[Model, Probabilities, Callable[[Probabilities], Probabilities]]:
    """The model, its folds' probabilities before any division, and what divides such ones."""
    probabilities, classes, sample = result.probabilities, model.classes, training.sample
    members = training.members[:, : probabilities.shape[1]]
    if has_several(members):
        several, probabilities = fit_several(
            sample, members, probabilities, result.held_out_model, threads
        )
        places = never_main(members, training.true, classes, training.recipe.targets)
        several = several.model_copy(update={"never_main": places})
        model = model.changed(several=several, format_version=MODEL_FORMAT_VERSION)
    if not training.divisions:
        return model, probabilities, np.asarray
    divider = fit_divider(training, probabilities, lambda rows: model.by_counts(rows)[0], threads)
    divide = partial(divided, divider.card, classes, scores=divider.scores, texts=sample["text"])
    whole = model.changed(divider=divider.card, format_version=MODEL_FORMAT_VERSION)
    return replace(whole, divider=divider.linear), probabilities, divide
