import pytest
from newsroom import Newsroom, crawl, publish_another
from support import command, command_json

from newsbayes import UserError, load_model
from newsbayes.fingerprint import article_id


def test_an_article_is_found_by_each_of_its_names_with_all_that_is_stored(trained):
    room, (row, other) = Newsroom(trained), crawl(2, seed=1)
    first = load_model(trained).version
    room.arrive([{**other, "id": "7"}])
    room.arrive([{**row, "id": "7", "url": "https://example.com/a"}])
    room.score()
    labelled = room.arrive([{**row, "id": "8", "url": "https://example.com/b", "label": "军事"}])
    room.withdraw(labelled)
    room.correct(row["body"], "科技")
    publish_another(trained)
    room.score(again=True)

    identity, of_text = (
        article_id("", row["body"]),
        command_json("explain", row["body"], "-w", trained),
    )
    for name in (identity, "7", "8", "https://example.com/b"):
        found = command_json("explain", name, "-w", trained)
        assert found.items() >= {**of_text, "article_id": identity, "final_label": "科技"}.items()
        assert found["other_articles"] == [article_id("", other["body"])] * (name == "7")
    assert [entry["source_id"] for entry in found["rows"]] == ["7", "8"]
    labels = [(entry["label"], entry["kind"], entry["withdrawn"]) for entry in found["labels"]]
    assert labels == [("军事", "source", True), ("科技", "review", False)]
    assert [entry["model_version"] for entry in found["predictions"]] == [first, "another"]
    text = command("explain", "7", "-w", trained)[1]
    assert f"军事, from {labelled} (withdrawn)" in text and "from a person's review" in text


def test_an_unknown_name_is_not_taken_for_a_text_in_silence(trained_once):
    for name in ("https://example.com/none", "0" * 32):
        with pytest.raises(UserError, match="No stored article"):
            command("explain", name, "-w", trained_once)
    assert "read as a text" in command("explain", "n-17", "-w", trained_once)[1]
    assert "read as a text" not in command("explain", "球队夺冠", "-w", trained_once)[1]
