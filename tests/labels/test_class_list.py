"""[classes] as the closed list, the maps, and "none of these"."""

import openpyxl
import pytest
from newsroom import Newsroom, crawl
from support import command, command_json, configure, invented, run, train, write_jsonl

from newsbayes import UserError, load_model
from newsbayes.labels.audit import audit_population
from newsbayes.labels.choose import choose_for_learning
from newsbayes.training.plan import Plan

FIVE = ("汽车", "娱乐", "军事", "体育", "科技")


def listing(*names):
    return "[classes]\n" + "".join(f'"{name}" = []\n' for name in names)


def labelled(label, count, seed, about="体育"):
    rows = crawl(count, seed, labels=[about], noise=0)
    return [row | {"label": label} for row in rows]


def finals(room, rows):
    """The `final_label` and `final_label_from` of these rows, in their order."""
    fed = {row["source_id"]: row for row in room.feed()[0]}
    return [(fed[row["id"]]["final_label"], fed[row["id"]]["final_label_from"]) for row in rows]


def sizes(room):
    return command_json("status", "-w", room.store.root)["classes"]


@pytest.fixture
def room(trained):
    return Newsroom(trained)


@pytest.mark.parametrize("toml", ['[labels.map]\n"要闻" = ""', listing(*FIVE)])
def test_a_dropped_or_unlisted_label_is_as_a_blank_cell(tmp_path, toml):
    news, found = invented(700, seed=1), []
    for number, rest in enumerate(("要闻", "")):
        configure(root := tmp_path / f"workspace-{number}", toml)
        room = Newsroom(root)
        room.arrive([*news[:90], *(row | {"label": rest} for row in news[90:])])
        plan = Plan.of(room.store, room.store.manifest(), room.settings)
        assert plan.pool.height == 610
        train(root)
        room.score()
        audited = audit_population(room.store, room.classes)["article_id"].to_list()
        offered = choose_for_learning(room.store, room.settings, 20)[0]["article_id"].to_list()
        found.append((plan.version, audited, offered))
    assert found[0] == found[1] and len(audited) == 610 and len(offered) == 20


def test_a_correction_to_a_dropped_class_is_none_in_the_feed(room):
    configure(room.store.root, '[labels.map]\n"广告" = ""')
    room.arrive(rows := crawl(1, seed=1))
    room.score()
    room.correct(rows[0]["body"], "广告")
    assert finals(room, rows) == [("其他", "review")]


def test_a_dropped_class_leaves_the_feed_at_once(room):
    room.arrive(rows := crawl(5, seed=1, labels=["汽车"], noise=0))
    room.score()
    assert set(finals(room, rows)) == {("汽车", "prediction")}
    cursor = room.feed()[1]
    command("rename", "汽车", "", "-w", room.store.root)
    assert set(finals(room, rows)) == {(None, None)}
    assert {row["id"] for row in rows} <= {row["source_id"] for row in room.feed(cursor)[0]}


def test_a_label_outside_the_list_is_no_class_and_its_row_is_scored(tmp_path):
    configure(root := tmp_path / "workspace", listing(*FIVE))
    room, front = Newsroom(root), labelled("首页", 30, seed=2)
    room.arrive([*invented(100, seed=1, noise=0), *front])
    train(root)
    room.score()
    assert set(load_model(root).classes) == set(FIVE) == sizes(room).keys()
    assert set(finals(room, front)) <= {(name, "prediction") for name in FIVE}


def test_channels_outside_the_list_do_not_count_toward_the_limit_on_classes(tmp_path):
    configure(root := tmp_path / "workspace", listing(*FIVE) + "[limits]\nclasses = 6")
    room, news = Newsroom(root), invented(40, seed=1)
    room.arrive([*news[:10], *(row | {"label": f"频道{n}"} for n, row in enumerate(news[10:]))])
    assert sizes(room) == dict.fromkeys(FIVE, 2)


def test_an_editors_label_outside_the_list_leaves_the_row_in_the_queue(room):
    configure(room.store.root, listing(*FIVE))
    room.arrive(rows := crawl(20, seed=1, noise=1))
    room.score()
    before = command_json("status", "-w", room.store.root)["needs_review"]
    room.arrive(
        [
            {"article_id": row["article_id"], "corrected_label": "体欲"}
            for row in room.feed()[0][-20:]
        ]
    )
    assert command_json("status", "-w", room.store.root)["needs_review"] == before > 0
    assert {origin for _, origin in finals(room, rows)} == {"prediction"}


def test_live_classes_stay_until_they_are_renamed_or_dropped(room):
    before = sizes(room)
    configure(room.store.root, listing("体育", "科技"))
    assert sizes(room) == before
    command("rename", "汽车", "", "-w", room.store.root)
    command("rename", "娱乐", "文娱", "-w", room.store.root)
    assert sizes(room).keys() == before.keys() - {"汽车", "娱乐"} | {"文娱"}


def test_a_class_is_spelled_as_the_list_spells_it(tmp_path):
    configure(root := tmp_path / "workspace", listing("IT", "体育"))
    Newsroom(root).arrive(labelled("ｉｔ", 3, seed=1))
    assert sizes(Newsroom(root)) == {"IT": 3}


@pytest.mark.parametrize(("toml", "none"), [("", "其他"), ('[labels]\nnone = "无"', "无")])
def test_none_needs_no_listing_and_is_offered_to_editors(room, toml, none):
    configure(room.store.root, listing(*FIVE, "天气") + toml + f'\n[labels.map]\n"招聘" = "{none}"')
    room.arrive(rows := [*labelled(none, 1, seed=1), *labelled("招聘", 1, seed=2)])
    assert finals(room, rows) == [(none, "source")] * 2
    room.arrive(crawl(5, seed=3))
    room.score()
    workbook = openpyxl.load_workbook(
        command_json("review", "--audit", 5, "-w", room.store.root)["output"]
    )
    cells = {cell for sheet in workbook for row in sheet.values for cell in row}
    lists = "".join(rule.formula1 for rule in workbook.active.data_validations.dataValidation)
    assert all(name in cells or name in lists for name in (none, "天气"))


def test_a_sources_map_holds_for_its_own_rows_only(tmp_path):
    toml = '[[sources]]\nmatch = "sina/*"\nmap = { "国内" = "体育", "滚动" = "" }\n'
    configure(root := tmp_path / "workspace", toml + '[labels.map]\n"国内" = "时政"')
    room = Newsroom(root)
    for seed, site in enumerate(("sina", "sohu")):
        rows = [*labelled("国内", 2 + seed, seed), *labelled("滚动", 1, seed + 10)]
        room.ingest(write_jsonl(tmp_path / site / "news.jsonl", rows))
    assert sizes(room) == {"体育": 2, "时政": 3, "滚动": 1}
    command("rename", "体育", "运动", "-w", root)
    assert sizes(room) == {"运动": 2, "时政": 3, "滚动": 1}


def test_an_evaluation_follows_the_list_and_the_sources_map(room):
    toml = listing(*FIVE) + '[[sources]]\nmatch = "*.jsonl"\nmap = { "英超" = "体育" }'
    configure(room.store.root, toml)
    front = labelled("首页", 7, seed=2)
    both = write_jsonl(room.new_path(".jsonl"), [*labelled("英超", 10, seed=1), *front])
    assert run("evaluate", room.store.root, paths=[both]).articles == 10
    with pytest.raises(UserError, match=r"首页 .* are not the model's classes"):
        run("evaluate", room.store.root, paths=[write_jsonl(room.new_path(".jsonl"), front)])
