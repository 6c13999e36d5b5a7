"""What is particular to SQLite: a reader locks the crawler out, and a cell may hold anything."""

import sqlite3
from contextlib import closing, contextmanager

import pytest
import sqlalchemy as sa
from sources.test_databases import (
    BODIES,
    SqliteCrawler,
    before_each_query,
    changes,
    feed_of,
    labels,
    send,
)
from support import configure, run

from newsbayes.intake.sources import previews
from newsbayes.settings import load_settings
from newsbayes.sources.remote import Address
from newsbayes.sources.sinks import has_rows
from newsbayes.workspace.folder import Workspace


@pytest.fixture
def crawler(tmp_path):
    return SqliteCrawler(f"sqlite:///{tmp_path}/news.db")


@contextmanager
def on_each_connection(act):
    def listener(connection, _record):
        act(connection)

    sa.event.listen(sa.Engine, "connect", listener)
    try:
        yield
    finally:
        sa.event.remove(sa.Engine, "connect", listener)


def can_write(crawler):
    with closing(sqlite3.connect(crawler.engine.url.database, timeout=0)) as database:
        try:
            database.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            return False
    return True


@pytest.mark.parametrize("entry", ['table = "articles"', 'query = "SELECT * FROM articles"'])
def test_a_large_read_leaves_the_crawler_room_to_write(crawler, tmp_path, entry):
    crawler.add(range(9000))
    configure(tmp_path, crawler.settings("id", entry))
    stretches = [0]

    def count_bodies(connection):
        def count(_cursor, row):
            stretches[-1] += any(isinstance(cell, str) and len(cell) > 40 for cell in row)
            return row

        connection.row_factory = count

    def try_to_write(_statement):
        stretches.extend([0] * can_write(crawler))

    with on_each_connection(count_bodies), before_each_query(crawler, try_to_write):
        assert run("ingest", tmp_path).rows_read == 9000
    assert sum(stretches) >= 9000 and max(stretches) <= 2000


def test_a_large_delivery_leaves_the_crawler_room_to_write(crawler):
    stretches = [0]

    def try_to_write(statement):
        stretches.extend([0] * can_write(crawler))
        stretches[-1] += statement.startswith("INSERT")

    with before_each_query(crawler, try_to_write):
        send(crawler, changes(*((number, "体育") for number in range(3000))))
    assert sum(stretches) > 3 and max(stretches) == 1


def test_a_table_whose_first_filling_was_interrupted_counts_as_empty(crawler, tmp_path):
    table, inserts = changes(*((number, "体育") for number in range(1200))), []

    def stop_midway(statement):
        inserts.extend([statement] * statement.startswith("INSERT"))
        if len(inserts) == 2:
            raise KeyboardInterrupt

    with before_each_query(crawler, stop_midway), pytest.raises(KeyboardInterrupt):
        send(crawler, table)
    assert not has_rows(Address(crawler.url, tmp_path), "newsbayes_feed")
    send(crawler, table)
    assert has_rows(Address(crawler.url, tmp_path), "newsbayes_feed")
    assert sorted(sa.inspect(crawler.engine).get_table_names()) == ["articles", "newsbayes_feed"]


@pytest.mark.parametrize("column", ["content", "category", "updated_at"])
def test_cut_text_rejects_its_row_alone(crawler, tmp_path, column):
    crawler.add([1, 73])
    cut = "主队获胜".encode()[:-1].hex()
    crawler.sql(f"UPDATE articles SET {column} = CAST(X'{cut}' AS TEXT) WHERE id = 73")
    configure(tmp_path, crawler.settings("updated_at", 'query = "SELECT * FROM articles"'))
    (rejection,) = run("ingest", tmp_path).rejections
    assert "73" in rejection.reason and column in rejection.reason
    assert labels(tmp_path) == {1: None}


def test_a_dry_run_shows_the_ids_and_the_rejections_of_an_ingest(crawler, tmp_path):
    crawler.sql(
        "CREATE TABLE news (序号, title, day)",
        "INSERT INTO news VALUES (1, '主队获胜', 1), (1, '股市收涨' || CAST(X'E4' AS TEXT), 2)",
    )
    configure(tmp_path, crawler.settings("day", 'table = "news"'))
    (shown,) = previews(Workspace.at(tmp_path), load_settings(tmp_path), set())
    (rejection,) = run("ingest", tmp_path).rejections
    assert [(r.source_id, r.reason) for r in shown.rows] == [(None, None), (None, rejection.reason)]
    assert shown.roles == {"title": "title"} and "day = 2" in rejection.reason


def test_gbk_that_was_stored_as_text_is_read_with_its_encoding(crawler, tmp_path):
    cells = (f"CAST(X'{text.encode('gbk').hex()}' AS TEXT)" for text in (BODIES[0], "学习"))
    crawler.sql(f"INSERT INTO articles VALUES (1, {', '.join(cells)}, NULL)")
    configure(tmp_path, crawler.settings(more='encoding = "gbk"'))
    run("ingest", tmp_path)
    assert feed_of(tmp_path).select("content", "final_label").rows() == [(BODIES[0], "学习")]


def test_a_table_without_rowids_is_read(crawler, tmp_path):
    crawler.sql(
        "CREATE TABLE news (id TEXT PRIMARY KEY, title TEXT) WITHOUT ROWID",
        "INSERT INTO news VALUES ('7', '主队获胜')",
    )
    configure(tmp_path, crawler.settings("id", 'table = "news"'))
    run("ingest", tmp_path)
    assert labels(tmp_path) == {7: None}


def test_a_sqlite_from_before_substring_is_read(crawler, tmp_path):
    def forget(connection):
        connection.set_authorizer(lambda _action, _table, name, *_rest: name == "substring")

    crawler.add([1])
    configure(tmp_path, crawler.settings())
    with on_each_connection(forget):
        assert run("ingest", tmp_path).rows_read == 1
