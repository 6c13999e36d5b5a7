import random
import shutil

import pytest
from support import cli, cli_json, configure, invented, train, without_labels, write_jsonl

from newsbayes import load_model
from newsbayes.fingerprint import article_id


@pytest.fixture(scope="module")
def first_night(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gate")
    news = invented(600, seed=0, labels=("汽车", "娱乐", "军事", "体育"))
    train(folder / "workspace", write_jsonl(folder / "archive.jsonl", news))
    return folder / "workspace"


@pytest.fixture
def workspace(first_night, tmp_path):
    return shutil.copytree(first_night, tmp_path / "workspace")


def night(workspace, name, articles):
    write_jsonl(workspace / "inbox" / name, articles)
    return train(workspace)


def usual(count, seed):
    return invented(count, seed, labels=("汽车", "娱乐", "军事", "体育"))


def test_a_shuffled_file_is_held_back_and_named_until_it_is_withdrawn(workspace):
    live = load_model(workspace).version
    generator = random.Random(0)
    shuffled = [
        {**row, "label": generator.choice(["汽车", "娱乐", "军事", "体育"])}
        for row in usual(200, 1)
    ]
    write_jsonl(workspace / "inbox" / "fine.jsonl", usual(200, 2))
    held = night(workspace, "shuffled.jsonl", shuffled)
    assert (held.state, held.promoted, held.live_version) == ("Held back", False, live)
    assert held.gate.suspects[0].file == str(workspace / "inbox" / "shuffled.jsonl")
    assert load_model(workspace).version == live
    assert cli_json("status", "-w", workspace)["held_back"] == list(held.gate.reasons)

    cli_json("withdraw", held.gate.suspects[0].withdraw_as, "-w", workspace)
    after = train(workspace)
    assert (after.state, after.articles) == ("Promoted", 800)


def test_a_large_file_with_two_labels_swapped_cannot_outvote_the_archive(workspace):
    swap = {"汽车": "军事", "军事": "汽车"}
    swapped = [{**row, "label": swap.get(row["label"], row["label"])} for row in usual(1500, 3)]
    held = night(workspace, "swapped.jsonl", swapped)
    assert held.state == "Held back"
    assert any(reason.startswith("Recall of 汽车 falls") for reason in held.gate.reasons)


def test_a_new_class_and_a_merge_of_classes_pass(workspace):
    result = night(workspace, "new.jsonl", invented(150, seed=4, labels=("科技",)))
    assert (result.state, result.gate.new_classes) == ("Promoted", ("科技",))
    configure(workspace, '[labels]\nmap = { "娱乐" = "文体", "体育" = "文体" }')
    assert train(workspace).state == "Promoted"
    assert load_model(workspace).classes == ("军事", "文体", "汽车", "科技")


def test_worse_settings_are_held_back_but_can_be_promoted_by_hand(workspace):
    configure(workspace, 'recipe = "paper"\n[paper]\nterms_per_class = 3')
    held = train(workspace)
    assert held.gate.reasons[0].startswith("Macro F1 falls")
    cli_json("models", "promote", held.model_version, "-w", workspace)
    assert load_model(workspace).version == held.model_version


def test_a_rollback_lasts_until_something_changes(workspace):
    first = load_model(workspace).version
    assert cli("models", "rollback", "-w", workspace).returncode == 2
    second = night(workspace, "a.jsonl", usual(50, 5)).model_version
    assert cli_json("models", "rollback", "-w", workspace) == {"live_version": first}
    assert (train(workspace).state, load_model(workspace).version) == ("Nothing new", first)
    listed = cli_json("models", "list", "-w", workspace)["models"]
    assert [(m["version"], m["state"]) for m in listed] == [
        (first, "live"),
        (second, "rolled back"),
    ]
    assert night(workspace, "b.jsonl", usual(50, 6)).promoted


def test_a_new_class_that_is_no_topic_is_held_back_until_it_is_withdrawn(workspace):
    held = night(workspace, "dump.jsonl", [{**row, "label": "未分类"} for row in usual(1500, 7)])
    assert held.state == "Held back" and "a new class (未分类)" in held.gate.reasons[0]
    cli_json("withdraw", held.gate.suspects[0].withdraw_as, "-w", workspace)
    assert train(workspace).state == "Nothing new"
    assert cli_json("status", "-w", workspace)["held_back"] == []


def test_a_review_of_the_models_errors_passes(workspace):
    hard = invented(400, seed=8, labels=("汽车", "娱乐", "军事", "体育"), noise=0.9)
    guesses = load_model(workspace).predict([row["body"] for row in hard])
    wrong = [row for row, p in zip(hard, guesses, strict=True) if p.predicted != row["label"]][:80]
    write_jsonl(workspace / "inbox" / "a.jsonl", without_labels(wrong))
    review = [
        {"article_id": article_id("", row["body"]), "corrected_label": row["label"]}
        for row in wrong
    ]
    result = night(workspace, "review.jsonl", review)
    assert (result.state, result.articles) == ("Promoted", 680)


def test_withdrawing_a_file_undoes_a_promotion_by_hand(workspace):
    first = load_model(workspace).version
    held = night(workspace, "bad.jsonl", [{**row, "label": "军事"} for row in usual(200, 9)])
    assert held.state == "Held back"
    cli_json("models", "promote", held.model_version, "-w", workspace)
    cli_json("withdraw", "bad.jsonl", "-w", workspace)
    assert train(workspace).live_version == first
