from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from sklearn.naive_bayes import ComplementNB, MultinomialNB

from newsbayes.models.in_memory import fit_tokens
from newsbayes.models.recipes import PaperOptions, Recipe
from newsbayes.models.scorers.naive_bayes import (
    Margins,
    complement,
    log_posterior,
    log_prior,
    multinomial,
)
from newsbayes.text.spec import TextSpec
from newsbayes.text.tokens import segment


@pytest.mark.parametrize("alpha", [0.003, 0.1, 1.0, 3.0])
def test_log_probabilities_match_scikit_learn(alpha):
    generator = np.random.default_rng(0)
    weights = generator.gamma(1, size=(80, 50)) * (generator.random((80, 50)) < 0.2)
    classes = generator.choice(4, 80, p=[0.5, 0.3, 0.1, 0.1])
    counts = np.eye(4)[classes].T @ weights
    margins = Margins(counts.sum(axis=1), counts.shape[1])

    joint = weights @ multinomial(counts, margins, alpha=alpha).T
    joint += log_prior(np.bincount(classes), alpha=0)
    expected = MultinomialNB(alpha=alpha).fit(weights, classes).predict_log_proba(weights)
    np.testing.assert_allclose(log_posterior(joint), expected, atol=1e-9, rtol=0)

    joint = weights @ complement(counts, margins, alpha=alpha).T
    expected = ComplementNB(alpha=alpha).fit(weights, classes).predict_log_proba(weights)
    np.testing.assert_allclose(log_posterior(joint), expected, atol=1e-9, rtol=0)


def test_a_case_worked_by_hand():
    # Terms: 比赛, 球队, 股票. Sport has 3, 1, 0 in two articles; finance has 1, 0, 2 in one.
    counts = np.array([[3.0, 1, 0], [1, 0, 2]])
    margins = Margins(counts.sum(axis=1), counts.shape[1])
    likelihood = multinomial(counts, margins, alpha=1)
    np.testing.assert_allclose(np.exp(likelihood), [[4 / 7, 2 / 7, 1 / 7], [2 / 6, 1 / 6, 3 / 6]])
    np.testing.assert_allclose(
        np.exp(-complement(counts, margins, alpha=1))[0], [2 / 6, 1 / 6, 3 / 6]
    )
    prior = log_prior(np.array([2, 1]), alpha=1)
    # "比赛 比赛 股票"
    sport = Fraction(3, 5) * Fraction(4, 7) ** 2 * Fraction(1, 7)
    finance = Fraction(2, 5) * Fraction(2, 6) ** 2 * Fraction(3, 6)
    posterior = np.exp(log_posterior(prior + likelihood @ [2, 0, 1]))
    assert posterior[0] == pytest.approx(float(sport / (sport + finance)), abs=1e-12)
    # Some of the terms give the same estimates as all of them.
    np.testing.assert_array_equal(multinomial(counts[:, 1:], margins, alpha=1), likelihood[:, 1:])


def test_the_paper_recipe_is_that_same_case_with_tf_idf():
    table = segment(["比赛，比赛，球队", "比赛", "股票，股票，比赛"], TextSpec()).with_columns(
        label=pl.Series(["体育", "体育", "财经"]),
        article_id=pl.Series(list("abc")),
        fold=pl.Series([0, 1, 2]),
    )
    recipe = Recipe(name="paper", paper=PaperOptions(ngrams=1))
    model = fit_tokens(table, recipe, TextSpec()).model
    # 漂亮 is neither noun nor verb, and 天气 is unknown.
    logits, _ = model.linear.logits(segment(["球队，股票，股票，漂亮，天气"], TextSpec()))
    idf = np.log(3 / 1.01)
    lead = np.log(3 / 2) + idf * np.log((2 / 7) / (1 / 6)) + 2 * idf * np.log((1 / 7) / (3 / 6))
    assert logits[0, 0] - logits[0, 1] == pytest.approx(lead, abs=1e-5)
