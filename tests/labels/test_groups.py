"""What fits no class: shown in groups, and answered a group at a time."""

import json
import random
import shlex
import shutil
from datetime import date

import pytest
from desks import Desk, tree
from newsroom import Newsroom, crawl
from support import command, command_json, configure, invented, run, train, write_jsonl

from newsbayes import UserError, load_model
from newsbayes.labels.groups import refresh_groups, shown_groups
from newsbayes.workspace.cache.files import read_table

FIVE = ("汽车", "娱乐", "军事", "体育", "科技")
KEEP = "\n[retention]\narticle_days = 30\n"
LOGIN = "登录 注册 密码 账号 验证码 邮箱 昵称 找回 会员 退出 绑定 短信".split()  # noqa: SIM905


def login_pages(count):
    bodies = ("，".join(random.Random(number).sample(LOGIN, 8)) for number in range(count))
    return [{"id": f"login-{n}", "title": f"1<2 登录{n}", "body": b} for n, b in enumerate(bodies)]


@pytest.fixture(scope="module")
def scored_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("groups")
    configure(folder / "w", "[classes]\n" + "".join(f'"{name}" = []\n' for name in FIVE))
    train(folder / "w", write_jsonl(folder / "archive.jsonl", invented(400, seed=0, noise=0)))
    write_jsonl(folder / "w" / "inbox" / "day.jsonl", [*crawl(100, 1, noise=0), *login_pages(30)])
    run("score", folder / "w")
    return folder / "w"


@pytest.fixture
def room(scored_once, tmp_path):
    return Newsroom(shutil.copytree(scored_once, tmp_path / "workspace"))


def do(room, *words):
    return command_json(*words, "-w", room.store.root)


def overview(room):
    return (room.store.reports / "index.html").read_text("utf-8")


def answered(room):
    rows = room.feed()[0]
    return {r["source_id"]: r["final_label"] for r in rows if r["final_label_from"] == "review"}


def test_a_scoring_shows_the_groups_and_one_step_answers_one(room):
    page = overview(room)
    group = do(room, "groups")["groups"][0]
    assert group["size"] >= 10 and set(group["words"]) & set(LOGIN)
    assert group["id"] in page and "1&lt;2 登录" in page and "1<2" not in page

    text = command("answer", group["id"], "其他", "-w", room.store.root)[1]
    found = answered(room)
    assert len(found) >= group["size"] and set(found.values()) == {"其他"}
    assert all(name.startswith("login") for name in found) and group["id"] not in overview(room)
    command(*shlex.split(text.splitlines()[-1])[1:])
    assert answered(room) == {}


def test_a_new_class_must_be_asked_for_and_is_then_listed_and_learned(room):
    group = do(room, "groups")["groups"][0]
    with pytest.raises(UserError, match="add --new"):
        do(room, "answer", group["id"], "账户")
    with pytest.raises(UserError, match="no group"):
        do(room, "answer", "12345678", "账户", "--new")
    assert "账户" not in room.settings.classes and answered(room) == {}
    assert do(room, "answer", group["id"], "账户", "--new")["articles"] == group["size"]
    assert "账户" in room.settings.classes
    train(room.store.root)
    assert "账户" in load_model(room.store.root).classes


def test_a_late_answer_finds_its_group_and_leaves_other_answers_alone(room):
    group = do(room, "groups")["groups"][0]
    room.arrive([{"article_id": group["article_ids"][0], "corrected_label": "科技"}])
    assert group["id"] not in [each["id"] for each in do(room, "groups")["groups"]]
    assert do(room, "answer", group["id"], "其他")["articles"] == group["size"] - 1
    assert do(room, "status")["classes"]["科技"] == 81


@pytest.mark.parametrize(("new", "label"), [("", "其他"), ("账户", "账户")])
def test_an_editor_settles_a_group_at_the_desk(room, new, label):
    desk = Desk(room.store.root).index()
    client = desk.sign_in("甲")
    page = tree(client.get("/settle"))
    form = page.xpath("//form[@data-post='/settle/group']")[0]
    assert "1<2 登录" in form.getparent().text_content()
    given = json.loads(form.get("data-body")) | dict(form.fields) | {"new": new}
    assert (
        client.post("/settle/group", json=given | {"label": "错字", "new": ""}).status_code == 422
    )
    assert client.post("/settle/group", json=given).status_code == 204
    settled = [row for row in desk.fed().values() if row["reviewed_by"] == "甲"]
    assert len(settled) >= 10 and {row["final_label"] for row in settled} == {label}
    assert given["id"] not in client.get("/settle").text
    assert label in tree(client.get("/classes")).xpath("//input/@value")


def test_an_erased_article_leaves_the_groups(room):
    group = do(room, "groups")["groups"][0]
    number = group["headlines"][0].removeprefix("1<2 登录")
    room.erase(f"login-{number}")
    assert not room.store.groups_file.exists() and f"登录{number}<" not in overview(room)


def test_the_groups_follow_the_news_while_retention_keeps_the_archive_level(room):
    def day(number, rows):
        room.arrive(rows)
        room.score(date(2020, number, 1))
        refresh_groups(room.store, room.settings)
        do(room, "prune")

    configure(room.store.root, room.store.settings_file.read_text("utf-8") + KEEP)
    shutil.rmtree(room.store.predictions)
    day(1, crawl(20, 2, noise=0))
    assert "登录" in read_table(room.store.groups_file).item()
    day(3, crawl(10, 3, noise=0))
    assert "登录" not in read_table(room.store.groups_file).item() + overview(room)
    refresh_groups(room.store, room.settings)
    day(3, crawl(100, 4, noise=0))
    day(5, crawl(100, 5, noise=0))
    day(5, [{**page, "title": f"又{page['title']}"} for page in login_pages(60)])
    assert "又" in shown_groups(room.store)[0].headlines[0]
