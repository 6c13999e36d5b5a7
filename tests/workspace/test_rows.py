"""The table of rows, from files and from the batches of a source."""

import sqlite3
from contextlib import closing

import pytest
from support import configure, invented, write_jsonl
from workspace.desk import A, B, C, counts

from newsbayes.intake import new_rows
from newsbayes.labels.withdrawal import ingested_files, set_withdrawn
from newsbayes.workspace.store import tables


def test_every_row_keeps_its_own_columns_and_the_text_is_stored_once(desk):
    records = [
        {"id": 1, "title": A, "content": B, "extra": {"tags": ["甲", 2]}},
        {"id": 2, "title": A, "content": B, "extra": None},
        {"id": 3, "title": C, "content": ""},
        {"id": 4, "title": "", "content": C},
        {"id": 5, "title": A, "content": "<p>带标记的正文</p>"},
    ]
    desk.read(write_jsonl(desk.folder / "a.jsonl", records))
    assert desk.cells() == records
    assert len(set(desk.rows("article_id"))) == 3
    stored = tables.stored(desk.workspace, desk.workspace.manifest(), "rows").collect()
    assert not stored["cells"].str.contains_any([A, B, C]).any()


def test_a_text_that_was_cleaned_comes_back_as_it_came_and_is_not_stored_twice(desk):
    lines = [row["body"] for row in invented(3, 1)]
    pages = [
        f"\u3000\u3000{lines[0]}{lines[1]}\r\n",
        "<p>&nbsp;" + "</p>\r\n<p>".join(lines) + "</p>",
    ]
    records = [{"content": page, "site": "甲"} for page in pages]
    desk.read(write_jsonl(desk.folder / "a.jsonl", records))
    assert desk.cells() == records
    stored = tables.stored(desk.workspace, desk.workspace.manifest(), "rows").collect()
    assert not stored["cells"].str.contains_any(lines).any()


def test_half_a_character_in_another_column_is_no_obstacle(desk):
    desk.append("a.jsonl", '{"text": "球队夺冠", "note": "\\ud83d"}\n')
    assert desk.read().added == 1


def test_rows_with_the_same_id_or_text_are_all_kept(desk):
    desk.append("a.jsonl", *[{"id": 1, "text": A}] * 2, {"id": 1, "text": B})
    desk.append("b.jsonl", {"id": 1, "text": A}, {"id": 2, "text": A})
    desk.read()
    assert sorted(desk.rows("source_id")) == [("1",), ("1",), ("1",), ("2",)]
    assert len(set(desk.rows("row_id"))) == 4


def test_without_an_id_other_columns_make_another_row_unless_the_file_was_edited(desk):
    for name in "甲乙":
        desk.read(write_jsonl(desk.folder / f"{name}.jsonl", [{"text": A, "site": name}]))
    desk.read(write_jsonl(desk.folder / "乙.jsonl", [{"text": A, "site": "丙"}]))
    assert [cells["site"] for cells in desk.cells()] == ["甲", "丙"]


def test_a_table_that_becomes_a_query_keeps_its_rows(desk, sql):
    desk.read()
    before, settings = set(desk.rows("row_id")), desk.workspace.settings_file
    settings.write_text(
        settings.read_text().replace('table = "news"', 'query = "select * from news"')
    )
    desk.read()
    assert sorted(desk.rows("row_id")) == sorted(before)
    sql(f"update news set title = '{C}', changed = 2 where id = 2")
    desk.read()
    assert desk.labels() == {A: "甲", C: "乙"} and sorted(desk.rows("row_id")) == sorted(before)


def test_the_rows_of_a_misreading_go(desk):
    path = write_jsonl(desk.folder / "a.jsonl", [{"x": A, "y": B}])
    desk.read(path, body_column="x")
    misread = desk.rows("article_id")
    desk.read(path, body_column="y")
    assert len(desk.rows("article_id")) == 1 and desk.rows("article_id") != misread


@pytest.fixture
def sql(desk):
    """Runs statements on a database that is a source of the desk's workspace."""
    path = desk.folder / "crawl.db"
    source = f'url = "sqlite:///{path}"\ntable = "news"\ncursor_column = "changed"'
    configure(desk.workspace.root, f"[[sources]]\n{source}")

    def run(script):
        with closing(sqlite3.connect(path)) as database:
            database.executescript(script)

    run("create table news (id integer primary key, title text, label text, changed integer)")
    run(f"insert into news values (1, '{A}', '甲', 1), (2, '{B}', '乙', 1)")
    return run


def test_a_changed_row_of_a_database_replaces_its_row_and_its_label(desk, sql):
    assert counts(desk.read()) == (2, 2, 0, 0, 0)
    ids = set(desk.rows("row_id"))
    sql("update news set label = '丙', changed = 2 where id = 1")
    sql(f"update news set title = '{C}', changed = 2 where id = 2")
    desk.read()
    assert desk.labels() == {A: "丙", C: "乙"} and set(desk.rows("row_id")) == ids
    sql("update news set label = null, changed = 3 where id = 1")
    sql(f"insert into news values (3, '{C}', null, 3)")
    desk.read()
    assert desk.labels() == {C: "乙"}


def test_a_batch_is_withdrawn_like_a_file(desk, sql):
    desk.read()
    sql("update news set label = '丙', changed = 2 where id = 1")
    desk.read()
    batches = ingested_files(desk.workspace)
    set_withdrawn(desk.workspace, batches["file_id"][-1], withdrawn=True)
    desk.read()
    assert desk.labels() == {A: "甲", B: "乙"}
    set_withdrawn(desk.workspace, batches["file"][0], withdrawn=True)
    assert desk.labels() == {}


def test_rows_with_one_text_are_not_each_held_against_all_the_others(desk, monkeypatch):
    looks, real = [], new_rows._Row.may_become
    monkeypatch.setattr(new_rows._Row, "may_become", lambda *a: looks.append(a) or real(*a))
    for name in "ab":
        desk.append(f"{name}.jsonl", *({"text": A, "site": f"{name}{n}"} for n in range(200)))
    desk.read()
    assert len(desk.rows("row_id")) == 400 and len(looks) <= 400
