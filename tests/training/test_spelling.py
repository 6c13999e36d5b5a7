"""A class is spelled as the user spells it, also where an earlier release narrowed its brackets."""

import unicodedata

import pytest
from evaluation.judging import news, vague
from newsroom import Newsroom
from support import train, without_labels, write_jsonl

from newsbayes.fingerprint import article_id
from newsbayes.text import class_names
from newsbayes.workspace.predictions import predictions
from newsbayes.workspace.registry import open_card

WIDE, NARROW = "财经（股票）", "财经(股票)"


def labelled(folder, name=WIDE):
    rows = [row | {"label": row["label"].replace("财经", name)} for row in news(20) + vague(2)]
    return write_jsonl(folder / "news.jsonl", rows)


def crawled(count, seed):
    return without_labels(news(count, ["财经"], seed=seed))


@pytest.mark.parametrize("name", [WIDE, "Ｈ股　①"])
def test_predictions_and_the_feed_have_the_users_spelling(tmp_path, name):
    train(tmp_path / "w", labelled(tmp_path, name))
    room = Newsroom(tmp_path / "w")
    room.arrive(crawled(3, seed=4))
    room.score()
    assert set(predictions(room.store).collect()["predicted"]) == {name}
    assert {row["final_label"] for row in room.feed()[0]} == {name, "体育", "军事", "科技"}


def test_a_model_with_the_narrowed_spelling_is_succeeded_without_loss(tmp_path, monkeypatch):
    room = Newsroom(tmp_path / "w")
    with monkeypatch.context() as earlier:
        earlier.setattr(class_names, "_tidy", lambda label: unicodedata.normalize("NFKC", label))
        train(room.store.root, labelled(tmp_path))
    room.arrive(rows := crawled(40, seed=4))
    room.score()
    assert set(predictions(room.store).collect()["predicted"]) == {NARROW}
    # Ticks repeat the model's spelling, and here they outnumber the user's own labels.
    ids = [article_id("", row["body"]) for row in rows[:30]]
    room.arrive([{"article_id": each, "corrected_label": NARROW} for each in ids])

    result = train(room.store.root)
    assert (result.state, result.gate.new_classes) == ("Promoted", ())
    assert set(open_card(room.store).classes) == {WIDE, "体育", "军事", "科技"}
    assert {row["final_label"] for row in room.feed()[0]} == {WIDE, "体育", "军事", "科技"}
