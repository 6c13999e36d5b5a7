from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from sklearn.naive_bayes import MultinomialNB

from newsbayes.models.in_memory import count_in_memory
from newsbayes.study.markov import Markov
from newsbayes.study.splits import VIEWS
from newsbayes.text.spec import TextSpec
from newsbayes.text.tokens import segment

# Both classes have the same words, so only their order tells them apart.
TRAINING = {"猫 追 狗": "A", "猫 追 鸟": "A", "狗 追 猫": "B", "鸟 追 猫": "B"}
PRIOR = Fraction(1 + 2, 2 + 4)
CAT, CHASES, DOG = Fraction(1 + 2, 4 + 6), Fraction(1 + 2, 4 + 6), Fraction(1 + 1, 4 + 6)
M = 2


def joint(*texts):
    """(N, article, class)"""
    table = segment(TRAINING, TextSpec()).with_columns(label=pl.Series(list(TRAINING.values())))
    vocabularies = list(count_in_memory(table, ["A", "B"], VIEWS, (), 100).values())
    return np.exp(Markov(vocabularies, ()).log_joint(segment(texts, TextSpec()), [M])[0])


def after(together, history, shorter):
    return (together + M * shorter) / (history + M)


def test_a_chain_worked_by_hand():
    chases_a, chases_b = after(2, 2, CHASES), after(0, 2, CHASES)
    dog_a, dog_b = after(1, 2, DOG), after(0, 2, DOG)
    assert (chases_a, dog_a) == (Fraction(13, 20), Fraction(7, 20))
    by_order = [
        [CHASES * DOG, CHASES * DOG],
        [chases_a * dog_a, chases_b * dog_b],
        [chases_a * after(1, 2, dog_a), chases_b * after(0, 0, dog_b)],
    ]
    expected = np.array([*by_order, by_order[-1]], float) * float(PRIOR * CAT)
    assert joint("猫 追 狗")[:, 0] == pytest.approx(expected, rel=1e-5)


def test_an_unknown_word_is_no_evidence_and_breaks_the_history():
    assert joint("猫 鱼 追") == pytest.approx(float(PRIOR * CAT * CHASES), rel=1e-5)


def test_no_history_reaches_into_the_article_before():
    texts = ["猫", "追 狗", "。", "猫 追", "鸟"]
    assert joint(*texts) == pytest.approx(np.hstack([joint(text) for text in texts]))
    assert joint("。") == pytest.approx(float(PRIOR))


def test_without_history_it_is_multinomial_naive_bayes(splits):
    split = splits.validation()[0]
    sizes, seen = split.vocabularies[0].class_sizes, np.flatnonzero(split.vocabularies[0].df)
    oracle = MultinomialNB(alpha=1, class_prior=(sizes + 1) / (sizes + 1).sum())
    oracle.fit(split.train_words().frequencies[:, seen], split.train["class"])
    expected = oracle.predict_joint_log_proba(split.test_bags(1)[0].frequencies[:, seen])
    ours = Markov(split.vocabularies[:1], ()).log_joint(split.test, [M])[0, 0]
    assert ours == pytest.approx(expected, rel=1e-5)
