"""Two levels, divided classes and several classes, in memory."""

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score
from sklearn.preprocessing import MultiLabelBinarizer
from support import TREE, invented, with_levels, with_several

from newsbayes import NewsClassifier
from newsbayes.errors import UserError
from newsbayes.features.counts import add_cells, by_class, count_cells
from newsbayes.features.labels import agrees, most_specific, other_classes
from newsbayes.features.terms import TermFinder
from newsbayes.features.views import WORDS
from newsbayes.models import portable
from newsbayes.models.filing.several import _newton, given_classes
from newsbayes.models.in_memory import article_tokens, fit_texts
from newsbayes.models.model import Model
from newsbayes.models.recipes import Recipe, Targets
from newsbayes.models.thresholds import decide
from newsbayes.text.class_names import parents_of
from newsbayes.text.spec import TextSpec

KEYWORDS = {"产业/汽车": ["汽车", "车型", "续航"], "产业/科技": ["芯片", "手机", "软件"]}


def fitted(rows, recipe=None, **options):
    texts, labels = ([row[name] for row in rows] for name in ("body", "label"))
    return fit_texts(texts, labels, recipe or Recipe(), TextSpec(), **options)


def predictions(model, rows):
    return model.predict([row["body"] for row in rows])


def coarse(rows, keep=0):
    """With the parent's name alone on the articles of 产业, but for the first few."""
    return [
        row | {"label": "产业"} if row["label"] in KEYWORDS and number >= keep else row
        for number, row in enumerate(rows)
    ]


@pytest.fixture(scope="module")
def several():
    return fitted(with_several(600, 1, noise=0.15))


@pytest.fixture(scope="module")
def divided():
    return fitted(coarse(with_levels(invented(600, 1, noise=0.15))), keywords=KEYWORDS).model


def test_a_parent_has_one_spelling_and_a_name_with_an_empty_side_has_none():
    names = ["IT／手机", "it / 电脑", "a/b/c", "/a", "a/", "军事"]
    assert list(parents_of(names).values()) == ["IT", "IT", "a", "/a", "a/", "军事"]


def test_a_parent_is_dropped_beside_its_child_and_agrees_with_it():
    lists = pl.Series([["体育", "体育/篮球", "财经"], ["体育", "财经/股票"], [None]])
    assert most_specific(lists).to_list() == [["体育/篮球", "财经"], ["体育", "财经/股票"], []]
    rows = {"label": ["体育", "体育/篮球", "财经"], "said": ["体育/篮球", "体育", "体育/篮球"]}
    assert agrees(pl.DataFrame(rows), "said").to_list() == [True, False, False]


def test_each_label_counts_the_whole_article_and_only_the_first_its_document_frequency():
    rows = with_several(40, 3)
    classes = sorted({name for row in rows for name in row["label"]})

    def cells(labelled):
        tokens = article_tokens(*zip(*labelled, strict=True), TextSpec())
        table = by_class(tokens, classes)
        terms = TermFinder(table, ()).find(WORDS)
        return count_cells(terms, table["class"].to_numpy(), other_classes(table))

    seconds = cells([(row["body"], row["label"][1]) for row in rows if row["label"][1:]])
    seconds["df"] = 0
    firsts = cells([(row["body"], row["label"][0]) for row in rows])
    together = cells([(row["body"], row["label"]) for row in rows])
    assert np.array_equal(together, add_cells([firsts, seconds]))


def test_the_regression_is_scikit_learns():
    generator = np.random.default_rng(0)
    design = generator.normal(size=(300, 4))
    happened = design @ [2, -1, 0, 1] + generator.logistic(size=300) > 0
    theirs = LogisticRegression(C=0.5, fit_intercept=False, tol=1e-9).fit(design, happened)
    ours = _newton(design, happened, np.zeros(4), np.full(4, 2.0), 10)
    assert ours == pytest.approx(theirs.coef_[0], abs=1e-4)


def test_a_second_subject_gets_a_class_of_its_own(several):
    rows = with_several(300, 2, noise=0.15)
    made = predictions(several.model, rows)
    assert all(one.classes[0] == one.predicted for one in made)
    assert all(one.class_confidences[0] == one.confidence for one in made)
    exact = [set(one.classes) == set(row["label"]) for one, row in zip(made, rows, strict=True)]
    assert np.mean([e for e, row in zip(exact, rows, strict=True) if row["label"][1:]]) > 0.7
    assert np.mean(exact) > 0.9
    assert made[:3] == [predictions(several.model, [row])[0] for row in rows[:3]]


def test_the_scores_of_several_classes_are_scikit_learns(several):
    lists = zip(several.sample["label"], several.sample["other_labels"].to_list(), strict=True)
    binarizer = MultiLabelBinarizer()
    true = binarizer.fit_transform([[first, *(others or ())] for first, others in lists])
    given = binarizer.transform(several.model.table(several.decisions)["classes"].to_list())
    scores = several.model.card.scores.several
    assert scores.micro_f1 == pytest.approx(f1_score(true, given, average="micro"))
    assert scores.macro_f1 == pytest.approx(f1_score(true, given, average="macro"))
    assert scores.exact == pytest.approx(accuracy_score(true, given))
    assert several.model.card.articles == len(true) < sum(several.model.card.class_sizes)


def test_flat_single_labels_repeat_the_main_class():
    model = fitted(invented(100, 1)).model
    assert (model.card.several, model.card.parents, model.card.divider) == (None, None, None)
    for one in predictions(model, invented(20, 2)):
        main = one.predicted, one.confidence, one.needs_review
        assert (one.parent, one.parent_confidence, one.parent_needs_review) == main
        assert (one.classes, one.class_confidences) == ((one.predicted,), (one.confidence,))


def test_a_parent_is_filed_while_its_child_waits():
    def muddled(count, seed):
        """The children of 文体 are one subject, under two names."""
        rows = with_levels(invented(count, seed, noise=0.15))
        names = np.random.default_rng(seed).choice(["文体/甲", "文体/乙"], count).tolist()
        pairs = zip(rows, names, strict=True)
        return [row | {"label": name} if "文体" in row["label"] else row for row, name in pairs]

    recipe = Recipe(targets=Targets(accuracy=0.9, precision={"文体": 0.95}))
    model, rows = fitted(muddled(800, 1), recipe).model, muddled(300, 2)
    assert {rule.label for rule in model.card.thresholds} == {None, "文体/甲", "文体/乙"}
    made = predictions(model, rows)
    assert all(one.predicted.split("/")[0] == one.parent for one in made)
    assert all(one.parent_confidence >= one.confidence for one in made)
    assert not any(one.parent_needs_review and not one.needs_review for one in made)
    theirs = [one for one, row in zip(made, rows, strict=True) if "文体" in row["label"]]
    assert all(one.needs_review for one in theirs if one.parent == "文体")
    assert np.mean([one.parent == "文体" and not one.parent_needs_review for one in theirs]) > 0.9


def test_keywords_divide_a_class_and_the_children_wait_for_labels(divided):
    rows = [row for row in with_levels(invented(500, 2, noise=0.15)) if row["label"] in KEYWORDS]
    made = predictions(divided, rows)
    assert np.mean([one.predicted == r["label"] for one, r in zip(made, rows, strict=True)]) > 0.85
    assert all(one.needs_review for one in made if one.parent == "产业")
    assert np.mean([not one.parent_needs_review for one in made]) > 0.9
    assert divided.card.scores.accuracy > 0.95
    explained = divided.explain("新款汽车的续航更长，这款车型下月上市")
    assert explained.prediction.predicted == "产业/汽车"
    assert {"汽车", "续航", "车型"} & {each.term for each in explained.terms if each.weight > 0}


def test_a_divided_class_is_not_lost_as_a_second_class_for_being_shared_out(divided):
    shares = {"军事": 0.9, "产业/汽车": 0.4, "产业/科技": 0.35, "产业": 0.05}
    probabilities = np.array([[shares.get(name, 0.0) for name in divided.classes]])
    made = decide(probabilities, np.array([False]), divided.classes, ())
    given = np.array(divided.classes)[given_classes(divided.card, made)[0]]
    assert set(given) == {"军事", "产业/汽车"}


def test_one_child_leaves_the_rest_with_its_parent():
    train, rows = (with_levels(invented(600, seed, noise=0.15)) for seed in (1, 2))
    model = fitted(coarse(train), keywords={"产业/汽车": ["车型", "续航", "车主", "新车"]}).model
    for label, expected in (("产业/汽车", "产业/汽车"), ("产业/科技", "产业")):
        made = predictions(model, [row for row in rows if row["label"] == label])
        assert np.mean([one.predicted == expected for one in made]) > 0.8


def test_a_parents_name_is_no_evidence_against_its_children():
    train, rows = (with_levels(invented(600, seed, noise=0.15)) for seed in (1, 2))
    rows = [row for row in rows if row["label"] in KEYWORDS]
    made = predictions(fitted(coarse(train, keep=100)).model, rows)
    assert np.mean([one.predicted == r["label"] for one, r in zip(made, rows, strict=True)]) > 0.85
    assert np.mean([not one.needs_review for one in made]) > 0.5


def test_a_subject_that_only_the_parents_name_covers_stays_with_the_parent():
    names = {"汽车": "产业/汽车", "科技": "产业/科技", "军事": "产业"}
    train, rows = (
        [r | {"label": names.get(r["label"], r["label"])} for r in invented(600, seed, noise=0.15)]
        for seed in (1, 2)
    )
    made = predictions(fitted(coarse(train, keep=300)).model, rows)
    assert np.mean([one.predicted == r["label"] for one, r in zip(made, rows, strict=True)]) > 0.9


def test_a_child_that_nothing_points_to_takes_nothing():
    rows = coarse(with_levels(invented(200, 1)))
    model = fitted(rows, keywords={"产业/矿业": ["稀土"], "产业/农业": ["水稻"]}).model
    assert {one.predicted for one in predictions(model, rows)} == {
        "产业",
        "军事",
        *TREE.values(),
    } - {*KEYWORDS}
    assert all(child.found_too_little for child in model.card.drawn)


@pytest.mark.parametrize("name", ["several", "divided"])
def test_the_folder_and_the_file_hold_the_whole_model(name, request, tmp_path):
    model = getattr(found := request.getfixturevalue(name), "model", found)
    rows = with_several(100, 5, noise=0.15)
    made = predictions(model, rows)
    model.save(tmp_path / "model")
    assert predictions(Model.load(tmp_path / "model"), rows) == made
    assert predictions(portable.from_bytes(portable.to_bytes(model, exact=True)), rows) == made
    small = predictions(portable.from_bytes(portable.to_bytes(model)), rows)
    assert np.mean([a.classes == b.classes for a, b in zip(small, made, strict=True)]) > 0.95
    assert model.card.format_version == 2
    assert model.predict([]) == []


def test_the_classifier_answers_in_the_form_of_its_labels():
    rows = with_several(200, 1, noise=0.1)
    texts, lists = ([row[name] for row in rows] for name in ("body", "label"))
    by_lists = NewsClassifier().fit(texts, lists)
    assert list(by_lists.predict(texts[:1])) in ([lists[0]], [lists[0][::-1]])
    assert by_lists.score(texts, lists) > 0.9

    # The last column is a class that no row has.
    binarizer = MultiLabelBinarizer(classes=[*by_lists.classes_, "无"])
    matrix = binarizer.fit_transform(lists)
    by_matrix = NewsClassifier().fit(texts, sparse.csr_array(matrix))
    predicted = by_matrix.predict(texts)
    assert by_matrix.classes_.tolist() == list(range(6))
    assert predicted.shape == by_matrix.predict_proba(texts).shape == matrix.shape
    assert by_matrix.score(texts, matrix) == accuracy_score(matrix, predicted) > 0.9


def test_a_parent_or_none_beside_a_class_adds_nothing_to_the_classifier():
    rows = with_levels(invented(50, 1, noise=0.1))
    texts, plain = [row["body"] for row in rows], [[row["label"]] for row in rows]
    lists = [["其他", label.split("/")[0], label] for [label] in plain]
    classifier = NewsClassifier().fit(texts, lists)
    assert classifier.model_.version == NewsClassifier().fit(texts, plain).model_.version
    assert classifier.score(texts, lists) == classifier.score(texts, plain) > 0.8


def test_the_classifier_scores_a_child_as_right_for_its_parents_name():
    rows = with_levels(invented(100, 1, noise=0))
    texts, labels = ([row[name] for row in rows] for name in ("body", "label"))
    parents = [row["label"] for row in coarse(rows)]
    classifier = NewsClassifier(workers=1).fit(texts, labels)
    assert classifier.score(texts, parents) == classifier.score(texts, labels) == 1
    assert classifier.fit(texts, parents).score(texts, labels) < 0.7


def test_a_class_cannot_be_divided_while_it_is_the_only_one():
    with pytest.raises(UserError, match="the one class '产业'"):
        fitted(coarse(with_levels(invented(20, 1, labels=("汽车", "科技")))), keywords=KEYWORDS)


def test_a_class_that_never_comes_first_does_not_displace_the_subject():
    rows, later = invented(200, 1, noise=0.15), invented(100, 2, noise=0.15)
    fit = fitted([row | {"label": [row["label"], "国内"]} for row in rows])
    made = predictions(fit.model, later)
    assert accuracy_score([row["label"] for row in later], [one.predicted for one in made]) > 0.9
    assert all("国内" in one.classes[1:] for one in made)
    assert fit.model.classes.index("国内") not in fit.decisions.predicted


@pytest.mark.parametrize("selection", ["df", "mutual_information", "chi_squared"])
def test_the_papers_rankings_take_several_labels(selection):
    rows = [row | {"label": [*row["label"], "国内"]} for row in with_several(150, 1, noise=0.1)]
    paper = {"selection": selection, "terms_per_class": 200}
    made = predictions(fitted(rows, Recipe(name="paper", paper=paper)).model, rows)
    assert np.mean([a.predicted in b["label"][:-1] for a, b in zip(made, rows, strict=True)]) > 0.8
