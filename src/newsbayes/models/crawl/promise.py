"""The thresholds that keep the targets on the crawl, from the folds and the audits' answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from newsbayes.models.crawl.foreign import logit, sigmoid
from newsbayes.models.crawl.logistic import most_probable
from newsbayes.models.intervals import wilson
from newsbayes.models.scorers.naive_bayes import Floats
from newsbayes.models.thresholds import LEAST_CONFIDENCE, Threshold

_CENTRE = 2.0  # in log odds, near where thresholds fall
_SPREAD = np.array([0.4, 0.25])  # of how far a crawl moves the folds' calibration, and its slope
_FOLDS_WORTH = 100  # in answers, however many labels the folds have
_TELLING_CHANCE = 0.4  # less sure predictions say nothing of those near a threshold
_REFUTING = 1.645  # standard errors: one-sided, at 95%


@dataclass(frozen=True)
class Predictions:
    """The arrays are (n_articles,)."""

    confidence: Floats
    chance: Floats  # of being right, before the audits correct it
    is_right: NDArray[np.bool_]  # known for answers only
    audit: Floats  # the weight of an audit's answer, or 0
    recent: Floats  # how far it stands for today's crawl
    labels: int  # behind the folds

    def corrected(self, among: NDArray[np.bool_]) -> Floats:
        """Each one's chance, recalibrated on the answers about the predictions `among` them."""
        features = np.column_stack([np.ones(len(among)), logit(self.chance, 0.001) - _CENTRE])
        asked = among & (self.audit > 0) & (self.chance >= _TELLING_CHANCE)
        spread = _SPREAD * np.sqrt(1 + _FOLDS_WORTH / max(self.labels, 1))
        answers = features[asked], self.is_right[asked], self.audit[asked]
        intercept, slope = most_probable(*answers, [_CENTRE, 1], spread)
        return sigmoid(intercept + max(slope, 0) * features[:, 1])

    def threshold(
        self, among: NDArray[np.bool_], target: float, of_folds: float | None
    ) -> float | None:
        """The least confidence at which the predictions `among` these meet the target.

        It is None where none does. It goes below the folds' only as far as answers outweigh them.
        """
        rows = np.flatnonzero(among & (self.recent > 0) & (self.confidence >= LEAST_CONFIDENCE))
        if not len(rows):
            return of_folds
        rows = rows[np.argsort(-self.confidence[rows], kind="stable")]
        expected = np.cumsum((self.corrected(among) * self.recent)[rows]) / np.cumsum(
            self.recent[rows]
        )
        # However smooth the estimate, it does not stand against a plain count of the answers.
        right, answered = np.cumsum((self.audit * self.is_right)[rows]), np.cumsum(self.audit[rows])
        is_met = (expected >= target) & (wilson(right, answered, _REFUTING)[1] >= target)
        trust = self.audit.sum() / (self.audit.sum() + min(self.labels, _FOLDS_WORTH))
        if not is_met.any() or (of_folds is None and trust < 0.5):
            return None
        least = LEAST_CONFIDENCE if is_met[-1] else float(self.confidence[rows[is_met][-1]])
        return max(least, float(trust * least + (1 - trust) * (of_folds or least)))


def crawl_thresholds(
    found: Predictions,
    predicted: NDArray[np.intp],
    is_filed: NDArray[np.bool_],
    classes: Sequence[str],
    of_folds: Sequence[Threshold],
) -> tuple[Threshold, ...]:
    """The folds' rules for accuracy and precision, moved to where the crawl needs them."""

    def moved(rule: Threshold) -> Threshold:
        among = is_filed if rule.label is None else predicted == classes.index(rule.label)
        least = found.threshold(among, rule.target, rule.threshold)
        return rule.model_copy(update={"threshold": least, "reachable": least is not None})

    return tuple(rule if rule.measure == "recall" else moved(rule) for rule in of_folds)
