"""docs/guides/classes.md, typed block by block against a crawler's database."""

import random
import re
import shlex
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import openpyxl
from support import ROOT, command, command_json, invented, problems, run

from newsbayes.fingerprint import article_id

FIVE = ("汽车", "娱乐", "军事", "体育", "科技")
LOGIN = "登录 注册 密码 账号 验证码 邮箱 昵称 找回 会员 退出 绑定 短信"


def blocks(name):
    return re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/guides" / name).read_text("utf-8"), re.S)


def crawled():
    """Each row's `body`, `channel` and true `label`."""
    rows = [row | {"channel": row["label"]} for row in invented(400, seed=0, noise=0)]
    rows += [row | {"channel": "英超"} for row in invented(40, 1, labels=["体育"], noise=0)]
    rows += [row | {"channel": "首页"} for row in invented(250, seed=2, noise=0)]
    for number in range(30):
        body = "，".join(random.Random(number).sample(LOGIN.split(), 8))
        rows.append({"body": body, "channel": "首页", "label": "其他"})
    return rows


def fill_in(path, rows):
    truth = {article_id("", row["body"]): row["label"] for row in rows}
    workbook = openpyxl.load_workbook(path)
    names = [cell.value for cell in workbook.active[1]]
    for cells in workbook.active.iter_rows(min_row=2):
        row = dict(zip(names, cells, strict=True))
        row["corrected_label"].value = truth[row["article_id"].value]
    workbook.save(path)


def test_both_languages_give_the_same_steps():
    assert blocks("classes.md") == blocks("classes.zh.md")


def test_the_guide_leads_to_a_filled_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows, workspace, kinds = crawled(), tmp_path / "workspace", []
    with closing(sqlite3.connect("news.db")) as database, database:
        database.execute("CREATE TABLE articles (id INTEGER PRIMARY KEY, title, content, channel)")
        database.executemany("INSERT INTO articles VALUES (NULL, '', :body, :channel)", rows)

    def enter(name, *words):
        if name == "train":
            result = run(name, workspace, paths=[Path(word).resolve() for word in words])
            assert result.promoted, result.gate
            kinds.append({problem["kind"] for problem in problems(workspace)})
        elif name == "score":
            assert run(name, workspace, again="--again" in words).delivery.error is None
        elif name == "answer":
            group = command_json("groups")["groups"][0]["id"]
            assert command(name, *(word.replace("GROUP", group) for word in words))[0] == 0
        else:
            assert command(name, *words)[0] == 0
        if name == "review":
            fill_in(words[-1], rows)

    for kind, text in blocks("classes.md"):
        if kind == "toml":
            with (workspace / "newsbayes.toml").open("a", encoding="utf-8") as settings:
                settings.write(text)
        elif kind == "sql":
            with closing(sqlite3.connect("news.db")) as database:
                table = sorted(database.execute(text))
        else:
            for line in text.splitlines():
                enter(*shlex.split(line)[1:])

    assert ["unknown_labels" in found for found in kinds] == [True, False, False]
    assert len(table) == len(rows) and {row[2] for row in table} == {*FIVE, "其他"}
    assert {row[2:4] for row in table if row[1] == "英超"} == {("体育", "source")}
    right = Counter(found[2] == row["label"] for found, row in zip(table, rows, strict=True))
    assert right[True] >= 0.97 * len(rows)
