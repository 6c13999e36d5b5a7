import numpy as np
import pytest

from newsbayes import UserError
from newsbayes.models.metrics import calibration_error
from newsbayes.models.recipes import Targets
from newsbayes.models.scorers.calibration import Familiarity, fit_calibration
from newsbayes.models.scorers.naive_bayes import log_posterior
from newsbayes.models.thresholds import choose_thresholds, decide

CLASSES = ["IT", "体育", "财经"]


def world(seed, count=20_000):
    """Logits, true classes drawn from them, and probabilities that are exactly calibrated."""
    generator = np.random.default_rng(seed)
    logits = generator.normal(0, 2.5, (count, 3))
    true = (logits + generator.gumbel(size=logits.shape)).argmax(axis=1)
    return logits, true, np.exp(log_posterior(logits))


def on_new_data(targets):
    _, true, probabilities = world(0)
    rules = choose_thresholds(probabilities, true, CLASSES, targets)
    _, true, probabilities = world(1)
    return rules, true, decide(probabilities, np.zeros(len(true), bool), CLASSES, rules)


def test_what_is_accepted_meets_the_target_accuracy_without_waste():
    _, true, decisions = on_new_data(Targets(accuracy=0.9))
    accepted = ~decisions.needs_review
    assert (decisions.predicted == true)[accepted].mean() == pytest.approx(0.902, abs=0.008)


def test_class_targets_hold_on_new_data():
    targets = Targets(accuracy=0.5, precision={"it": 0.97}, recall={"财经": 0.95})
    _, true, decisions = on_new_data(targets)
    accepted_as_it = (decisions.predicted == 0) & ~decisions.needs_review
    assert (true[accepted_as_it] == 0).mean() == pytest.approx(0.973, abs=0.01)
    assert (decisions.predicted[true == 2] == 2).mean() == pytest.approx(0.953, abs=0.01)


def test_an_unreachable_precision_sends_the_whole_class_to_review():
    rules, _, decisions = on_new_data(Targets(precision={"IT": 1.0}))
    assert [rule.reachable for rule in rules] == [True, False]
    assert decisions.needs_review[decisions.predicted == 0].all()


def test_a_target_for_no_class_is_refused():
    with pytest.raises(UserError, match="'军事', which is not a class"):
        on_new_data(Targets(recall={"军事": 0.9}))


def test_calibration_undoes_overconfidence_that_follows_the_texts_length():
    def case(seed):
        logits, true, _ = world(seed)
        words = np.random.default_rng(seed + 9).integers(5, 500, len(true))
        familiarity = Familiarity(np.full((len(true), 1), 0.8, np.float32), words)
        return logits * np.sqrt(words)[:, None], familiarity, true

    calibration = fit_calibration(*case(0))
    logits, familiarity, true = case(1)
    right = logits.argmax(axis=1) == true
    assert calibration_error(np.exp(log_posterior(logits)).max(axis=1), right) > 0.15
    probabilities = calibration.probabilities(logits, familiarity)
    assert calibration_error(probabilities.max(axis=1), right) < 0.015
    assert (probabilities.argmax(axis=1) == logits.argmax(axis=1)).all()


@pytest.mark.parametrize(("sure", "accepts"), [(25, False), (100, True)])
def test_with_a_pool_a_target_that_only_the_surest_few_meet_accepts_nothing(sure, accepts):
    confidence = np.linspace(0.99, 0.6, 1000)
    true = np.where(np.arange(1000) < sure, 0, np.arange(1000) % 2)
    probabilities = np.column_stack([confidence, 1 - confidence])
    [rule] = choose_thresholds(probabilities, true, ["a", "b"], Targets(), has_pool=True)
    assert (rule.threshold is not None) == rule.reachable == accepts
