"""The five selectors, on ten articles: four of class 0 and six of class 1."""

from math import log

import numpy as np
import pytest
from scipy import sparse
from scipy.stats import chi2_contingency
from sklearn.metrics import mutual_info_score

from newsbayes.features.selection import select_terms, term_scores

SIZES = np.array([4, 6])
TERMS = ["everywhere", "repeated", "marker", "rare", "rare but repeated", "other"]
DF = np.array([[4, 6], [2, 2], [3, 1], [1, 0], [1, 0], [0, 5]])
COUNT = np.array([[5, 7], [9, 2], [3, 1], [1, 0], [2, 0], [0, 8]])


def scores(selector):
    """Of the terms that occur in class 0."""
    columns = (values[:5].astype(float) for values in (COUNT[:, 0], DF[:, 0], DF.sum(axis=1)))
    return term_scores(selector, *columns, 4, 10)


def selected(selector, per_class, count=COUNT, df=DF, sizes=SIZES):
    matrices = sparse.csr_array(count), sparse.csr_array(df)
    mask = select_terms(*matrices, sizes, per_class=per_class, selector=selector)
    return {TERMS[index] for index in np.flatnonzero(mask)}


def entropy(*shares):
    return -sum(share * log(share) for share in shares)


def test_scores_worked_by_hand():
    assert scores("frequency").tolist() == [5, 9, 3, 1, 2]
    assert scores("df").tolist() == [4, 2, 3, 1, 1]
    # P(term | class) / P(term)
    ratios = [1, (2 / 4) / (4 / 10), (3 / 4) / (4 / 10), (1 / 4) / (1 / 10), (1 / 4) / (1 / 10)]
    assert scores("mutual_information") == pytest.approx(np.log(ratios))
    # N (AD - BC)^2 over the four margins. The marker's table is A, B, C, D = 3, 1, 1, 5.
    marker = 10 * (3 * 5 - 1 * 1) ** 2 / (4 * 6 * 4 * 6)
    assert scores("chi_squared") == pytest.approx([0, 5 / 18, marker, 5 / 3, 5 / 3])
    left = 0.4 * entropy(3 / 4, 1 / 4) + 0.6 * entropy(1 / 6, 5 / 6)
    assert scores("information_gain")[[0, 2]] == pytest.approx([0, entropy(0.4, 0.6) - left])


@pytest.mark.parametrize("term", range(1, 5))
def test_scores_match_scipy_and_scikit_learn(term):
    table = np.array([DF[term], SIZES - DF[term]])
    statistic = chi2_contingency(table, correction=False).statistic
    assert scores("chi_squared")[term] == pytest.approx(statistic)
    gain = mutual_info_score(None, None, contingency=table)
    assert scores("information_gain")[term] == pytest.approx(gain)


@pytest.mark.parametrize(
    ("selector", "expected"),
    [
        ("frequency", {"repeated", "other"}),
        ("df", {"everywhere"}),
        ("information_gain", {"marker", "other"}),
        ("chi_squared", {"marker", "other"}),
        ("mutual_information", {"rare but repeated", "other"}),
    ],
)
def test_each_class_brings_its_best_term(selector, expected):
    assert selected(selector, 1) == expected


def test_of_wholly_equal_terms_the_earlier_wins():
    assert selected("mutual_information", 1, count=DF) == {"rare", "other"}


def test_a_long_vector_takes_every_term_that_occurs():
    count, df = COUNT.copy(), DF.copy()
    count[3] = df[3] = 0
    assert selected("chi_squared", 100, count, df) == set(TERMS) - {"rare"}


def test_a_class_without_articles_selects_nothing():
    count, df = (np.pad(values, [(0, 0), (0, 1)]) for values in (COUNT, DF))
    assert selected("information_gain", 1, count, df, np.array([4, 6, 0])) == {"marker", "other"}
