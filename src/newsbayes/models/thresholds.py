"""From probabilities to decisions: which class, and whether a person should look."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from newsbayes.errors import UserError
from newsbayes.i18n import _
from newsbayes.models.intervals import wilson
from newsbayes.models.recipes import Targets
from newsbayes.models.scorers.naive_bayes import Floats
from newsbayes.text.class_names import children_of, respell

# More likely wrong than right is never accepted, however good the average is.
LEAST_CONFIDENCE = 0.5
# A target counts as met when the estimate, less this many standard errors, reaches it. A threshold
# that only just met it on the training data would miss it on new data half of the time.
_CAUTION = 1.0
# A model that leans on the pool accepts nothing until it has the first number of labels. From the
# second on, the target must hold for a share of them: the surest few can meet it by luck.
_FEWEST_LABELS, _TELLING_LABELS, _LEAST_SHARE = 10, 400, 0.05


class Threshold(BaseModel):
    """A target, and what it became."""

    model_config = ConfigDict(frozen=True)

    measure: Literal["accuracy", "precision", "recall"]
    label: str | None
    target: float
    reachable: bool
    threshold: float | None
    """Accuracy and precision: less confidence goes to review. None sends the whole class there.
    Recall: this much probability takes the class even from a likelier one. None changes nothing.
    """

    @property
    def is_asked_for(self) -> bool:
        """False for the accuracy of one class, which only says that it has too few labels."""
        return self.measure != "accuracy" or self.label is None


@dataclass(frozen=True)
class Decisions:
    probabilities: NDArray[np.float64]  # (n_articles, n_classes)
    predicted: NDArray[np.intp]
    runner_up: NDArray[np.intp]
    needs_review: NDArray[np.bool_]
    unfamiliar: NDArray[np.bool_]
    """Unlike any news that the model knows, and so sent to review whatever the confidence."""

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        return cls(
            *(np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(cls))
        )

    @property
    def confidence(self) -> NDArray[np.float64]:
        return self.probability_of(self.predicted)

    def probability_of(self, classes: NDArray[np.integer]) -> NDArray[np.float64]:
        return np.take_along_axis(self.probabilities, classes[:, None], axis=1)[:, 0]


def decide(
    probabilities: NDArray[np.float64],
    unfamiliar: NDArray[np.bool_],
    classes: Sequence[str],
    thresholds: Sequence[Threshold],
    none: int | None = None,
    none_threshold: float | None = None,
    never_main: Sequence[int] = (),
) -> Decisions:
    """The decisions for articles with these probabilities, (n_articles, n_classes).

    The class `none` must be likelier than all the others together, and has a threshold of its own.
    """
    claims, accepts = recall_claims(classes, thresholds), confidence_needed(classes, thresholds)
    rows = np.arange(len(probabilities))
    others = as_main(probabilities, never_main)
    standing = others.copy()
    if none is not None:
        standing[:, none] *= standing[:, none] > 0.5
        accepts[none] = max(accepts[none], none_threshold or np.inf)
    predicted = (standing + (probabilities >= claims)).argmax(axis=1)
    others[rows, predicted] = -1
    doubtful = probabilities[rows, predicted] < accepts[predicted]
    return Decisions(
        probabilities, predicted, others.argmax(axis=1), doubtful | unfamiliar, unfamiliar
    )


def as_main(probabilities: NDArray[np.float64], never_main: Sequence[int]) -> NDArray[np.float64]:
    """A copy of the probabilities, with zero for the classes that cannot be the main one."""
    found = probabilities.copy()
    found[:, list(never_main)] = 0
    return found


def recall_claims(classes: Sequence[str], thresholds: Sequence[Threshold]) -> NDArray[np.float64]:
    """(n_classes,) The probability from which a class takes an article from a likelier one."""
    claims = np.full(len(classes), np.inf)
    for rule in thresholds:
        if rule.measure == "recall" and rule.threshold is not None:
            claims[classes.index(str(rule.label))] = rule.threshold
    return claims


def confidence_needed(
    classes: Sequence[str], thresholds: Sequence[Threshold]
) -> NDArray[np.float64]:
    """(n_classes,) The confidence that is accepted without review. Infinity accepts nothing."""
    accepts = np.full(len(classes), LEAST_CONFIDENCE)
    for rule in thresholds:
        if rule.measure != "recall":
            which = slice(None) if rule.label is None else classes.index(rule.label)
            value = np.inf if rule.threshold is None else rule.threshold
            accepts[which] = np.maximum(accepts[which], value)
    return accepts


def class_targets(given: Mapping[str, float], classes: Sequence[str]) -> dict[str, float]:
    """Each class's target. A parent's holds for each of its children that has none of its own."""
    children = children_of(classes)
    names = {old: new or old for old, new in respell(sorted(given), [*classes, *children]).items()}
    found: dict[str, float] = {}
    for spelled, name in names.items():
        if name not in classes and name not in children:
            raise UserError(
                _(
                    "There is a target for {label!r}, which is not a class.\n"
                    "Under [targets], name one of: {classes}."
                ).format(label=spelled, classes=", ".join(classes[:30]))
            )
        found |= {c: given[spelled] for c in children.get(name, ()) if c not in names.values()}
        found |= {name: given[spelled]} if name in classes else {}
    return found


def choose_thresholds(
    probabilities: NDArray[np.float64],
    true: NDArray[np.integer],
    classes: Sequence[str],
    targets: Targets,
    *,
    has_pool: bool = False,
) -> tuple[Threshold, ...]:
    """From out-of-fold probabilities. Recall goes first, because it changes what is predicted."""
    recalls = recall_rules(probabilities, true, classes, targets)
    made = decide(probabilities, np.zeros(len(true), np.bool_), classes, recalls)
    found = made.predicted, made.confidence, made.predicted == true
    precision = class_targets(targets.precision, classes)
    accuracy, *rules = review_rules(*found, classes, targets.accuracy, precision, has_pool=has_pool)
    return (accuracy, *recalls, *rules)


def review_rules(
    predicted: NDArray[np.intp],
    confidence: Floats,
    right: NDArray[np.bool_],
    classes: Sequence[str],
    accuracy: float,
    precision: Mapping[str, float],
    *,
    has_pool: bool,
) -> tuple[Threshold, ...]:
    """The rule for accuracy, and then those for precision."""
    rules = []
    for name, target in precision.items():
        of_class = predicted == classes.index(name)
        least = _least_confidence(confidence[of_class], right[of_class], target)
        rules.append(_rule("precision", name, target, least, least is not None))
    least, labels = _least_confidence(confidence, right, accuracy), len(right)
    is_shown = least is not None and (confidence >= least).mean() >= _LEAST_SHARE
    if has_pool and (labels < _FEWEST_LABELS or (labels >= _TELLING_LABELS and not is_shown)):
        return (always_review(None, accuracy), *rules)
    # With too few examples to show the target, the calibrated confidence is the best guide left.
    threshold = max(LEAST_CONFIDENCE, accuracy if least is None else least)
    return (_rule("accuracy", None, accuracy, threshold, least is not None), *rules)


def always_review(label: str | None, accuracy: float) -> Threshold:
    """The rule that accepts nothing of this class, or with None nothing at all."""
    return _rule("accuracy", label, accuracy, None, reachable=False)


def recall_rules(
    probabilities: NDArray[np.float64],
    true: NDArray[np.integer],
    classes: Sequence[str],
    targets: Targets,
) -> list[Threshold]:
    """A parent with children has none of its own: its target is theirs."""
    parents = children_of(classes)
    return [
        _recall_rule(probabilities[true == index], index, classes, target)
        for name, target in class_targets(targets.recall, classes).items()
        if name not in parents
        for index in [classes.index(name)]
    ]


def _least_confidence(confidence: Floats, right: NDArray[np.bool_], target: float) -> float | None:
    """The lowest confidence at and above which the share that is right meets the target."""
    order = np.argsort(-confidence, kind="stable")
    ranked = confidence[order]
    met = _cautious(np.cumsum(right[order]), np.arange(1, len(order) + 1)) >= target
    met[:-1] &= ranked[:-1] > ranked[1:]  # a threshold cannot part equal confidences
    return float(ranked[met][-1]) if met.any() else None


def _recall_rule(members: Floats, index: int, classes: Sequence[str], target: float) -> Threshold:
    """`members` holds the probabilities of the class's own articles."""
    found = members.argmax(axis=1) == index
    missed = np.sort(members[~found, index])[::-1]
    met = _cautious(found.sum() + np.arange(len(missed) + 1), max(len(members), 1)) >= target
    needed = int(met.argmax())
    threshold = float(missed[needed - 1]) if needed else None
    return _rule("recall", classes[index], target, threshold, bool(met.any()))


def _cautious(hits: NDArray[np.integer], trials: NDArray[np.integer] | int) -> Floats:
    return wilson(hits, trials, _CAUTION)[0]


def _rule(
    measure: Literal["accuracy", "precision", "recall"],
    label: str | None,
    target: float,
    threshold: float | None,
    reachable: bool,
) -> Threshold:
    return Threshold(
        measure=measure, label=label, target=target, threshold=threshold, reachable=reachable
    )
