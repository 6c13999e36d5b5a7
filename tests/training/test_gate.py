import random
import shutil

import pytest
from support import (
    command,
    command_json,
    configure,
    ending,
    follow_status,
    invented,
    problems,
    train,
    without_labels,
    write_jsonl,
)

from newsbayes import UserError, load_model
from newsbayes.fingerprint import article_id

CLASSES = ("汽车", "娱乐", "军事", "体育")


def usual(count, seed):
    return invented(count, seed, labels=CLASSES)


def relabelled(rows, change):
    return [{**row, "label": change.get(row["label"], row["label"])} for row in rows]


ARCHIVE = usual(600, seed=0)


@pytest.fixture(scope="module")
def first_night(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gate") / "workspace"
    configure(folder, "[storage]\nsettle_seconds = 0")
    night(folder, "archive.jsonl", ARCHIVE)
    return folder


@pytest.fixture
def workspace(first_night, tmp_path):
    return shutil.copytree(first_night, tmp_path / "workspace")


def night(workspace, name, articles):
    write_jsonl(workspace / "inbox" / name, articles)
    return train(workspace)


def assert_status_mends(workspace):
    """The printed command is a withdrawal, after which the next night has no problem."""
    [problem] = problems(workspace)
    assert (problem["kind"], problem["command"].split()[1]) == ("held_back", "withdraw")
    follow_status(workspace)
    assert problems(workspace) == []
    after = train(workspace)
    assert (after.live_version, problems(workspace)) == (after.model_version, [])
    return after


def test_a_shuffled_file_is_held_back_and_named_until_it_is_withdrawn(workspace):
    live = load_model(workspace).version
    generator = random.Random(0)
    shuffled = [{**row, "label": generator.choice(CLASSES)} for row in usual(200, 1)]
    write_jsonl(workspace / "inbox" / "fine.jsonl", usual(200, 2))
    held = night(workspace, "shuffled.jsonl", shuffled)
    file = str(workspace / "inbox" / "shuffled.jsonl")
    assert (held.state, held.promoted, held.live_version) == ("Held back", False, live)
    assert (held.gate.suspects[0].file, held.gate.to_withdraw) == (file, (file,))
    assert load_model(workspace).version == live
    assert command_json("status", "-w", workspace)["held_back"] == list(held.gate.reasons)

    again, summary = ending("train", workspace)
    assert again.state == "Nothing new" and summary.needs_a_person
    assert held.gate.reasons[0] in summary.text()
    assert f"newsbayes withdraw {file}" in summary.text()
    assert held.gate.reasons[0] in command("models", "list", "-w", workspace)[1]
    assert assert_status_mends(workspace).articles == 800


SITES = {name: f"site{number}.cn" for number, name in enumerate(CLASSES)}


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (SITES, "Too little can be compared"),
        ({"体育": ""}, "体育 loses 150 of its 150"),
        ({"体育": "运动"}, "体育 loses 150 of its 150"),
        ({"体育": "军事", "军事": "体育"}, "军事 loses 150 of its 150"),
    ],
    ids=["site names", "blank", "renamed", "swapped"],
)
def test_a_replaced_file_that_takes_a_class_away_is_held_back(workspace, change, named):
    held = night(workspace, "archive.jsonl", relabelled(ARCHIVE, change))
    assert held.state == "Held back" and named in " ".join(held.gate.reasons)
    assert held.gate.suspects[0].file == str(workspace / "inbox" / "archive.jsonl")
    assert load_model(workspace).classes == tuple(sorted(CLASSES))
    assert assert_status_mends(workspace).articles == 600


def test_a_class_that_is_emptied_a_little_each_night_is_held_back(workspace):
    sport = [row["body"] for row in ARCHIVE if row["label"] == "体育"]
    states = []
    for gone in (set(sport[:50]), set(sport[:90])):
        rows = [{**row, "label": ""} if row["body"] in gone else row for row in ARCHIVE]
        states.append(night(workspace, "archive.jsonl", rows))
    assert [result.state for result in states] == ["Promoted", "Held back"]
    assert "体育 loses 90 of its 150" in states[1].gate.reasons[0]


def test_a_large_file_with_two_labels_swapped_cannot_outvote_the_archive(workspace):
    swapped = relabelled(usual(1500, 3), {"汽车": "军事", "军事": "汽车"})
    held = night(workspace, "swapped.jsonl", swapped)
    assert any(reason.startswith("Recall of 汽车 falls") for reason in held.gate.reasons)
    assert_status_mends(workspace)


def test_creeping_labels_are_held_back_and_one_withdrawal_takes_their_files(workspace):
    fresh = [row["body"] for row in invented(400, seed=50, labels=("体育",))]

    def recall():
        return sum(p.predicted == "体育" for p in load_model(workspace).predict(fresh)) / 400

    best, bad = recall(), []
    for number in range(40):
        write_jsonl(workspace / "inbox" / f"fine-{number}.jsonl", usual(16, 200 + number))
        bad.append(workspace / "inbox" / f"wrong-{number}.jsonl")
        result = night(
            workspace, bad[-1].name, relabelled(usual(60, 100 + number), {"体育": "军事"})
        )
        best = max(best, recall())
        assert recall() > best - 0.15
        if not result.promoted:
            break
    assert result.state == "Held back" and len(bad) > 1
    assert "read like 体育 carry another label, mostly 军事" in result.gate.reasons[-1]
    assert result.gate.to_withdraw == tuple(map(str, bad))
    assert_status_mends(workspace)
    assert recall() > best - 0.05


def test_a_class_that_becomes_rare_is_told_from_wrong_labels(tmp_path):
    workspace = tmp_path / "w"
    configure(workspace, "[storage]\nsettle_seconds = 0")
    night(workspace, "a.jsonl", invented(600, seed=0, labels=CLASSES, noise=0.6))
    held = night(workspace, "b.jsonl", invented(3000, seed=1, labels=CLASSES[:3], noise=0.6))
    assert held.state == "Held back" and held.gate.to_withdraw == ()
    assert "体育 look sound. It has become rare" in held.gate.reasons[-1]
    follow_status(workspace)
    assert (load_model(workspace).version, problems(workspace)) == (held.model_version, [])
    assert (
        command_json("models", "list", "-w", workspace)["reference_version"] == held.model_version
    )


def test_the_reference_moves_only_for_a_real_gain(tmp_path):
    workspace = tmp_path / "w"
    configure(workspace, "[storage]\nsettle_seconds = 0\n[retention]\nmodels = 1")
    first = night(workspace, "a.jsonl", usual(60, 0)).model_version
    for number in range(3):
        assert night(workspace, f"{number}.jsonl", usual(2, 10 + number)).promoted
    assert command_json("models", "list", "-w", workspace)["reference_version"] == first
    better = night(workspace, "b.jsonl", usual(600, 1))
    assert better.gate.reference_version == first
    listed = command_json("models", "list", "-w", workspace)
    assert listed["reference_version"] == better.model_version
    earlier, live = (model["common_accuracy"] for model in listed["models"][-2:])
    assert listed["common_articles"] == 66 and earlier < live


def test_new_classes_merges_renames_and_their_undoing_pass_when_the_settings_ask(workspace):
    result = night(workspace, "new.jsonl", invented(150, seed=4, labels=("科技",)))
    assert (result.state, result.gate.new_classes) == ("Promoted", ("科技",))
    for mapping, classes in [
        ('"娱乐" = "文体", "体育" = "文体"', "军事 文体 汽车 科技"),
        ('"汽车" = "交通", "科技" = ""', "交通 体育 军事 娱乐"),
        ('"汽车" = "军事", "军事" = "汽车", "科技" = ""', "体育 军事 娱乐 汽车"),
    ]:
        configure(workspace, f"[labels]\nmap = {{ {mapping} }}")
        assert train(workspace).gate.reasons == ()
        assert load_model(workspace).classes == tuple(classes.split())


def test_worse_settings_are_held_back_but_can_be_promoted_by_hand(workspace):
    configure(workspace, 'recipe = "paper"\n[paper]\nterms_per_class = 3')
    held = train(workspace)
    assert held.gate.reasons[0].startswith("Macro F1 falls")
    assert "No file is to blame" in problems(workspace)[0]["message"]
    command_json("models", "promote", held.model_version, "-w", workspace)
    assert (load_model(workspace).version, problems(workspace)) == (held.model_version, [])
    assert "a person promoted it" in command("models", "list", "-w", workspace)[1]


@pytest.mark.parametrize("mend", ["withdraw", "promote"])
def test_a_rollback_lasts_until_its_cause_is_mended(workspace, mend):
    first = load_model(workspace).version
    with pytest.raises(UserError, match="no earlier live model"):
        command("models", "rollback", "-w", workspace)
    second = night(workspace, "a.jsonl", usual(50, 5)).model_version
    assert command_json("models", "rollback", "-w", workspace) == {"live_version": first}
    assert (train(workspace).state, load_model(workspace).version) == ("Nothing new", first)
    listed = command_json("models", "list", "-w", workspace)["models"]
    assert [(m["version"], m["state"]) for m in listed] == [
        (first, "live"),
        (second, "rolled back"),
    ]
    held = night(workspace, "b.jsonl", usual(50, 6))
    assert (held.state, load_model(workspace).version) == ("Held back", first)
    assert f"{second}, which was rolled back" in problems(workspace)[0]["message"]
    if mend == "withdraw":
        command_json("withdraw", "a.jsonl", "-w", workspace)
    else:
        follow_status(workspace)
    assert night(workspace, "c.jsonl", usual(50, 7)).promoted


def test_a_new_class_that_is_no_topic_is_held_back_until_it_is_withdrawn(workspace):
    held = night(workspace, "dump.jsonl", [{**row, "label": "未分类"} for row in usual(1500, 7)])
    assert held.state == "Held back" and "a new class (未分类)" in held.gate.reasons[0]
    assert assert_status_mends(workspace).state == "Nothing new"
    assert command_json("status", "-w", workspace)["held_back"] == []


def review(workspace, rows, label=None):
    write_jsonl(workspace / "inbox" / "crawl.jsonl", without_labels(rows))
    filled = [
        {"article_id": article_id("", row["body"]), "corrected_label": label or row["label"]}
        for row in rows
    ]
    return night(workspace, "review.jsonl", filled)


def test_a_review_of_the_models_errors_passes(workspace):
    hard = invented(400, seed=8, labels=CLASSES, noise=0.9)
    guesses = load_model(workspace).predict([row["body"] for row in hard])
    wrong = [row for row, p in zip(hard, guesses, strict=True) if p.predicted != row["label"]][:80]
    result = review(workspace, wrong)
    assert (result.state, result.articles) == ("Promoted", 680)


def test_a_review_in_which_one_class_was_filled_down_is_held_back(workspace):
    held = review(workspace, usual(800, 11), label="军事")
    assert held.gate.to_withdraw == (str(workspace / "inbox" / "review.jsonl"),)
    assert_status_mends(workspace)


def test_withdrawing_a_file_undoes_a_promotion_by_hand(workspace):
    first = load_model(workspace).version
    held = night(workspace, "bad.jsonl", [{**row, "label": "军事"} for row in usual(200, 9)])
    assert held.state == "Held back"
    command_json("models", "promote", held.model_version, "-w", workspace)
    command_json("withdraw", "bad.jsonl", "-w", workspace)
    result, summary = ending("train", workspace)
    assert result.live_version == first and "is live again" in summary.headline


def test_a_withdrawal_that_takes_a_class_is_held_back_until_it_is_restored(workspace):
    live = night(workspace, "tech.jsonl", invented(100, seed=4, labels=("科技", "体育")))
    live = night(workspace, "more.jsonl", usual(40, 12)).model_version
    command_json("withdraw", "tech.jsonl", "-w", workspace)
    held = train(workspace)
    assert held.gate.reasons == (
        "The class 科技 loses 50 of its 50 articles, whose files were withdrawn.",
    )
    command_json("restore", "tech.jsonl", "-w", workspace)
    result, summary = ending("train", workspace)
    assert (result.live_version, result.is_earlier_model, summary.problems) == (live, True, ())
    assert f"back to those of the live model {live}" in summary.headline


def test_from_names_alone_the_first_labels_pass_unless_they_are_wrong(tmp_path):
    workspace = tmp_path / "w"
    classes = '"汽车" = ["车"]\n"娱乐" = ["演"]\n"军事" = ["军"]\n"体育" = ["赛"]'
    configure(workspace, f"[storage]\nsettle_seconds = 0\n[classes]\n{classes}")
    first = night(workspace, "crawl.jsonl", without_labels(usual(600, 0)))
    assert (first.state, first.accuracy) == ("Promoted", None)
    assert night(workspace, "more.jsonl", without_labels(usual(100, 1))).promoted

    shifted = dict(zip(CLASSES, CLASSES[1:] + CLASSES[:1], strict=True))
    held = night(workspace, "shifted.jsonl", relabelled(usual(120, 2), shifted))
    assert held.state == "Held back"
    assert_status_mends(workspace)
    labelled = night(workspace, "first.jsonl", usual(12, 3))
    assert labelled.promoted and labelled.accuracy_interval[0] < labelled.accuracy


def damage(workspace, version):
    path = min(workspace.glob(f"models/{version}/*.weights.npy"))
    path.write_bytes(path.read_bytes()[:200])


def lose_the_live_model_behind_a_bad_candidate(workspace):
    sites = [{**row, "label": f"站点{number % 3}"} for number, row in enumerate(ARCHIVE)]
    held = night(workspace, "archive.jsonl", sites)
    damage(workspace, held.live_version)
    assert command("check", "--repair", "-w", workspace)[0] == 0
    assert "damaged_model" in [problem["kind"] for problem in problems(workspace)]
    return held


def test_a_lost_live_model_is_made_again_and_judges_the_next_candidate(workspace):
    live = lose_the_live_model_behind_a_bad_candidate(workspace).live_version
    after = night(workspace, "more.jsonl", [{**usual(1, 4)[0], "label": "站点1"}])
    assert (after.state, after.live_version) == ("Held back", live)
    follow_status(workspace)
    train(workspace)
    assert set(load_model(workspace).classes) == set(CLASSES)


def test_without_the_lost_model_nothing_passes_and_status_leads_back(workspace):
    held = lose_the_live_model_behind_a_bad_candidate(workspace)
    configure(workspace, '[storage]\nsettle_seconds = 0\n[labels.map]\n"汽车" = "车"')
    for mend in (["withdraw", *held.gate.to_withdraw], ["models", "promote"]):
        with pytest.raises(UserError, match="No model is live"):
            train(workspace)
        [words] = [
            p["command"].split()[1:] for p in problems(workspace) if p["kind"] == "held_back"
        ]
        assert words[: len(mend)] == mend and command(*words)[0] == 0
    follow_status(workspace)
    assert problems(workspace) == [] and "车" in load_model(workspace).classes


def test_a_repair_brings_no_rolled_back_model_back(workspace):
    first, second = load_model(workspace).version, night(workspace, "a.jsonl", usual(40, 7))
    command_json("models", "promote", first, "-w", workspace)
    for version in (first, second.model_version):
        damage(workspace, version)
        command_json("check", "--repair", "-w", workspace)
        assert command_json("status", "-w", workspace)["live_model"] is None
    assert (train(workspace).state, load_model(workspace).version) == ("Held back", first)
