import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest
from sklearn import metrics

from newsbayes.errors import UserError
from newsbayes.evaluation.gain import measure_gain
from newsbayes.evaluation.scores import Scorecard, acceptance, precision_recall, reliability
from newsbayes.models.intervals import Estimate
from newsbayes.models.metrics import calibration_error, confusion


def test_scores_match_scikit_learn():
    generator = np.random.default_rng(0)
    true = generator.choice([0, 1, 2, 3], 500, p=[0.6, 0.3, 0.09, 0.01])
    # Class 3 is never predicted, 4 is only predicted, and 5 is neither.
    guesses = generator.choice([0, 1, 2, 4], 500)
    predicted = np.where((generator.random(500) < 0.7) & (true != 3), true, guesses)
    matrix = confusion(true, predicted, 6)
    card = Scorecard.of(matrix, "012345")

    assert (matrix == metrics.confusion_matrix(true, predicted, labels=range(6))).all()
    theirs = metrics.classification_report(true, predicted, output_dict=True, zero_division=0)
    assert card.accuracy.value == pytest.approx(theirs.pop("accuracy"))
    ours = {line.label: line for line in (*card.classes, card.macro, card.weighted)}
    for name, expected in theirs.items():
        line = ours[name.removesuffix(" avg")]
        found = [line.precision.value, line.recall.value, line.f1.value, line.support]
        assert found == pytest.approx(list(expected.values()))
    # Weighted recall is accuracy, so the bootstrap must agree with Wilson.
    assert card.weighted.recall.low == pytest.approx(card.accuracy.low, abs=0.01)
    assert card.weighted.recall.high == pytest.approx(card.accuracy.high, abs=0.01)


def test_the_interval_of_a_small_classes_f1_covers_the_truth():
    cells = np.array([[0.08, 0.01], [0.01, 0.9]])
    samples = np.random.default_rng(0).multinomial(60, cells.ravel(), 200).reshape(-1, 2, 2)
    found = [Scorecard.of(matrix, "ab").classes[0].f1 for matrix in samples]
    assert np.mean([f1.low <= 8 / 9 <= f1.high for f1 in found]) > 0.9


@pytest.mark.parametrize(("hits", "trials"), [(0, 1), (7, 10), (50, 50), (981, 1000)])
def test_intervals_match_scipy(hits, trials):
    ours = Estimate.of_share(hits, trials)
    theirs = binomtest(hits, trials).proportion_ci(method="wilson")
    assert (ours.low, ours.high) == pytest.approx(tuple(theirs), abs=1e-4)


def test_precision_and_recall_lie_on_scikit_learns_curve():
    generator = np.random.default_rng(0)
    probabilities = generator.dirichlet([1, 1, 1], 400).round(2)  # with ties
    true = generator.integers(0, 3, 400)
    curves = precision_recall(probabilities, np.eye(3, dtype=bool)[true], "abc")
    for index, label in enumerate("abc"):
        *points, thresholds = metrics.precision_recall_curve(true == index, probabilities[:, index])
        ours = curves.filter(label=label)
        places = np.searchsorted(thresholds, ours["threshold"])
        assert ours["precision"].to_numpy() == pytest.approx(points[0][places])
        assert ours["recall"].to_numpy() == pytest.approx(points[1][places])


def test_confidence_curves_of_four_articles():
    confidence, right = np.array([0.9, 0.9, 0.5, 0.5]), np.array([True, True, True, False])
    assert acceptance(confidence, right).rows() == [(0.9, 0.5, 1.0), (0.5, 1.0, 0.75)]
    assert reliability(confidence, right).rows() == [(0.5, 0.5, 2), (0.9, 1.0, 2)]
    assert calibration_error(confidence, right) == pytest.approx(0.05)


def side(labels, predicted):
    return pl.DataFrame({"label": list(labels), "predicted": list(predicted)}).with_row_index("key")


def test_a_gain_has_a_paired_interval():
    labels = "ab" * 50
    worse, better = side(labels, "ba" * 10 + "ab" * 40), side(labels, "ba" * 5 + "ab" * 45)
    result = measure_gain(worse, better)
    # Ten of 100 are mended and none is broken: a standard error of sqrt(0.1 * 0.9 / 100).
    assert (result.accuracy.low, result.accuracy.high) == pytest.approx((0.0412, 0.1588))
    assert result.state == "Gain"
    assert measure_gain(better, worse).state == "Loss"
    assert measure_gain(better, side(labels, "ab" * 45 + "ba" * 5)).state == "No clear gain"


def test_merging_classes_is_no_gain_by_itself():
    result = measure_gain(side("abc" * 30, "bac" * 30), side("aac" * 30, "aac" * 30))
    assert (result.state, result.relabelled) == ("No clear gain", 30)
    assert result.accuracy.before == result.accuracy.after == 1


def test_nothing_to_measure_on_is_explained():
    with pytest.raises(UserError, match="No article is left"):
        measure_gain(side("ab", "ab").clear(), side("ab", "ab"))


def test_a_smaller_sample_relabels_nothing_and_a_dropped_class_does():
    before = side("abc" * 20, "abc" * 20)
    assert measure_gain(before, before.head(30)).relabelled == 0
    assert measure_gain(before, before.filter(pl.col("label") != "c")).relabelled == 20
