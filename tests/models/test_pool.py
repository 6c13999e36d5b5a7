import numpy as np
import polars as pl
import pytest
from support import configure, invented, problems, sample, train, without_labels, write_jsonl

from newsbayes import UserError, load_model
from newsbayes.evaluation.outlook import next_hundred
from newsbayes.labels.choose import choose_for_learning
from newsbayes.models.in_memory import article_tokens, fit_texts, fit_tokens
from newsbayes.models.recipes import Bounds, Recipe
from newsbayes.models.unlabelled.keywords import keyword_matches
from newsbayes.models.unlabelled.pool import choose_pool
from newsbayes.models.unlabelled.soft_counts import usual_scores
from newsbayes.settings import load_settings
from newsbayes.text.spec import TextSpec
from newsbayes.workspace.folder import Workspace

KEYWORDS = {
    "汽车": ["车型"],
    "娱乐": ["电影", "演员"],
    "军事": ["部队", "演习"],
    "体育": ["比赛", "联赛"],
    "科技": ["芯片", "手机"],
}
CLASSES = "[classes]\n" + "".join(f'"{name}" = {words}\n' for name, words in KEYWORDS.items())
CRAWL, UNSEEN = invented(1500, seed=0, noise=0.1), invented(300, seed=1, noise=0.1)
TEXTS, LABELS = [row["body"] for row in CRAWL], [row["label"] for row in CRAWL]


def fitted(labels, **options):
    return fit_texts(TEXTS, [*labels, *[None] * 1500][:1500], Recipe(), TextSpec(), **options)


def right(model):
    predictions = model.predict([row["body"] for row in UNSEEN])
    pairs = zip(predictions, UNSEEN, strict=True)
    return np.array([found.predicted == row["label"] for found, row in pairs])


@pytest.fixture(scope="module")
def few():
    return fitted(LABELS[:25])


def test_the_pool_lifts_a_few_labels_and_the_score_rests_on_them_alone(few):
    alone = fit_texts(TEXTS[:25], LABELS[:25], Recipe(), TextSpec()).model
    assert right(few.model).mean() > right(alone).mean() + 0.1
    assert few.model.card.scores.articles == 25
    assert 0 < next_hundred(few.model.card).value < 0.2


def test_the_order_of_arrival_plays_no_part(few):
    labels = [*LABELS[:25], *[None] * 1475]
    again = fit_texts(TEXTS[::-1], labels[::-1], Recipe(), TextSpec(), workers=2).model
    assert again.predict(TEXTS[:50]) == few.model.predict(TEXTS[:50])


def test_a_held_out_model_gives_the_out_of_fold_prediction(few):
    rows = np.flatnonzero(few.sample["fold"].to_numpy() == 1)
    logits, _ = few.held_out_model(1, rows).logits(few.sample[rows])
    assert len(rows) and logits.argmax(axis=1).tolist() == few.decisions.predicted[rows].tolist()


def test_labels_that_mean_nothing_score_at_chance():
    shuffles = (np.random.default_rng(seed).permutation(LABELS[:200]) for seed in range(5))
    scores = [fitted(labels.tolist()).model.card.scores.accuracy for labels in shuffles]
    # A topic's articles go to one class together, so one shuffle's score varies by about .065.
    assert np.mean(scores) < 0.2 + 3 * 0.065 / np.sqrt(len(scores))


def test_the_pool_is_bounded_and_skipped_where_labels_are_plentiful():
    ids = pl.LazyFrame({"article_id": [f"{number:04}" for number in range(2000, 0, -1)]})
    recipe, plenty = Recipe(bounds=Bounds(sample_articles=10)), {"A": 600, "B": 600}
    assert choose_pool(ids, {"A": 9, "B": 9}, {}, recipe)["article_id"].max() == "0010"
    assert choose_pool(ids, plenty, {"A": ()}, recipe).is_empty()
    assert choose_pool(ids, plenty, {"C": ()}, recipe).height == 10


def test_a_keyword_points_to_the_class_that_has_most_of_them():
    texts = pl.Series(["with 体育", "it业", "it 体育", "c++ 课"])
    found = keyword_matches(texts, ["IT", "体育"], {"IT": ["C++"], "体育": []})
    assert found.tolist() == [[False, True], [True, False], [False, False], [True, False]]


def test_keywords_bring_a_new_class_in_beside_labels():
    model = fitted([None if n == "体育" else n for n in LABELS[:200]], keywords=KEYWORDS).model
    is_sport = np.array([row["label"] == "体育" for row in UNSEEN])
    assert right(model)[is_sport].mean() > 0.7 and right(model)[~is_sport].mean() > 0.8


@pytest.mark.parametrize("labels", [1, 3])
def test_a_handful_of_labels_accepts_nothing(labels):
    model = fitted(LABELS[:labels], keywords=KEYWORDS).model
    assert right(model).mean() > 0.7
    assert all(found.needs_review for found in model.predict(TEXTS[:100]))


def test_names_that_no_article_holds_are_refused():
    with pytest.raises(UserError, match="too few of the names or keywords of 魑魅"):
        fitted([], keywords={"魑魅": [], "汽车": []})


def test_hard_labels_are_learned_from_but_not_scored():
    tokens = article_tokens(TEXTS[:60], LABELS[:60], TextSpec())
    tokens = tokens.with_columns(is_hard=pl.int_range(60) < 20)
    card = fit_tokens(tokens, Recipe(), TextSpec()).model.card
    assert (card.scores.articles, sum(card.class_sizes)) == (40, 60)


def test_english_is_never_accepted():
    rows = sample()
    texts = [f"{row['body']} {'the team won' if row['label'] == '体育' else ''}" for row in rows]
    model = fit_texts(texts, [row["label"] for row in rows], Recipe(), TextSpec()).model
    (found,) = model.predict(["the team won"])
    assert found.confidence > 0.5 and found.needs_review


def test_names_and_a_crawl_give_a_live_model_and_articles_to_label(tmp_path):
    root = tmp_path / "workspace"
    configure(root, CLASSES + '"魑魅" = []\n')
    result = train(root, write_jsonl(tmp_path / "crawl.jsonl", without_labels(CRAWL)))
    model = load_model(root)
    assert result.promoted and result.accuracy is None and right(model).mean() > 0.7
    assert all(found.needs_review for found in model.predict(TEXTS[:100]))
    assert [c.label for c in model.card.pool.classes if c.found_too_little] == ["魑魅"]
    keywords = {**KEYWORDS, "魑魅": []}
    in_memory = fit_texts(TEXTS, [None] * 1500, Recipe(), model.card.text, keywords=keywords)
    assert in_memory.model.predict(TEXTS[:50]) == model.predict(TEXTS[:50])
    rows, words = choose_for_learning(Workspace.at(root), load_settings(root), 50)
    assert rows["article_id"].n_unique() == 50
    assert set(rows["chosen"]) == {"random", "thin", "typical"}
    offered = words.filter(pl.col("class") == "体育")["word"]
    assert len(offered) and not offered.is_in(KEYWORDS["体育"]).any()


def test_a_thin_class_is_told_with_its_matches_and_not_with_all_that_it_drew(tmp_path):
    configure(root := tmp_path / "workspace", CLASSES.rpartition('"科技"')[0] + '"魑魅" = []')
    named = [number for number, label in enumerate(LABELS) if label == "科技"][:3]
    rows = [{"body": text + "魑魅" * (number in named)} for number, text in enumerate(TEXTS[:600])]
    drawn = train(root, write_jsonl(tmp_path / "crawl.jsonl", rows)).drawn
    [thin] = [entry for entry in drawn if entry.found_too_little]
    [message] = [found["message"] for found in problems(root) if found["kind"] == "thin_class"]
    assert thin.matches < 5 < thin.articles
    assert f": {thin.matches}" in message and str(thin.articles) not in message


def test_a_keyword_inside_a_longer_one_does_not_count():
    classes, texts = ["汽车", "新能源汽车"], pl.Series(["新能源汽车销量大增", "汽车降价"])
    found = keyword_matches(texts, classes, dict.fromkeys(classes, ()))
    assert found.tolist() == [[False, True], [True, False]]


def test_a_listed_class_with_no_crawl_to_learn_from_is_a_problem(trained):
    configure(trained, '[classes]\n"财经" = ["股市"]')
    train(trained)
    found = {(problem["kind"], problem["subject"]) for problem in problems(trained)}
    assert found == {("thin_class", "财经"), ("unlisted_classes", "classes")}


def test_being_common_in_the_pool_is_only_partly_held_against_a_class():
    of_pool = np.array([[1.0, 1, 1, -1], [-1, -1, -1, 1]])  # three articles in four are A's
    of_examples = np.array([[2.0, 2, 0, 0, 0], [0, 0, 2, 2, 2]])
    members = np.eye(2)[[0, 0, 1, 1, 1]]
    # The examples put both classes at 0. With two in the thinnest, they get a quarter of the say.
    assert usual_scores(of_pool, of_examples, members).tolist() == pytest.approx([0.375, -0.375])
    assert usual_scores(of_pool, of_examples[:, 1:], members[1:]).tolist() == [0.5, -0.5]
