"""Two levels and several classes, from the files to the feed."""

from pathlib import Path

import openpyxl
import polars as pl
import pytest
from newsroom import Newsroom, crawl
from support import (
    command,
    command_json,
    configure,
    invented,
    problems,
    run,
    train,
    with_levels,
    with_several,
    without_labels,
    write_jsonl,
)

from newsbayes.labels.classes import ClassList
from newsbayes.labels.effective import effective_labels
from newsbayes.models.in_memory import fit_texts
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.registry import open_model

CLASSES = '[classes]\n"汽车" = []\n"娱乐" = []\n"军事" = []\n"体育" = []\n"科技" = []\n'


@pytest.fixture
def workspace(tmp_path):
    return tmp_path / "workspace"


def night(workspace, rows, name="labels"):
    return train(workspace, write_jsonl(workspace.parent / f"{name}.jsonl", rows))


def fill(workbook, answer):
    """Answers each row of a workbook with what the function makes of its cells."""
    book = openpyxl.load_workbook(workbook)
    header, *rows = book.worksheets[0].rows
    for row in rows:
        row[0].value, row[1].value = answer(
            {h.value: c.value for h, c in zip(header, row, strict=True)}
        )
    book.save(workbook)


def test_several_classes_go_from_the_labels_to_the_feed_and_back(workspace):
    rows, later = with_several(400, 1, noise=0.15), with_several(80, 2, noise=0.15)
    result = night(workspace, rows)
    assert result.several.micro_f1 > 0.9
    assert result.articles == 400
    assert 'id="several"' in Path(result.report).read_text("utf-8")
    room = Newsroom(workspace)
    room.arrive(without_labels(later))
    room.score()
    feed, cursor = room.feed()
    assert [row["final_labels"] for row in feed[:400]] == [row["label"] for row in rows]
    assert all(row["final_labels"] == row["classes"] for row in feed[400:])
    both = next(row for row in feed[400:] if row["classes"][1:])
    assert both["classes"][1] in command("explain", both["article_id"], "-w", workspace)[1]

    # A tick confirms all of the classes, and the main one is right wherever it is among them.
    workbook = command_json("review", "--audit", 80, "-w", workspace)["output"]
    fill(workbook, lambda cells: (None, "✓"))
    room.ingest(workspace / workbook)
    changed, cursor = room.feed(cursor)
    assert [row["final_labels"] for row in changed] == [row["classes"] for row in feed[400:]]
    room.correct(both["body"], f"{both['classes'][0]}，军事，娱乐")
    [row], _cursor = room.feed(cursor)
    assert set(row["final_labels"]) == {both["classes"][0], "军事", "娱乐"}

    judged = run("evaluate", workspace, paths=[write_jsonl(workspace.parent / "t.jsonl", later)])
    assert judged.several.micro_f1 > 0.9


def test_a_night_that_counts_only_what_changed_gives_the_model_of_a_cold_run(workspace):
    configure(workspace, "[bounds]\nsample_articles = 150\n")
    rows = with_several(300, 1, noise=0.15)
    night(workspace, rows)
    changed = [row | {"label": [*row["label"][:1], "军事"]} for row in rows[:12]]
    result = night(workspace, changed, "corrections")
    assert 0 < result.counted <= 12
    model = open_model(Workspace.at(workspace), result.model_version)
    texts, labels = ([row[name] for row in (*rows, *changed)] for name in ("body", "label"))
    cold = fit_texts(texts, labels, model.card.recipe, model.card.text).model
    assert cold.predict(texts[:50]) == model.predict(texts[:50])


def test_the_gate_passes_honest_second_labels_and_names_a_file_of_random_ones(workspace):
    night(workspace, with_several(400, 1, noise=0.15))
    assert night(workspace, with_several(150, 2, noise=0.15), "honest").state == "Promoted"
    rows, others = with_several(300, 3, noise=0.15), with_several(301, 4)[1:]
    wrong = [row | {"label": other["label"]} for row, other in zip(rows, others, strict=True)]
    result = night(workspace, wrong, "wrong")
    assert result.state == "Held back"
    assert result.gate.to_withdraw == (str(workspace.parent / "wrong.jsonl"),)


def test_a_listed_child_divides_its_class_and_a_review_gives_it_labels(workspace):
    fine = with_levels(invented(500, 1, noise=0.15))
    night(workspace, [row | {"label": row["label"].split("/")[0]} for row in fine])
    room = Newsroom(workspace)
    room.arrive(crawl(100, 2, noise=0.15))
    run("score", workspace)
    listed = '"产业/汽车" = ["车型", "续航"]\n"产业/科技" = ["芯片", "手机", "软件"]'
    configure(workspace, f'[classes]\n"文体" = []\n"军事" = []\n{listed}\n')
    result = train(workspace)
    assert result.state == "Promoted"
    assert all(child.articles > 50 for child in result.drawn)
    assert not problems(workspace)

    assert 30 < run("score", workspace).rescored < 50
    assert run("score", workspace).state == "Nothing new"
    feed = pl.DataFrame(room.feed()[0][500:], infer_schema_length=None)
    truth = pl.Series([row["label"] for row in with_levels(invented(100, 2))])
    assert (feed["final_label"] == truth).filter(truth.str.starts_with("产业")).mean() > 0.8

    done = command_json("review", "--class", "产业", "--limit", 30, "-w", workspace)
    assert done["waiting"] > 200
    labels = {row["body"]: row["label"] for row in fine + with_levels(invented(100, 2, noise=0.15))}
    fill(done["output"], lambda cells: (labels[cells["body"]], None))
    result = train(workspace, workspace / done["output"])
    assert result.state == "Promoted"
    assert result.levels.accepted > 0.8
    assert 'id="parents"' in Path(result.report).read_text("utf-8")


def test_finer_labels_for_a_whole_class_pass_the_gate(workspace):
    fine = with_levels(invented(400, 1, noise=0.15))
    parents = [row | {"label": row["label"].split("/")[0]} for row in fine]
    night(workspace, parents)
    result = night(workspace, fine, "finer")
    assert (result.state, result.gate.articles) == ("Promoted", 400)
    judged = run("evaluate", workspace, paths=[workspace.parent / "labels.jsonl"])
    assert judged.accuracy == judged.levels.parent_accuracy > 0.95


def test_odd_labels_get_a_message_and_lose_nothing(workspace):
    rows, tags = invented(100, 1), [f"标签{number}" for number in range(49)]
    rows[0]["label"], rows[1]["label"] = ["汽车", *tags], "娱乐/电影/国产"
    result = night(workspace, rows)
    assert {notice.kind for notice in result.ingest.notices} == {"many_labels", "deep_label"}
    assert len(open_model(Workspace.at(workspace)).classes) == 6
    room = Newsroom(workspace)
    assert [row["final_labels"] for row in room.feed()[0][:2]] == [
        ["汽车", *tags],
        ["娱乐/电影/国产"],
    ]

    configure(workspace, CLASSES + '"体育/篮球/职业" = []\n')
    room.arrive([{"body": "一条关于比赛的新消息", "label": ["头条", "体育"]}])
    assert room.feed()[0][-1]["final_labels"] == ["体育"]
    assert "头条" in {
        row["label"] for row in command_json("map", "--dry-run", "-w", workspace)["labels"]
    }
    assert "体育/篮球/职业" in train(workspace).ingest.notices[0].message


def test_a_parent_is_renamed_with_its_children_and_a_second_label_like_any_other(workspace):
    rows = with_levels(invented(50, 1))
    rows = [row | {"label": [row["label"], "热点"]} for row in rows[:10]] + rows[10:]
    room = Newsroom(workspace)
    room.arrive(rows)
    for old, new, articles in [("产业", "工业", 20), ("热点", "焦点", 10), ("文体", "", 20)]:
        assert command_json("rename", old, new, "-w", workspace)["articles"] == articles
    found = {name for row in room.feed()[0] for name in row["final_labels"] or ()}
    assert found == {"工业/汽车", "工业/科技", "军事", "焦点"}


def test_a_sources_later_label_of_the_parent_leaves_the_child(workspace):
    rows, room = with_levels(invented(3, 1)), Newsroom(workspace)
    room.arrive(rows)
    room.arrive([row | {"label": "产业"} for row in rows])
    store = Workspace.at(workspace)
    found = effective_labels(store, store.manifest(), ClassList())
    assert sorted(found.select("label", "rivals").rows()) == [
        ("产业", ["军事"]),
        ("产业", ["文体/娱乐"]),
        ("产业/汽车", []),
    ]
    room.correct(rows[0]["body"], "产业")
    assert set(effective_labels(store, store.manifest(), ClassList())["label"]) == {"产业"}


def test_the_first_keywords_also_list_a_class_that_never_comes_first(workspace):
    room = Newsroom(workspace)
    room.arrive([row | {"label": [row["label"], "热点"]} for row in invented(5, 1)])
    command_json("keywords", "体育/篮球", "篮板", "-w", workspace)
    assert "热点" in room.settings.classes


def test_a_trial_on_files_counts_any_of_the_labels_or_a_child_as_right(workspace):
    night(workspace, with_levels(invented(100, 1, noise=0.1)))
    rows = with_levels(invented(30, 2, noise=0.1))
    rows = [row | {"label": ["头条", row["label"].split("/")[0]]} for row in rows]
    rows.append(invented(3, 3)[2])
    (snippet := workspace.parent / "snippet.toml").write_text("[bayes]\nchar_ngrams = 1\n")
    paths = [write_jsonl(workspace.parent / "t.jsonl", rows)]
    assert run("try_remedy", workspace, settings_file=snippet, paths=paths).accuracy.before > 0.9
