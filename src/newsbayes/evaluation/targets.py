"""What each of a model's targets achieves on judged articles, and at what price."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from newsbayes.evaluation.judged import Judged
from newsbayes.models.intervals import Estimate
from newsbayes.models.thresholds import Threshold


@dataclass(frozen=True)
class Outcome:
    """`before` is with no threshold at all. What goes to review does not count as found."""

    measure: str
    label: str | None
    target: float
    reachable: bool
    threshold: float | None
    before: float
    achieved: Estimate
    articles: int  # that `achieved` is a share of
    cost_measure: str
    cost_before: float
    cost_after: float

    @property
    def name(self) -> str:
        return f"{self.measure} of {self.label or 'what is accepted'}"

    @property
    def is_missed(self) -> bool:
        """By more than sampling error."""
        return self.achieved.high < self.target


def target_outcomes(judged: Judged) -> tuple[Outcome, ...]:
    likeliest = judged.decisions.probabilities.argmax(axis=1)
    return tuple(_outcome(rule, judged, likeliest) for rule in judged.card.thresholds)


def _outcome(rule: Threshold, judged: Judged, likeliest: NDArray[np.intp]) -> Outcome:
    true, predicted = judged.true, judged.decisions.predicted
    accepted = ~judged.decisions.needs_review
    if rule.label is None:
        before, after = likeliest == true, (predicted == true)[accepted]
        cost = "share accepted", np.ones_like(accepted), accepted
    else:
        index = judged.classes.index(rule.label)
        member, was, now = true == index, likeliest == index, predicted == index
        if rule.measure == "precision":
            before, after = member[was], member[now & accepted]
            cost = "recall", was[member], (now & accepted)[member]
        else:
            before, after = was[member], now[member]
            cost = "precision", member[was], member[now]
    return Outcome(
        **rule.model_dump(),
        before=Estimate.of_mask(before).value,
        achieved=Estimate.of_mask(after),
        articles=len(after),
        cost_measure=cost[0],
        cost_before=Estimate.of_mask(cost[1]).value,
        cost_after=Estimate.of_mask(cost[2]).value,
    )
