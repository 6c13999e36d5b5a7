"""What an encoder does to a model."""

import pickle
import shutil

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from support import invented

from newsbayes import NewsClassifier, load_model
from newsbayes.models.encoder import head, weights
from newsbayes.models.encoder.hearing import sureness
from newsbayes.models.encoder.options import EncoderOptions
from newsbayes.models.in_memory import fit_texts
from newsbayes.models.recipes import Recipe
from newsbayes.text.spec import TextSpec


def news(count, seed, **options):
    rows = invented(count, seed, **options)
    return [row["body"] for row in rows], [row["label"] for row in rows]


TEXTS, LABELS = news(300, 0)
FRESH, TRUTH = news(400, 1)


def test_the_head_is_scikit_learns_logistic_regression():
    generator = np.random.default_rng(0)
    true = np.arange(900) % 3
    inputs = (generator.normal(size=(900, 5)) + np.eye(3, 5)[true]).astype(np.float32)
    ours = head._regression(inputs, np.eye(3, dtype=np.float32)[true])
    theirs = LogisticRegression(C=1 / head._PENALTY, tol=1e-8).fit(inputs, true)
    assert pytest.approx(theirs.coef_, abs=0.01) == ours[:-1].T
    assert ours[-1] == pytest.approx(theirs.intercept_, abs=0.02)


def test_with_several_classes_the_closest_call_is_what_counts():
    assert sureness(np.array([[0.7, 0.2, 0.1], [0.99, 0.6, 0], [0.1, 0, 0]])).tolist() == [
        0.7,
        0.6,
        0.1,
    ]


def test_it_is_asked_only_where_the_counts_are_unsure_and_helps(encoder):
    plain = NewsClassifier().fit(TEXTS, LABELS)
    both = NewsClassifier(encoder=encoder.folder).fit(TEXTS, LABELS)
    encoder.read.clear()
    before, after = plain.predict_proba(FRESH), both.predict_proba(FRESH)
    is_unsure = before.max(axis=1) < both.model_.card.encoder.limit
    assert 0 < len(encoder.read) == is_unsure.sum() < len(FRESH)
    assert (after != before).any(axis=1).tolist() == is_unsure.tolist()
    assert both.score(FRESH, TRUTH) > plain.score(FRESH, TRUTH) + 0.03
    assert after.max(axis=1).mean() == pytest.approx(both.score(FRESH, TRUTH), abs=0.05)
    singly = np.vstack([both.predict_proba([text]) for text in FRESH[:10]])
    assert singly == pytest.approx(after[:10], abs=1e-6)

    assert both.model_.card.thresholds != plain.model_.card.thresholds
    alone = both.model_.alone.changed(version=plain.model_.version)
    assert alone.predict(FRESH) == plain.model_.predict(FRESH)

    unsure, sure = (both.explain(FRESH[row]) for row in (is_unsure.argmax(), is_unsure.argmin()))
    assert unsure.without_encoder.confidence == before[is_unsure.argmax()].max()
    assert sure.without_encoder is None


def test_an_encoder_that_knows_nothing_is_hardly_heard(encoder):
    (encoder.folder / "model.safetensors").write_text("noise")
    both = NewsClassifier(encoder=encoder.folder).fit(TEXTS, LABELS)
    assert both.score(FRESH, TRUTH) > NewsClassifier().fit(TEXTS, LABELS).score(FRESH, TRUTH) - 0.02
    assert both.model_.card.encoder.asked_share < 0.5


def test_it_does_not_flatter_the_score_of_shuffled_labels(encoder):
    shuffled = np.random.default_rng(0).permutation(LABELS[:200]).tolist()
    both = NewsClassifier(encoder=encoder.folder).fit(
        TEXTS[:200] + news(500, 2)[0], shuffled + [None] * 500
    )
    assert both.model_.card.pool and both.model_.card.scores.accuracy < 0.3


@pytest.mark.parametrize("labels", [15, 0], ids=["few labels", "names alone"])
def test_it_reads_the_pool_and_teaches_the_counts(encoder, labels):
    names = (
        None
        if labels
        else {
            "汽车": ["车型"],
            "娱乐": ["电影"],
            "军事": ["部队"],
            "体育": ["比赛"],
            "科技": ["芯片"],
        }
    )
    given = TEXTS[:labels] + news(600, 2)[0], LABELS[:labels] + [None] * 600
    plain = NewsClassifier(keywords=names).fit(*given).score(FRESH, TRUTH)
    both = NewsClassifier(keywords=names, encoder=encoder.folder).fit(*given)
    taught = [made.predicted for made in both.model_.alone.predict(FRESH)]
    assert both.score(FRESH, TRUTH) > np.mean(np.array(taught) == TRUTH) > plain + 0.02


def test_it_serves_several_classes_and_two_levels(encoder):
    def mixed(count, seed):
        texts, labels = news(count, seed, noise=0.35)
        names = {"汽车": "产业/汽车", "科技": "产业/科技"}
        sets = [[names.get(label, label)] for label in labels]
        for row in range(0, count - 1, 3):
            texts[row], sets[row] = texts[row] + texts[row + 1][:30], sets[row] + sets[row + 1]
        return texts, sets

    texts, sets = mixed(300, 3)
    sets[1:60:10] = [["产业"]] * 6
    reader = weights.Encoder.find(EncoderOptions(model="encoder"), encoder.folder.parent)
    model = fit_texts(texts, sets, Recipe(), TextSpec(), encoder=reader).model
    assert model.card.several and model.card.divider
    fresh, truth = mixed(900, 4)
    with_it, without = (
        np.mean(
            [
                set(made.classes) == set(true)
                for made, true in zip(each.predict(fresh), truth, strict=True)
            ]
        )
        for each in (model, model.alone)
    )
    assert with_it > without + 0.03


def test_a_file_names_its_weights_and_does_without_others(encoder, tmp_path, caplog):
    crawl = news(300, 2, noise=0.1)[0]
    given = news(300, 0, labels=("汽车", "军事", "体育"), noise=0.55)
    both = NewsClassifier(encoder=encoder.folder).fit(given[0] + crawl, given[1] + [None] * 300)
    both.save(tmp_path / "news.model")
    expected, card = both.model_.predict(FRESH), both.model_.card
    assert card.foreign
    assert load_model(tmp_path / "news.model").predict(FRESH) == expected
    assert pickle.loads(pickle.dumps(both)).model_.predict(FRESH) == expected

    shutil.copytree(encoder.folder, tmp_path / "elsewhere")
    (encoder.folder / "model.safetensors").write_text("noise")
    assert (
        load_model(tmp_path / "news.model", encoder=tmp_path / "elsewhere").predict(FRESH)
        == expected
    )
    encoder.read.clear()
    alone = load_model(tmp_path / "news.model").predict(FRESH)
    assert not encoder.read and "no longer has the weights" in caplog.text
    assert {made.model_version for made in alone} == {f"{card.version}+counts"}
    assert alone == both.model_.alone.predict(FRESH) != expected


def test_a_mistake_is_named_with_its_fix(encoder, monkeypatch):
    (encoder.folder / "model.safetensors").rename(encoder.folder / "pytorch_model.bin")
    with pytest.raises(ValueError, match=r"no weights in model\.safetensors"):
        NewsClassifier(encoder=encoder.folder).fit(TEXTS, LABELS)
    monkeypatch.setattr(weights, "find_spec", lambda name: None)
    with pytest.raises(ValueError, match=r"pip install 'newsbayes\[encoder\]'"):
        NewsClassifier(encoder="google-bert/bert-base-chinese").fit(TEXTS, LABELS)
