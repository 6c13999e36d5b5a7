"""What each of a model's targets achieves on judged articles, and at what price."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from newsbayes.evaluation.judged import Judged
from newsbayes.models.intervals import Estimate
from newsbayes.models.thresholds import Decisions, Threshold, confidence_needed


@dataclass(frozen=True)
class Outcome:
    """A target's effect, by the decisions that scoring makes.

    For a class, `before` and `cost_before` are without this target and with all the others; for
    accuracy, they are with no review at all. What goes to review does not count as found.
    """

    measure: str
    label: str | None
    target: float
    reachable: bool
    threshold: float | None
    """The one in force. For precision, that is the accuracy target's if it is the higher."""
    before: float
    achieved: Estimate
    articles: int  # that `achieved` is a share of
    cost_measure: str
    cost_before: float
    cost_after: float

    @property
    def is_missed(self) -> bool:
        """Whether it falls short by more than sampling error."""
        return self.achieved.high < self.target


def target_outcomes(judged: Judged) -> tuple[Outcome, ...]:
    return tuple(_outcome(rule, judged) for rule in judged.thresholds if rule.is_asked_for)


def _outcome(rule: Threshold, judged: Judged) -> Outcome:
    card, true, decisions = judged.card, judged.true, judged.decisions
    accepted, threshold = ~decisions.needs_review, rule.threshold
    if rule.label is None:
        before = judged.predicted == true
        after, cost = before[accepted], ("share accepted", np.ones_like(accepted), accepted)
    else:
        index, without = card.classes.index(rule.label), judged.without([rule])
        was, was_due = _given_and_due(judged, without, index)
        now, now_due = _given_and_due(judged, decisions, index)
        if rule.measure == "precision":
            needed = float(confidence_needed(card.classes, judged.thresholds)[index])
            threshold = needed if np.isfinite(needed) else None
            was, now = was & ~without.needs_review, now & accepted
            before, after, cost = was_due[was], now_due[now], ("recall", was[was_due], now[now_due])
        else:
            before, after = was[was_due], now[now_due]
            cost = "precision", was_due[was], now_due[now]
    return Outcome(
        **rule.model_dump(exclude={"threshold"}),
        threshold=threshold,
        before=Estimate.of_mask(before).value,
        achieved=Estimate.of_mask(after),
        articles=len(after),
        cost_measure=cost[0],
        cost_before=Estimate.of_mask(cost[1]).value,
        cost_after=Estimate.of_mask(cost[2]).value,
    )


def _given_and_due(
    judged: Judged, decisions: Decisions, index: int
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which articles got this class as their main one, and which have it as a label.

    One that is right by another of its labels, or by its parent's name, is in neither.
    """
    given, due = decisions.predicted == index, judged.members[:, index]
    is_telling = (given == due) | (judged.judgement.credited(decisions.predicted) != judged.true)
    return given & is_telling, due & is_telling
