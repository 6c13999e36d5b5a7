"""The promise on a crawl that holds subjects which the labels lack. The news is invented."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from support import invented

from newsbayes import NewsClassifier
from newsbayes.models import portable
from newsbayes.models.crawl.evidence import choose_crawl, with_audit_weights
from newsbayes.models.crawl.groups import misfit_groups
from newsbayes.models.crawl.logistic import most_probable
from newsbayes.models.crawl.promise import Predictions
from newsbayes.models.crawl.shares import excess
from newsbayes.models.in_memory import article_tokens
from newsbayes.models.model import Model

KNOWN, FOREIGN, NONE = ("汽车", "体育", "科技"), ("军事", "娱乐"), "其他"


def news(count, seed, labels=KNOWN + FOREIGN, prefix=""):
    rows = invented(count, seed, labels, noise=0.15)
    texts = [prefix + row["body"] for row in rows]
    return texts, [NONE if row["label"] in FOREIGN else row["label"] for row in rows]


LABELLED, CRAWL, FRESH = news(900, 0, KNOWN), news(800, 1), news(1000, 2)


def fitted(crawl=CRAWL, answers=0, *, audited=True, labelled=LABELLED, **parameters):
    texts = [*labelled[0], *crawl[0]]
    labels = [*labelled[1], *crawl[1][:answers], *[None] * (len(crawl[0]) - answers)]
    mask = [audited and 0 <= row - len(labelled[0]) < answers for row in range(len(texts))]
    classifier = NewsClassifier(word_ngrams=1, workers=1, **parameters)
    return classifier.fit(texts, labels, audited=mask).model_


def filed(model, rows=FRESH):
    """The share of the articles with a real class that is filed, and how much of that is right."""
    pairs = zip(model.predict(rows[0]), rows[1], strict=True)
    right = [p.predicted == true for p, true in pairs if not p.needs_review and p.predicted != NONE]
    return len(right) / sum(true != NONE for true in rows[1]), np.mean(right)


def called_none(model, rows=FRESH):
    """The shares of the foreign articles, and of the others."""
    said = np.array([p.predicted == NONE for p in model.predict(rows[0])])
    is_foreign = np.array(rows[1]) == NONE
    return said[is_foreign].mean(), said[~is_foreign].mean()


@pytest.fixture(scope="module")
def alone():
    return fitted(([], []))


@pytest.fixture(scope="module")
def unaudited():
    return fitted()


@pytest.fixture(scope="module")
def audited():
    return fitted(answers=150)


def test_before_any_audit_the_threshold_allows_for_foreign_subjects(alone, unaudited):
    assert filed(alone)[1] < 0.8 and alone.card.crawl is None and alone.card.format_version == 1
    share, right = filed(unaudited)
    assert right > 0.93 and share > 0.6
    assert unaudited.card.crawl.foreign_share == pytest.approx(0.4, abs=0.1)
    assert unaudited.card.crawl.needs_audit and unaudited.classes == alone.classes
    assert unaudited.card.scores == alone.card.scores


def test_the_crawl_that_it_read_is_filed_as_new_articles_are(unaudited):
    assert filed(unaudited, CRAWL) == pytest.approx(filed(unaudited), abs=0.06)


@pytest.mark.parametrize("mix", [KNOWN, (*KNOWN, *["体育"] * 5)], ids=["even", "mostly sport"])
def test_a_crawl_of_the_known_classes_changes_no_prediction(alone, mix):
    model = fitted(news(800, 3, mix))
    assert not model.card.crawl.needs_audit and model.card.format_version == 1
    now = [replace(p, model_version="") for p in model.predict(FRESH[0])]
    assert now == [replace(p, model_version="") for p in alone.predict(FRESH[0])]


def test_newer_news_is_never_none_on_the_crawls_evidence():
    junk = [f"请输入用户名和密码登录，验证码{number}，忘记密码" for number in range(30)]
    labelled = LABELLED[0] + junk, LABELLED[1] + [NONE] * 30
    newer, later = (news(800, seed, KNOWN, "龙年腊月快讯：") for seed in (4, 5))
    model = fitted(newer, labelled=labelled)
    assert model.card.crawl.needs_audit
    assert np.mean([p.predicted == NONE for p in model.predict(later[0])]) < 0.01
    assert filed(model, later)[0] > 0.3
    assert model.predict(["请输入密码登录"])[0].predicted == NONE

    settled = fitted(newer, 150, labelled=labelled)
    assert not settled.card.crawl.needs_audit
    assert filed(settled, later)[0] > filed(model, later)[0] + 0.05


def test_an_audit_teaches_none_and_the_crawl_carries_it_further(audited):
    answers_alone = fitted((CRAWL[0][:30], CRAWL[1][:30]), 30, audited=False)
    assert called_none(fitted(answers=30))[0] > called_none(answers_alone)[0] + 0.1
    found, taken = called_none(audited)
    assert found > 0.85 and taken < 0.07
    share, right = filed(audited)
    assert right > 0.93 and share > 0.75 and audited.card.crawl.is_audited


def test_probabilities_sum_to_one_whatever_the_batch(unaudited, audited):
    tokens = article_tokens(FRESH[0][:50], [None] * 50, audited.card.text)
    for model in (unaudited, audited):
        probabilities = model.classify(tokens).probabilities
        assert probabilities.sum(axis=1) == pytest.approx(1) and probabilities.min() >= 0
        assert np.array_equal(model.classify(tokens[7:8]).probabilities, probabilities[7:8])
        assert model.predict([]) == []


def test_targets_for_a_class_hold_on_the_crawl():
    model = fitted(answers=150, targets={"precision": {"科技": 0.97}, "recall": {"汽车": 0.95}})
    pairs = list(zip(model.predict(FRESH[0]), FRESH[1], strict=True))
    taken = [true == "科技" for p, true in pairs if p.predicted == "科技" and not p.needs_review]
    assert len(taken) > 50 and np.mean(taken) > 0.95
    assert np.mean([p.predicted == "汽车" for p, true in pairs if true == "汽车"]) > 0.93


def test_none_goes_by_the_name_that_it_is_given(audited):
    renamed = CRAWL[0], [label.replace(NONE, "无") for label in CRAWL[1]]
    model = fitted(renamed, 150, none="无")
    assert model.card.crawl.none == "无"
    assert model.card.crawl.foreign_share == pytest.approx(
        audited.card.crawl.foreign_share, abs=0.01
    )
    with pytest.raises(ValueError, match="True or False"):
        NewsClassifier().fit(*LABELLED, audited=[0, 5, 7])


def test_the_detector_travels_in_the_folder_and_in_the_file(audited, tmp_path):
    expected = audited.predict(FRESH[0])
    audited.save(tmp_path / "model")
    assert audited.card.format_version == 2
    assert Model.load(tmp_path / "model").predict(FRESH[0]) == expected
    assert portable.from_bytes(portable.to_bytes(audited, exact=True)).predict(FRESH[0]) == expected
    whole = portable.to_bytes(audited)
    pruned = portable.to_bytes(audited, most_bytes=int(0.8 * len(whole)))
    for data, least in ((whole, 0.99), (pruned, 0.95)):
        pairs = zip(portable.from_bytes(data).predict(FRESH[0]), expected, strict=True)
        same = [(a.predicted, a.needs_review) == (b.predicted, b.needs_review) for a, b in pairs]
        assert np.mean(same) >= least


def test_a_model_is_no_surer_of_its_own_pool_than_of_new_articles():
    pool, fresh = (invented(1000, seed, noise=0.5) for seed in (6, 7))
    pool, fresh = (
        [[row[key] for row in rows] for key in ("body", "label")] for rows in (pool, fresh)
    )
    model = fitted(pool, 60, audited=False, labelled=([], []))
    overconfident = replace(model, card=model.card.model_copy(update={"seen": None}))

    def confidence(model, texts):
        return np.mean([p.confidence for p in model.predict(texts)])

    usual = confidence(model, fresh[0])
    assert confidence(overconfident, pool[0][60:]) > usual + 0.02
    assert confidence(model, pool[0][60:]) == pytest.approx(usual, abs=0.02)
    assert portable.from_bytes(portable.to_bytes(model)).card.seen == model.card.seen


def test_what_fits_no_class_comes_in_groups_of_one_subject(unaudited, alone):
    rows = invented(800, 1, KNOWN + FOREIGN, noise=0.15)
    articles = article_tokens(CRAWL[0], [row["label"] for row in rows], unaudited.card.text)
    groups = misfit_groups(unaudited, articles.with_columns(title="题：" + pl.col("label")))
    subjects = dict(articles.select("article_id", "label").iter_rows())
    members = [
        (subjects[each], group.headlines[0][2:]) for group in groups for each in group.article_ids
    ]
    assert len(members) > 100 and np.mean([own == head for own, head in members]) > 0.85
    assert {group.headlines[0][2:] for group in groups} == set(FOREIGN)
    assert [group.size for group in groups] == sorted((g.size for g in groups), reverse=True)
    assert all(group.words for group in groups)
    assert [g.id for g in misfit_groups(unaudited, articles.reverse())] == [g.id for g in groups]
    assert misfit_groups(alone, articles.head(3)) == misfit_groups(alone, articles.clear()) == []


def test_copies_of_one_page_make_one_group(unaudited):
    pages = [f"please log in to continue, code {number}" for number in range(40)]
    [group] = misfit_groups(unaudited, article_tokens(pages, [None] * 40, unaudited.card.text))
    assert group.size == 40


def threshold_after(accuracy, answers, *, weight=1.0):
    """For confidences that are even from .5 to 1, and right as often as `accuracy` says."""
    generator = np.random.default_rng(0)
    confidence = generator.uniform(0.5, 1, 5000)
    is_right = generator.random(5000) < accuracy(confidence)
    audit, everything = weight * (np.arange(5000) < answers), np.ones(5000, bool)
    found = Predictions(confidence, confidence, is_right, audit, 1.0 * everything, labels=10_000)
    return found.threshold(everything, 0.9, 0.82)


def test_answers_outweigh_the_folds_by_their_number_and_age():
    assert threshold_after(lambda c: c, 0) == 0.82
    assert threshold_after(lambda c: c, 3000) == pytest.approx(0.8, abs=0.02)
    worse = [threshold_after(lambda c: c**2, count) for count in (10, 100, 3000)]
    assert 0.82 < worse[0] < worse[1] and worse[2] == pytest.approx(0.895, abs=0.02)
    assert threshold_after(lambda c: c**2, 100, weight=0.1) < worse[1]
    assert threshold_after(np.sqrt, 3000) == pytest.approx(0.62, abs=0.04)
    assert (threshold_after(lambda c: 0.7, 3000) or 1) > 0.99


def test_an_answer_fades_with_time_and_with_later_answers():
    labels = pl.DataFrame({"article_id": [f"{number:03}" for number in range(153)]})
    audited = labels[:152].with_columns(age=pl.Series([0] * 150 + [14, 200]))
    weights = with_audit_weights(labels, audited)["audit_weight"].to_list()
    assert weights == [*[1] * 150, 0.25, 0, 0]


def test_the_crawl_is_the_latest_days_that_hold_enough():
    rows = pl.DataFrame({"age": np.arange(9000) // 900}).with_row_index("article_id")
    assert choose_crawl(rows)["article_id"].to_list() == list(range(2700))
    assert choose_crawl(rows[:150]).is_empty()


def test_the_share_of_a_known_mixture_is_found():
    scores = np.random.default_rng(0).normal(size=20_000) + 4 * (np.arange(20_000) >= 17_000)
    is_crawl = np.arange(20_000) >= 10_000
    assert excess(scores, 1.0 - is_crawl, 1.0 * is_crawl) == pytest.approx(0.3, abs=0.03)


def test_the_regression_agrees_with_scikit_learns():
    generator = np.random.default_rng(0)
    features, weights = generator.normal(size=(200, 3)), generator.random(200)
    happened = features @ [1, -2, 0] + generator.logistic(size=200) > 0
    theirs = LogisticRegression(C=0.25, fit_intercept=False, tol=1e-8).fit(
        features, happened, weights
    )
    ours = most_probable(features, happened, weights, [0] * 3, [0.5] * 3)
    assert ours == pytest.approx(theirs.coef_[0], abs=1e-3)
