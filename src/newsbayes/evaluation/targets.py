"""What each of a model's targets achieves on judged articles, and at what price."""

from dataclasses import dataclass

import numpy as np

from newsbayes.evaluation.judged import Judged
from newsbayes.models.intervals import Estimate
from newsbayes.models.thresholds import Threshold, confidence_needed, decide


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
        others = [other for other in judged.thresholds if other != rule]
        without = decide(
            decisions.probabilities,
            decisions.unfamiliar,
            card.classes,
            others,
            never_main=card.never_main,
        )
        index = card.classes.index(rule.label)
        was, now = without.predicted == index, decisions.predicted == index
        member = judged.members[:, index]
        if rule.measure == "precision":
            needed = float(confidence_needed(card.classes, judged.thresholds)[index])
            threshold = needed if np.isfinite(needed) else None
            was, now = was & ~without.needs_review, now & accepted
            before, after, cost = member[was], member[now], ("recall", was[member], now[member])
        else:
            before, after, cost = was[member], now[member], ("precision", member[was], member[now])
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
