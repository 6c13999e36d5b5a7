"""The contract of tests/sources/test_databases.py, against PostgreSQL, MySQL and MariaDB."""

import os
import signal
from contextlib import contextmanager
from uuid import uuid4

import psutil
import pymysql
import pytest
import sqlalchemy as sa
from servers.processes import PASSWORD, mariadb, mysql, postgresql, running
from sources.test_databases import *  # noqa: F403
from sources.test_databases import (
    BODIES,
    Crawler,
    before_each_query,
    delivered,
    feed_of,
    kinds,
    labels,
    reads_rows,
)
from support import configure, problems, run

from newsbayes.sources.remote import Address


class ServerCrawler(Crawler):
    @contextmanager
    def uncommitted(self, ids, **values):
        with self.engine.begin() as connection:
            connection.execute(self.articles.insert(), self.rows(ids, **values))
            yield


@pytest.fixture(scope="module", params=[postgresql, mysql, mariadb])
def database_server(request):
    with running(request.param) as server:
        yield server


@pytest.fixture
def crawler(database_server):
    database_server.start()
    name, url = f"news_{uuid4().hex}", sa.make_url(database_server.address)
    engine = sa.create_engine(url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)
    with engine.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
    crawler = ServerCrawler(url.set(database=name).render_as_string(hide_password=False))
    crawler.stop, crawler.start = database_server.stop, database_server.start
    return crawler


def test_the_password_comes_from_the_environment_and_a_wrong_one_is_not_told(
    crawler, tmp_path, monkeypatch
):
    crawler.add([1])
    crawler.url = crawler.engine.url.render_as_string().replace("***", "${CRAWLER_PASSWORD}")
    configure(tmp_path, crawler.settings())
    monkeypatch.setenv("CRAWLER_PASSWORD", "not-the-password")
    assert run("ingest", tmp_path).rows_read == 0
    (problem,) = problems(tmp_path)
    assert "crawler" in problem["message"] and "not-the-password" not in problem["message"]
    monkeypatch.setenv("CRAWLER_PASSWORD", PASSWORD)
    assert run("ingest", tmp_path).rows_read == 1


def only_on(crawler, system):
    if crawler.engine.name != system:
        pytest.skip(f"it is about {system}")


def test_a_locked_table_is_a_problem_and_the_run_goes_on(crawler, workspace):
    crawler.add([1])
    patience = "timeout_seconds = 1\n"
    configure(workspace, crawler.settings(more=patience + crawler.feed_settings() + patience))
    run("ingest", workspace)
    delivered(workspace)
    crawler.add([2])
    run("ingest", workspace)
    lock = "LOCK TABLES articles WRITE, newsbayes_feed WRITE"
    with crawler.engine.begin() as other:
        is_postgresql = crawler.engine.name == "postgresql"
        other.exec_driver_sql("LOCK TABLE articles, newsbayes_feed" if is_postgresql else lock)
        run("ingest", workspace)
        assert delivered(workspace).error
        assert sorted(kinds(workspace)) == ["feed_undelivered", "unread_source"]
    run("ingest", workspace)
    assert delivered(workspace).rows == 1 and kinds(workspace) == []


def test_a_lock_is_not_waited_for_long_by_default(crawler, tmp_path):
    with Address(crawler.url, tmp_path).database(read_only=True) as connection:
        is_postgresql = crawler.engine.name == "postgresql"
        query = "SHOW lock_timeout" if is_postgresql else "SELECT @@lock_wait_timeout"
        assert connection.scalar(sa.text(query)) in ("20s", 20)


def test_a_server_that_freezes_in_the_middle_is_a_problem(crawler, database_server, workspace):
    crawler.add([1])
    configure(workspace, crawler.settings(more="timeout_seconds = 1").replace("[0]", "[]"))
    server, frozen = psutil.Process(database_server.process.pid), []

    def freeze(statement):
        if reads_rows(statement):
            frozen.extend([server, *server.children()])
            for process in frozen:
                os.kill(process.pid, signal.SIGSTOP)

    try:
        with before_each_query(crawler, freeze):
            run("ingest", workspace)
    finally:
        for process in frozen:
            os.kill(process.pid, signal.SIGCONT)
    (problem,) = problems(workspace)
    assert problem["kind"] == "unread_source" and "timeout_seconds" in problem["message"]


@pytest.mark.parametrize("cursor", ["id", "updated_at"])
def test_an_impossible_time_holds_up_no_other_row(crawler, workspace, cursor):
    configure(workspace, crawler.settings(cursor))
    crawler.add([1, 73, 74])
    run("ingest", workspace)
    is_postgresql = crawler.engine.name == "postgresql"
    values = ("infinity", "10000-01-01") if is_postgresql else ("0000-00-00", "2024-00-10")
    for number, value in zip((73, 74), values, strict=True):
        change = (
            f"UPDATE articles SET category = '体育', updated_at = '{value}' WHERE id = {number}"
        )
        crawler.sql(*["SET sql_mode = ''"] * (not is_postgresql), change)
    crawler.add([2])
    result = run("ingest", workspace)
    assert kinds(workspace) == [] and result.rows_read == 3
    if is_postgresql or cursor == "updated_at":
        first, second = sorted(rejection.reason for rejection in result.rejections)
        assert "73" in first and "updated_at" in first and "74" in second
    else:  # MySQL's way to say "no date"
        assert labels(workspace) == {1: None, 2: None, 73: "体育", 74: "体育"}
    assert run("ingest", workspace).rows_read == 0
    crawler.sql("UPDATE articles SET updated_at = '2024-01-01' WHERE id > 70")
    run("ingest", workspace)
    assert labels(workspace) == {1: None, 2: None, 73: "体育", 74: "体育"}


def test_a_change_to_a_column_of_any_type_is_read(crawler, workspace):
    long_json = '{"a": "%s"}' % ("x" * 400_000)
    columns = {"JSON": ('{"a": 1}', long_json), "FLOAT": ("0.1", "0.2"), "TIME": ("01:00", "02:00")}
    if crawler.engine.name == "postgresql":
        columns |= {"TEXT[]": ("{a}", "{a,b}"), "POINT": ("(1,2)", "(2,1)")}
        columns |= {"DATE[]": ("{}", "{2024-05-14}"), "NUMERIC": ("1", "NaN")}
    else:
        columns |= {"ENUM('a', 'b')": ("a", "b"), "BIT(8)": ("a", "b"), "YEAR": ("2023", "2024")}
        columns |= {"TEXT CHARSET gbk": ("甲", "乙"), "TEXT CHARSET utf16": ("甲", "乙")}
    if crawler.engine.name == "postgresql" or crawler.engine.dialect.is_mariadb:
        columns["UUID"] = (str(uuid4()), str(uuid4()))
    declared = ", ".join(f"c{number} {kind}" for number, kind in enumerate(columns))
    before = ", ".join(f"'{first}'" for first, _second in columns.values())
    charset = "" if crawler.engine.name == "postgresql" else "CHARSET utf8mb4"
    crawler.sql(
        f"CREATE TABLE news (id INT PRIMARY KEY, title TEXT, day FLOAT, {declared}) {charset}",
        f"INSERT INTO news VALUES (1, '主队获胜', 0.1, {before}), (2, '股市收涨', 0.3, {before})",
    )
    configure(workspace, crawler.settings("day", 'table = "news"'))
    assert run("ingest", workspace).added == 2
    for number, (_first, second) in enumerate(columns.values()):
        crawler.sql(f"UPDATE news SET c{number} = '{second}' WHERE id = 1")
        assert (run("ingest", workspace).rows_read, problems(workspace)) == (1, [])
    assert run("ingest", workspace).rows_read == 0 and feed_of(workspace).height == 2


def test_half_of_an_emoji_rejects_its_row_alone(crawler, workspace):
    if not getattr(crawler.engine.dialect, "is_mariadb", False):
        pytest.skip("the others do not store it")
    configure(workspace, crawler.settings())
    crawler.add([1, 73])
    crawler.sql("UPDATE articles SET content = X'E4B8BBE9989FEDA0BD' WHERE id = 73")
    (rejection,) = run("ingest", workspace).rejections
    assert "73" in rejection.reason and labels(workspace) == {1: None}


@pytest.mark.parametrize("name", ["recent", "articles"])
def test_select_is_the_only_right_needed(crawler, workspace, name):
    crawler.add([1, 2])
    user = f"reader_{uuid4().hex[:8]}"
    password = "PASSWORD" if crawler.engine.name == "postgresql" else "IDENTIFIED BY"
    crawler.sql(
        "CREATE VIEW recent AS SELECT * FROM articles",
        f"CREATE USER {user} {password} 'word'",
        f"GRANT SELECT ON {name} TO {user}",
    )
    crawler.url = crawler.engine.url.set(username=user, password="word").render_as_string(False)
    configure(workspace, crawler.settings("id", f'table = "{name}"'))
    run("ingest", workspace)
    assert kinds(workspace) == [] and labels(workspace) == {1: None, 2: None}


@pytest.mark.parametrize("encoding", ["gbk", "utf-8"])
@pytest.mark.parametrize("declared", ["LATIN1", "SQL_ASCII"])
def test_chinese_in_a_table_that_claims_a_western_encoding(crawler, workspace, declared, encoding):
    texts = [text.encode(encoding).hex() for text in (BODIES[0], "学习")]
    if crawler.engine.name == "postgresql":
        name = f"news_{uuid4().hex}"
        with crawler.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as admin:
            admin.exec_driver_sql(f"CREATE DATABASE {name} ENCODING {declared} TEMPLATE template0")
        url = crawler.engine.url.set(database=name)
        crawler.url = url.render_as_string(hide_password=False)
        crawler.engine = sa.create_engine(url, poolclass=sa.NullPool, client_encoding="utf8")
        charset, cells = "", [f"convert_from(decode('{t}', 'hex'), '{declared}')" for t in texts]
    elif declared == "LATIN1":
        charset, cells = "CHARSET latin1", [f"X'{text}'" for text in texts]
    else:
        pytest.skip("only PostgreSQL has it")
    crawler.sql(
        f"CREATE TABLE news (id INT PRIMARY KEY, content TEXT, category VARCHAR(9)) {charset}",
        f"INSERT INTO news VALUES (1, {', '.join(cells)})",
    )
    entry = 'table = "news"' + '\nencoding = "gbk"' * (encoding == "gbk")
    configure(workspace, crawler.settings("id", entry))
    run("ingest", workspace)
    assert feed_of(workspace).select("content", "final_label").rows() == [(BODIES[0], "学习")]


def test_a_latin1_column_that_holds_latin1_stays_as_it_is(crawler, workspace):
    only_on(crawler, "mysql")
    crawler.add([1])
    crawler.sql(
        "ALTER TABLE articles ADD author TEXT CHARSET latin1", "UPDATE articles SET author = 'Zoë'"
    )
    configure(workspace, crawler.settings())
    run("ingest", workspace)
    assert feed_of(workspace)["author"].to_list() == ["Zoë"]


def test_a_server_that_refuses_read_only_as_tidb_does_is_read(crawler, workspace):
    only_on(crawler, "mysql")

    def refuse(_cursor, statement, *_rest):
        if "READ ONLY" in statement:
            raise pymysql.NotSupportedError(1235, "function READ ONLY has only noop implementation")

    crawler.add([1])
    configure(workspace, crawler.settings())
    for event in ("do_execute", "do_execute_no_params"):
        sa.event.listen(sa.Engine, event, refuse)
    try:
        assert run("ingest", workspace).rows_read == 1
    finally:
        for event in ("do_execute", "do_execute_no_params"):
            sa.event.remove(sa.Engine, event, refuse)
