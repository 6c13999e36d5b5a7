"""The contract of tests/sources/test_databases.py, against PostgreSQL and MariaDB."""

from contextlib import contextmanager
from uuid import uuid4

import pytest
import sqlalchemy as sa
from servers.processes import PASSWORD, mariadb, postgresql, running
from sources.test_databases import *  # noqa: F403
from sources.test_databases import Crawler
from support import configure, problems, run


class ServerCrawler(Crawler):
    @contextmanager
    def uncommitted(self, ids, **values):
        with self.engine.begin() as connection:
            connection.execute(self.articles.insert(), self.rows(ids, **values))
            yield


@pytest.fixture(scope="module", params=[postgresql, mariadb])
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
