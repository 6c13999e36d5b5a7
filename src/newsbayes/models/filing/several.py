"""A yes or no for each class, where articles have several.

The classes' scores compete for an article, so a second subject is drowned by the first. Here a
small logistic regression a class looks again at each likely class, and at the terms that speak for
it alone: often one word decides.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes.models.card import ModelCard, SeveralCard
from newsbayes.models.crawl.foreign import logit, sigmoid
from newsbayes.models.filing.tree import Tree
from newsbayes.models.folds import FOLDS
from newsbayes.models.linear import LinearModel
from newsbayes.models.recipes import Targets
from newsbayes.models.scorers.naive_bayes import Floats
from newsbayes.models.thresholds import Decisions, class_targets, recall_claims

MOST_CLASSES = 6
"""Of one article. Only its likeliest are looked at again."""

_FEWEST_ARTICLES, _LEAST_SHARE = 5, 0.002  # with several labels; fewer are slips
_LEAST_FIRST = 0.1  # of its articles, for a class to be a main one
_MOST_ARTICLES = 12_000
_SHARED_PENALTY, _OWN_PENALTY, _OWN_BIAS_PENALTY = 2.0, 20.0, 2.0
_LONGEST_STEP = 8  # in log odds
_MARGIN = 1e-4


def has_several(members: NDArray[np.bool_]) -> bool:
    """Whether enough of these articles have several labels to learn that from."""
    count = int((members.sum(axis=1) > 1).sum())
    return count >= max(_FEWEST_ARTICLES, _LEAST_SHARE * len(members))


def never_main(
    members: NDArray[np.bool_], true: NDArray[np.int64], classes: Sequence[str], targets: Targets
) -> tuple[int, ...]:
    """The classes that hardly ever come first, such as a region beside every subject.

    Such a one is often the surest, and would displace the subject. One with a target is asked for.
    """
    sizes = members.sum(axis=0)
    firsts = np.bincount(true, minlength=len(sizes))
    asked = class_targets(targets.precision | targets.recall, classes)
    # A child shares in the articles that have its parent's name first.
    of_parent = firsts[Tree.of(classes).bare[: len(sizes)]]
    is_late = (sizes >= _FEWEST_ARTICLES) & (np.maximum(firsts, of_parent) < _LEAST_FIRST * sizes)
    places = tuple(
        place for place in np.flatnonzero(is_late).tolist() if classes[place] not in asked
    )
    return places if len(sizes) - len(places) > 1 else ()


def each_class(
    card: SeveralCard, linear: LinearModel, tokens: pl.DataFrame, competing: Floats
) -> NDArray[np.float64]:
    """(n_articles, n_classes) Each class's own probability, from those that add up to 1."""
    likeliest = _likeliest(competing)
    return _probabilities(card, _inputs(linear, tokens, competing, likeliest), competing, likeliest)


def given_classes(card: ModelCard, decisions: Decisions) -> NDArray[np.bool_]:
    """(n_articles, n_classes) The main class, and the others that are likelier than not.

    A parent whose probability was shared out is given as the likeliest share. None stands alone,
    and a parent does not stand beside its child.
    """
    classes, none = card.classes, card.none
    rows, tree = np.arange(len(decisions.predicted)), Tree.of(classes)
    given = decisions.probabilities >= np.minimum(recall_claims(classes, card.live_thresholds), 0.5)
    for parent in np.flatnonzero(tree.is_divided):
        family = np.flatnonzero(tree.bare == parent)
        shares = decisions.probabilities[:, family]
        is_due = (shares.sum(axis=1) >= 0.5) & ~given[:, family].any(axis=1)
        given[is_due, family[shares[is_due].argmax(axis=1)]] = True
    if none is not None:
        given[:, none] = given[decisions.predicted == none] = False
    given[rows, decisions.predicted] = True
    articles, children = np.nonzero(given & (tree.bare != np.arange(len(classes))))
    given[articles, tree.bare[children]] = False
    given[rows, decisions.predicted] = True
    return given


def likely_classes(classes: pl.Series, probabilities: Floats) -> pl.Series:
    """`likely`: each article's classes that are likelier than not, whatever the targets."""
    rows, places = np.nonzero(probabilities > 0.5)
    pairs = pl.DataFrame({"row": rows, "likely": classes.gather(places)})
    every = pl.DataFrame({"row": np.arange(len(probabilities))})
    found = every.join(pairs.group_by("row").agg("likely"), "row", "left", maintain_order="left")
    return found["likely"].fill_null([])


def fit_several(
    sample: pl.DataFrame,
    members: NDArray[np.bool_],
    competing: Floats,
    held_out_model: Callable[[int, NDArray[np.intp]], LinearModel],
    threads: Executor,
) -> tuple[SeveralCard, NDArray[np.float64]]:
    """The regressions of all rows, and each row's probabilities by those of the other folds."""
    fold_of, likeliest = sample["fold"].to_numpy(), _likeliest(competing)

    def read(fold: int) -> Floats:
        rows = np.flatnonzero(fold_of == fold)
        return _inputs(held_out_model(fold, rows), sample[rows], competing[rows], likeliest[rows])

    folds = np.unique(fold_of).tolist()
    inputs = np.concatenate(list(threads.map(read, folds)))
    is_label = np.take_along_axis(members, likeliest, axis=1)
    is_read = np.arange(len(fold_of)) % (1 + len(fold_of) // _MOST_ARTICLES) == 0

    def without(fold: int) -> SeveralCard:
        rows = is_read & (fold_of != fold)
        return _fitted(inputs[rows], is_label[rows], likeliest[rows], members.shape[1])

    *cards, whole = threads.map(without, [*folds, FOLDS])
    parts = (
        _probabilities(card, inputs[rows], competing[rows], likeliest[rows])
        for card, rows in zip(cards, (fold_of == fold for fold in folds), strict=True)
    )
    return whole, np.concatenate(list(parts))


def _likeliest(competing: Floats) -> NDArray[np.intp]:
    return np.argsort(-competing, axis=1, kind="stable")[:, :MOST_CLASSES]


def _inputs(
    linear: LinearModel, tokens: pl.DataFrame, competing: Floats, likeliest: NDArray[np.intp]
) -> Floats:
    """(n_articles, n_likeliest, n_inputs) The log odds, and each cue alone and against the best."""
    cues = linear.cues(tokens, likeliest)
    log_odds = logit(np.take_along_axis(competing, likeliest, axis=1), _MARGIN)
    return np.dstack([log_odds, cues, cues - cues.max(axis=1, keepdims=True)])


def _design(card: SeveralCard, inputs: Floats) -> Floats:
    """The likeliest class has weights of its own: it is right for other reasons than a second."""
    scaled = np.dstack([np.ones(inputs.shape[:2]), (inputs - card.centre) / card.spread])
    return np.dstack([scaled, scaled * (np.arange(inputs.shape[1]) == 0)[:, None]])


def _probabilities(
    card: SeveralCard, inputs: Floats, competing: Floats, likeliest: NDArray[np.intp]
) -> NDArray[np.float64]:
    own = sigmoid((_design(card, inputs) * np.array(card.weights)[likeliest]).sum(axis=2))
    probabilities = np.asarray(np.minimum(competing, own.min(axis=1, keepdims=True)), np.float64)
    np.put_along_axis(probabilities, likeliest, own, axis=1)
    return probabilities


def _fitted(
    inputs: Floats, is_label: NDArray[np.bool_], classes: NDArray[np.intp], n_classes: int
) -> SeveralCard:
    """Weights for all classes, drawn toward the log odds as they are; then each class's own."""
    seen = inputs.reshape(-1, inputs.shape[2]) if len(inputs) else np.zeros((1, inputs.shape[2]))
    centre, spread = seen.mean(axis=0), np.maximum(seen.std(axis=0), 0.01)
    card = SeveralCard(centre=centre.tolist(), spread=spread.tolist(), weights=())
    design = _design(card, inputs)
    prior = np.zeros(design.shape[2])
    prior[:2] = centre[0], spread[0]
    design, happened = design.reshape(-1, len(prior)), is_label.ravel()
    shared = _newton(design, happened, prior, np.full(len(prior), _SHARED_PENALTY), 10)
    penalty = np.repeat([_OWN_BIAS_PENALTY, _OWN_PENALTY], [1, len(prior) - 1])
    weights = (
        _newton(design[rows], happened[rows], shared, penalty, 3)
        for rows in (classes.ravel() == index for index in range(n_classes))
    )
    return card.model_copy(update={"weights": tuple(tuple(row.tolist()) for row in weights)})


def _newton(
    design: Floats, happened: NDArray[np.bool_], prior: Floats, penalty: Floats, rounds: int
) -> Floats:
    """The most probable weights of a logistic regression, under a normal prior."""
    weights = prior
    for _ in range(rounds):
        chance = sigmoid(design @ weights)
        scaled = design * np.sqrt(chance * (1 - chance))[:, None]
        slope = (happened - chance) @ design - penalty * (weights - prior)
        step = np.linalg.solve(scaled.T @ scaled + np.diag(penalty), slope)
        weights = weights + step / max(1, np.abs(design @ step).max(initial=0) / _LONGEST_STEP)
    return weights
