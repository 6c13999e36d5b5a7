import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import (
    GridSearchCV,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_checks
from sklearn.utils.validation import check_is_fitted
from support import configure, invented, run, sample, train, write_jsonl

from newsbayes import NewsClassifier, UserError, load_model

NEWS = invented(100, seed=0, noise=0.2)
X, Y = [row["body"] for row in NEWS], [row["label"] for row in NEWS]
FRESH = [row["body"] for row in invented(30, seed=1)]


def quick(**parameters):
    return NewsClassifier(**{"word_ngrams": 1, "char_ngrams": 0, "workers": 1, **parameters})


@pytest.fixture(scope="module")
def fitted():
    return quick().fit(X, Y)


def test_on_titles_and_bodies_it_is_the_pipelines_model(trained_once):
    table = pl.DataFrame(sample())
    classifier = NewsClassifier().fit(table.select("title", "body"), table["label"])
    assert classifier.model_.version == load_model(trained_once).version
    assert classifier.model_.predict(FRESH) == load_model(trained_once).predict(FRESH)


@pytest.mark.parametrize(
    ("parameters", "settings"),
    [
        ({"recipe": "paper", "paper": {"ngrams": 1}}, 'recipe = "paper"\n[paper]\nngrams = 1'),
        (
            {"recipe": "nbsvm", "char_ngrams": 1, "dictionary": ["球队在"], "keep_words": ["的"]},
            'recipe = "nbsvm"\n[bayes]\nchar_ngrams = 1\n'
            '[text]\ndictionary = "words.txt"\nkeep_words = ["的"]',
        ),
    ],
    ids=["paper", "nbsvm"],
)
def test_on_untidy_rows_it_predicts_exactly_what_the_pipeline_does(tmp_path, parameters, settings):
    untidy = [(f"<p>{X[0]}</p> ", Y[0]), (X[1], Y[2]), ("？！", Y[0]), ("", Y[1]), (FRESH[0], None)]
    texts, labels = zip(*zip(X, Y, strict=True), *untidy, strict=True)
    workspace, asked = tmp_path / "w", [*FRESH, f"&lt;b&gt;{FRESH[1]}\r\n"]
    configure(workspace, settings)
    (workspace / "words.txt").write_text("球队在", "utf-8")
    rows = [{"body": text, "label": label} for text, label in zip(texts, labels, strict=True)]
    train(workspace, write_jsonl(tmp_path / "news.jsonl", rows))
    source = write_jsonl(tmp_path / "asked.jsonl", [{"body": text} for text in asked])
    run("score_files", workspace, paths=[source], output=tmp_path / "out.parquet")
    expected = pl.read_parquet(tmp_path / "out.parquet")

    classifier = NewsClassifier(**parameters).fit(texts, labels)
    assert classifier.predict(asked).tolist() == expected["predicted"].to_list()
    assert classifier.predict_proba(asked).max(axis=1).tolist() == expected["confidence"].to_list()


@pytest.mark.parametrize("kind", [np.array, pd.Series, pl.Series, iter, pd.DataFrame, pl.DataFrame])
def test_it_takes_any_kind_of_column(fitted, kind):
    assert np.array_equal(fitted.predict_proba(kind(FRESH)), fitted.predict_proba(FRESH))
    assert fitted.score(kind(X), kind(Y)) == np.mean(fitted.predict(X) == np.array(Y))


def test_integer_labels_come_back_as_integers_in_numeric_order():
    codes = dict(zip(sorted(set(Y)), (10, 2, -1, 33, 4), strict=True))
    labels = pd.Series([*map(codes.get, Y), None], dtype="Int64", index=range(101, 0, -1))
    classifier = quick().fit([*X, FRESH[0]], labels)
    assert classifier.classes_.tolist() == [-1, 2, 4, 10, 33]
    predicted = classifier.predict(X)
    assert predicted.dtype.kind == "i" and np.mean(predicted == labels[:100]) > 0.95
    assert np.array_equal(
        classifier.classes_[classifier.predict_proba(X).argmax(axis=1)], predicted
    )


def test_it_works_in_scikit_learns_pipelines_and_searches():
    steps = make_pipeline(FunctionTransformer(lambda rows: [row["body"] for row in rows]), quick())
    assert is_classifier(steps) and cross_val_score(steps, NEWS, Y, cv=2).min() > 0.5
    grid = {"recipe": ["bayes", "paper"]}
    search = GridSearchCV(quick(), grid, cv=2, scoring="neg_log_loss", error_score="raise")
    search.fit(X, Y)
    assert len(set(search.cv_results_["mean_test_score"])) == 2
    assert search.best_estimator_.model_.card.recipe.name == search.best_params_["recipe"]


def test_cross_val_predict_gives_the_probabilities_of_classes_with_keywords():
    keywords = {"汽车": ["车型"], "科技": [], "体育": ["比赛"], "娱乐": [], "军事": ["演习"]}
    classifier = quick(keywords=keywords, targets={"precision": {"汽车": 0.9}})
    found = cross_val_predict(classifier, X, Y, cv=2, method="predict_proba")
    texts, labels = np.array(X), np.array(Y)
    for seen, held in StratifiedKFold(2).split(X, Y):
        by_name = clone(classifier).fit(texts[seen], labels[seen])
        assert np.array_equal(found[held], by_name.predict_proba(texts[held]))
    with pytest.raises(ValueError, match="every class"):
        cross_val_predict(quick(keywords=["汽车", "体育"]), X, Y, cv=2, method="predict_proba")


def test_it_inherits_from_scikit_learns_base():
    assert isinstance(NewsClassifier(), BaseEstimator)
    assert repr(NewsClassifier("paper", workers=2)) == "NewsClassifier(recipe='paper', workers=2)"


@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_estimator_tags_renamed",
        "check_valid_tag_types",
        "check_estimator_repr",
        "check_no_attributes_set_in_init",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_parameters_default_constructible",
        "check_get_params_invariance",
        "check_set_params",
        "check_estimators_unfitted",
        "check_mixin_order",
    ],
)
def test_scikit_learns_checks_that_need_no_numeric_data(check):
    getattr(estimator_checks, check)("NewsClassifier", NewsClassifier())


def test_what_scikit_learn_checks_on_numbers_holds_on_texts(fitted):
    probabilities = fitted.predict_proba(FRESH)
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert np.array_equal(fitted.predict_proba(FRESH[::-2]), probabilities[::-2])
    assert np.array_equal(pickle.loads(pickle.dumps(fitted)).predict_proba(FRESH), probabilities)
    again = clone(fitted)
    with pytest.raises(NotFittedError):
        check_is_fitted(again)
    assert again.fit(X[::-1], Y[::-1]) is again and again.get_params() == fitted.get_params()
    assert np.array_equal(again.predict_proba(FRESH), probabilities)
    assert fitted.predict([]).shape == (0,) and fitted.predict_proba([]).shape == (0, 5)


@pytest.mark.parametrize(
    ("parameters", "texts", "labels", "cause"),
    [
        ({}, X[0], Y, "pass \\[text\\]"),
        ({}, np.ones((100, 2)), Y, "raw texts"),
        ({}, X, Y[1:], "each of the 100"),
        ({}, X, None, "requires y"),
        ({}, X, [0.5] * 100, "Unknown label type"),
        ({}, X, [1, *Y[1:]], "mix"),
        ({}, X, ["体育"] * 100, "one class"),
        ({}, [], [], "No article has a label"),
        ({"recipe": "svm"}, X, Y, "the recipes are"),
        ({"targets": {"acuracy": 0.9}}, X, Y, "acuracy"),
    ],
)
def test_a_mistake_is_a_value_error_that_names_it(parameters, texts, labels, cause):
    with pytest.raises(ValueError, match=cause):
        quick(**parameters).fit(texts, labels)


def test_it_explains_and_travels_as_one_file(fitted, tmp_path):
    explanation = fitted.explain(FRESH[0], top=3)
    assert explanation.prediction.predicted == fitted.predict(FRESH[:1])[0] and explanation.terms
    fitted.save(tmp_path / "news.model")
    assert load_model(tmp_path / "news.model").predict(FRESH) == fitted.model_.predict(FRESH)
    with pytest.raises(UserError, match="holds the model"):
        load_model(tmp_path / "news.model", version="other")
    with pytest.raises(UserError, match="no model"):
        load_model(tmp_path / "missing.model")


def modules_after(statement, folder):
    script = f"import sys, newsbayes\n{statement}\nprint(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, cwd=folder)
    assert done.returncode == 0, done.stderr
    return set(done.stdout.decode().split())


def test_it_does_not_import_prefect_and_writes_nothing(tmp_path):
    fit = f"newsbayes.NewsClassifier().fit({X[:30]}, {Y[:30]}).predict(['球'])"
    assert not modules_after(fit, tmp_path) & {
        "prefect",
        "newsbayes.workspace",
        "newsbayes.settings",
    }
    assert not list(tmp_path.iterdir())


def test_a_saved_model_predicts_without_scikit_learn(fitted, tmp_path):
    fitted.save(tmp_path / "news.model")
    loaded = modules_after("newsbayes.load_model('news.model').predict(['球'])", tmp_path)
    assert not loaded & {"prefect", "sklearn"}


def test_with_keywords_and_unlabelled_rows_it_is_still_the_pipelines_model(tmp_path):
    rows = invented(150, seed=2, labels=("体育", "汽车"), noise=0.1)
    pool = [row["body"] for row in rows]
    keywords = {"体育": ["比赛", "球队"], "汽车": ["车型", "发动机"]}
    configure(
        tmp_path / "w",
        '[bayes]\nword_ngrams = 1\nchar_ngrams = 0\n[classes]\n"体育" = ["比赛", "球队"]\n'
        '"汽车" = ["车型", "发动机"]',
    )
    train(tmp_path / "w", write_jsonl(tmp_path / "crawl.jsonl", [{"body": text} for text in pool]))
    classifier = quick(keywords=keywords).fit(pool, [None] * len(pool))
    assert classifier.model_.predict(FRESH) == load_model(tmp_path / "w").predict(FRESH)
    assert classifier.score(pool, [row["label"] for row in rows]) > 0.9


def test_arguments_as_people_give_them():
    numbers = [sorted(set(Y)).index(label) for label in Y]
    given = {"workers": -1, "keep_words": "我们", "targets": {"precision": {0: 0.9}}}
    classifier = quick(**given).fit(X, numbers)
    assert "我们" not in classifier.model_.card.text.stop_words
    assert [rule.label for rule in classifier.model_.card.thresholds] == [None, "0"]
    with pytest.raises(ValueError, match="two columns"):
        classifier.predict({"title": X, "body": X})
    named = quick(keywords=["汽车", "比赛"]).fit([row["body"] for row in sample()])
    assert named.classes_.tolist() == ["比赛", "汽车"]
    upper, lower = ([f"{name}{number}" for number in numbers] for name in "Aa")
    assert quick().fit(X, upper).score(X, lower) > 0.9
