import random
import re
from collections import defaultdict

import numpy as np
import polars as pl
import pytest
from support import configure, invented, sample, train, write_jsonl
from tokens import cross_validated, labelled_tokens

from newsbayes import load_model
from newsbayes.features.terms import TermFinder
from newsbayes.features.vocabulary import Bags
from newsbayes.features.weighting import weigh
from newsbayes.models.in_memory import count_in_memory, fit_texts, fit_tokens
from newsbayes.models.recipes import RECIPES, Method, PaperOptions, Recipe
from newsbayes.models.scorers.combiner import fit_combiner
from newsbayes.models.scorers.estimator import score
from newsbayes.models.scorers.paper import Paper
from newsbayes.models.scorers.stacked import estimate
from newsbayes.text.spec import TextSpec
from newsbayes.text.tokens import segment


def fitted(articles, name="bayes", workers=1):
    return fit_tokens(labelled_tokens(articles), Recipe(name=name), TextSpec(), workers=workers)


def validated(articles, name="bayes"):
    found = cross_validated(labelled_tokens(articles), Recipe(name=name))
    return found, found.training.sample


@pytest.fixture
def combined(monkeypatch):
    """The scores that each combiner is fitted on. The last has every fold's."""
    seen = []

    def noting(scores, *rest):
        seen.append(scores.copy())
        return fit_combiner(scores, *rest)

    monkeypatch.setattr("newsbayes.models.scorers.cross_validation.fit_combiner", noting)
    return seen


def test_subtracting_a_fold_equals_never_having_counted_it(combined):
    fit, sample = validated(invented(150, seed=0))
    held_out, classes, views = pl.col("fold") == 2, fit.training.classes, list(fit.training.counts)
    rest = list(count_in_memory(sample.filter(~held_out), classes, views, (), 10**6).values())
    estimator, finder = estimate(Recipe(), views, rest), TermFinder(sample.filter(held_out), ())
    vectors = [
        weigh(Bags.of(finder.find(view), part.keys), idf, part.articles, "sublinear-l2")
        for view, part, idf in zip(views, rest, estimator.idf, strict=True)
    ]
    rows = sample["fold"].to_numpy() == 2
    np.testing.assert_allclose(
        combined[-1][:, :, rows], score(estimator, [v.matrix for v in vectors]), atol=2e-4
    )


def test_many_scores_are_never_held_and_every_article_is_still_scored_out_of_fold(
    monkeypatch, combined
):
    monkeypatch.setattr("newsbayes.models.scorers.cross_validation._MOST_SCORES", 10_000)
    fit, sample = validated(invented(150, seed=0))
    assert 9_000 < combined[-1].size <= 10_000
    rows = np.flatnonzero(sample["fold"].to_numpy() == 3)
    logits, _ = fit.held_out_model(3, rows).logits(sample[rows])
    np.testing.assert_allclose(fit.logits[rows], logits, atol=2e-3)


def test_the_svm_is_the_same_on_any_number_of_cores(monkeypatch):
    monkeypatch.setattr("newsbayes.models.scorers.nbsvm._BLOCK_ENTRIES", 200)
    alone, shared = (fitted(invented(60, seed=0), "nbsvm", n).model.linear for n in (1, 3))
    assert all(map(np.array_equal, *([v.weights for v in m.views] for m in (alone, shared))))


@pytest.mark.parametrize("name", list(RECIPES))
def test_one_table_a_view_does_what_scorers_and_combiner_do(name):
    fit, sample = validated(invented(150, seed=0), name)
    rows = np.flatnonzero(sample["fold"].to_numpy() == 3)
    logits, _ = fit.held_out_model(3, rows).logits(sample[rows])
    np.testing.assert_allclose(logits, fit.logits[rows], atol=2e-3)


@pytest.mark.parametrize("name", list(RECIPES))
def test_shuffled_labels_score_at_chance(name):
    articles = invented(1500, seed=1)
    real, sample = validated(articles[:400], name)
    assert (real.probabilities.argmax(axis=1) == sample["class"].to_numpy()).mean() > 0.75
    labels = [row["label"] for row in articles]
    random.Random(0).shuffle(labels)
    shuffled = [{**row, "label": label} for row, label in zip(articles, labels, strict=True)]
    fit, sample = validated(shuffled, name)
    accuracy = (fit.probabilities.argmax(axis=1) == sample["class"].to_numpy()).mean()
    assert accuracy == pytest.approx(0.2, abs=3 * np.sqrt(0.16 / 1500))
    assert fit.probabilities.max(axis=1).mean() < 0.3


@pytest.mark.parametrize("name", list(RECIPES))
@pytest.mark.parametrize("each", [1, 2, 3])
def test_a_handful_of_articles_gives_a_sensible_model(name, each):
    sport = ["球队赢得联赛冠军", "联赛球队更换教练", "教练带领球队比赛"]
    finance = ["股票市场基金上涨", "基金公司增持股票", "银行股票带动市场"]
    articles = [{"body": text, "label": "体育"} for text in sport[:each]]
    articles += [{"body": text, "label": "财经"} for text in finance[:each]]
    fit = fitted(articles, name)
    model = fit.model
    logits, familiarity = model.linear.logits(segment(["球队参加联赛", "股票和基金"], TextSpec()))
    assert model.card.calibration.probabilities(logits, familiarity).argmax(axis=1).tolist() == [
        0,
        1,
    ]
    assert np.isfinite(fit.decisions.probabilities).all()


def test_many_classes_are_learned_too():
    words = sorted({row["body"][:4] for row in invented(400, seed=3)})[:60]
    articles = [
        {"body": f"{word}，{filler['body'][:12]}", "label": word}
        for word, filler in zip(words * 8, invented(480, seed=4), strict=True)
    ]
    fit, sample = validated(articles)
    assert (fit.probabilities.argmax(axis=1) == sample["class"].to_numpy()).mean() > 0.9


def test_views_of_the_ends_are_dropped_where_they_repeat_the_whole():
    articles = invented(100, seed=0)
    long = [
        {**row, "body": row["body"] + other["body"]}
        for row, other in zip(articles, articles[::-1], strict=True)
    ]
    assert "char2-first60" not in [view.name for view in validated(articles)[0].training.counts]
    assert "char2-first60" in [view.name for view in validated(long)[0].training.counts]


def toy(recipe, views, vocabularies):
    """Multinomial naive Bayes on each class's hundred commonest terms."""
    return Paper.of(vocabularies, PaperOptions(terms_per_class=100))


def test_a_recipe_is_added_through_the_table_alone(tmp_path, monkeypatch):
    monkeypatch.setitem(RECIPES, "toy", Method(f"{__name__}:toy"))
    configure(tmp_path / "workspace", 'recipe = "toy"')
    result = train(tmp_path / "workspace", write_jsonl(tmp_path / "news.jsonl", sample()))
    model = load_model(tmp_path / "workspace")
    assert result.model_version.startswith("toy-") and result.accuracy > 0.5
    assert [scorer.name for scorer in model.card.scorers] == ["multinomial"]
    assert model.predict(["球队在联赛中夺冠"])[0].predicted == "体育"


@pytest.mark.parametrize("name", list(RECIPES))
def test_training_in_memory_gives_the_model_of_a_night(tmp_path, name):
    articles = invented(120, seed=0)
    articles += [{**row, "label": "体育"} for row in articles[:10]]
    train(tmp_path / "workspace", write_jsonl(tmp_path / "news.jsonl", articles), recipe=name)
    night = load_model(tmp_path / "workspace")
    texts, labels = zip(*((row["body"], row["label"]) for row in articles), strict=True)
    model = fit_texts(texts, labels, Recipe(name=name), night.card.text).model
    unseen = [row["body"] for row in invented(50, seed=9)]
    assert model.predict(unseen) == night.predict(unseen)


@pytest.mark.parametrize("name", ["bayes", "nbsvm"])
def test_with_few_labels_a_word_of_one_class_speaks_for_that_class(name):
    rows = sample()
    texts, labels = [f"{r['title']}\n{r['body']}" for r in rows], [r["label"] for r in rows]
    model = fit_texts(texts, labels, Recipe(name=name), TextSpec()).model
    holders = defaultdict(list)
    for text, label in zip(texts, labels, strict=True):
        for pair in set(re.findall(r"(?=([\u4e00-\u9fff]{2}))", text)):
            holders[pair].append(label)
    own = {w: found[0] for w, found in holders.items() if len(found) > 2 and len(set(found)) == 1}
    tokens = segment(own, TextSpec())
    classes = np.array([model.classes.index(label) for label in own.values()])
    for step in range(1, len(model.classes)):
        found = model.linear.evidence(tokens, classes, (classes + step) % 5, top=9)
        found = found.filter(pl.col("term").is_in(list(own)))
        against = set(found.filter(pl.col("weight") < 0)["term"])
        assert len(against) < 0.05 * found.height and not against & {"联赛", "加时"}
