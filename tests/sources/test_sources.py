"""The settings of sources, their secrets, and the manual's example."""

import os
import re
import socket
import sqlite3
import tomllib
from contextlib import closing
from pathlib import Path

import pytest
from support import (
    ROOT,
    command,
    configure,
    free_port,
    problems,
    run,
    sample,
    snapshot,
    write_jsonl,
)

from newsbayes import UserError
from newsbayes.intake.sources import previews
from newsbayes.reports.summaries.preview_summary import render_preview
from newsbayes.settings import load_settings
from newsbayes.settings.sources import Source
from newsbayes.sources.remote import Address, RemoteError
from newsbayes.workspace.folder import Workspace

TABLE = 'table = "articles"\ncursor_column = "id"\nretry_seconds = []\n'


def blocks(page):
    return re.findall(r"```\w+\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)


def test_the_manual_leads_from_a_scrapy_pipeline_to_a_table_of_classes(tmp_path, monkeypatch):
    python, toml, shell, sql = blocks("guides/deliver.md")[:4]
    monkeypatch.chdir(tmp_path)
    exec(python, names := {})
    pipeline = names["ArticlePipeline"]()
    pipeline.open_spider()
    articles = sample()
    for number, article in enumerate(articles):
        item = {"title": article["title"], "content": article["body"]}
        pipeline.process_item(item | ({"category": article["label"]} if number % 7 else {}))
    pipeline.process_item(item)  # crawled twice
    configure(tmp_path / "workspace", f"workers = 1\n{toml}")
    for line in shell.splitlines():
        run(line.removeprefix("newsbayes "), tmp_path / "workspace")

    with closing(sqlite3.connect("news.db")) as database:
        rows = sorted(database.execute(sql))
    assert [row[0] for row in rows] == list(range(1, len(articles) + 2))
    right = [row[2] == article["label"] for row, article in zip(rows, articles, strict=False)]
    assert all(right[1::7]) and sum(right[::7]) > 0.6 * len(right[::7])


def test_the_manuals_bucket_settings_reach_the_client(monkeypatch):
    monkeypatch.setenv("BUCKET_KEY", "a-key")
    monkeypatch.setenv("BUCKET_SECRET", "a-secret")
    source = Source(**tomllib.loads(blocks("sources.md")[0])["sources"][0])
    system, prefix = source.address(Path()).file_system()  # which connects to nothing yet
    assert (prefix, system.key, system.secret) == ("my-bucket/crawl", "a-key", "a-secret")
    assert system.config_kwargs["s3"] == {"addressing_style": "virtual"}
    assert not system.dircache.use_listings_cache


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ('label_column = "a"', "either match or url"),
        ('match = "*.csv"\nurl = "s3://a/b"', "either match or url"),
        ('url = "mysql://u:hunter2@h/news"\ntable = "a"', "needs cursor_column"),
        (f'url = "mysql://u:hunter2@h/news"\n{TABLE}query = "SELECT 1"', "either table or query"),
        ('url = "crawl"', "absolute path"),
        ('url = "s3://a/b"\ntable = "a"', "need a database's url"),
    ],
)
def test_an_entry_that_is_not_one_kind_of_source_is_refused(tmp_path, entry, said):
    configure(tmp_path, f"[[sources]]\n{entry}")
    with pytest.raises(UserError, match=said) as refusal:
        load_settings(tmp_path)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://crawler:hunter2@127.0.0.1:{port}/news",
        "postgresql+psycopg://crawler@127.0.0.1:{port}/news?password=hunter2",
        "postgresql://127.0.0.1:{port}/news?user=crawler&password=a@hunter2",
        "mysql://crawler:a@hunter2@127.0.0.1:{port}/news",
        "mysql+pymysql://crawler:a/?#hunter2@127.0.0.1:{port}/news",
        "mysql+pymysql://crawler:hunter2@127.0.0.1:{port}/news?no_such_option=1",
        "mysql+pymysql://crawler:hunter2@127.0.0.1:port/news",
        "mysql+mysqldb://crawler:hunter2@127.0.0.1:{port}/news",
        "nosuchsql://crawler:hunter2@127.0.0.1:{port}/news",
    ],
)
def test_a_database_that_cannot_be_reached_is_a_problem_without_its_password(tmp_path, url):
    configure(tmp_path, f'[[sources]]\nurl = "{url.format(port=free_port())}"\n{TABLE}')
    run("ingest", tmp_path)
    (problem,) = problems(tmp_path)
    assert problem["kind"] == "unread_source" and problem["subject"].endswith("://news/articles")
    settings = load_settings(tmp_path)
    assert "hunter2" not in f"{problem} {settings} {settings!r} {settings.model_dump_json()}"


@pytest.mark.parametrize("url", ["mysql://u@{}/news", "postgresql://u@{}/news", "http://{}/crawl"])
def test_a_port_that_accepts_and_stays_silent_is_a_problem(tmp_path, url):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = url.format(f"127.0.0.1:{silent.getsockname()[1]}")
        entry = "retry_seconds = []\n" if url.startswith("http") else TABLE
        configure(tmp_path, f'[[sources]]\nurl = "{url}"\n{entry}timeout_seconds = 1')
        write_jsonl(tmp_path / "inbox" / "a.jsonl", sample()[:2])
        assert run("ingest", tmp_path).added == 2
    (problem,) = problems(tmp_path)
    assert problem["kind"] == "unread_source" and re.search("(?i)time.*out", problem["message"])


def test_a_variable_that_is_not_set_is_named(tmp_path):
    with pytest.raises(RemoteError, match="NO_SUCH_SECRET"):
        Address("memory://news", tmp_path, {"a": {"secret": "${NO_SUCH_SECRET}"}}).file_system()


def test_a_missing_sqlite_file_is_not_created(tmp_path):
    configure(tmp_path, f'[[sources]]\nurl = "sqlite:///新闻 #1.db"\n{TABLE}')
    run("ingest", tmp_path)
    assert [problem["kind"] for problem in problems(tmp_path)] == ["unread_source"]
    assert not list(tmp_path.glob("新闻*"))
    with closing(sqlite3.connect(tmp_path / "新闻 #1.db")) as database, database:
        database.execute("CREATE TABLE articles (id, title, body)")
        database.executemany("INSERT INTO articles VALUES (1, :title, :body)", sample()[:1])
    assert run("ingest", tmp_path).added == 1


def test_two_sources_of_one_name_are_refused_rather_than_mixed(tmp_path):
    entries = (f'[[sources]]\nurl = "sqlite:///{folder}/news.db"\n{TABLE}' for folder in "ab")
    configure(tmp_path, "".join(entries))
    run("ingest", tmp_path)
    assert "give each a name" in problems(tmp_path)[0]["message"]


def test_a_dry_run_shows_each_source_and_stores_nothing(tmp_path):
    with closing(sqlite3.connect(tmp_path / "news.db")) as database, database:
        database.execute("CREATE TABLE articles (id INTEGER PRIMARY KEY, title, body)")
        database.executemany("INSERT INTO articles VALUES (NULL, :title, :body)", sample()[:4])
    write_jsonl(tmp_path / "crawl" / "a.jsonl", sample()[:2])
    urls = ("sqlite:///../news.db", "sqlite:///../gone.db")
    entries = "".join(f'[[sources]]\nurl = "{url}"\n{TABLE}' for url in urls)
    configure(root := tmp_path / "workspace", f'{entries}[[sources]]\nurl = "{tmp_path}/crawl"')
    table, gone, file = previews(Workspace.at(root), load_settings(root), set())
    assert render_preview(table).startswith("sqlite://news.db/articles: table")
    assert (table.rows_checked, table.roles["body"], table.rows[0].source_id) == (4, "body", "1")
    assert "gone.db" in gone.error
    assert (file.path, file.labelled) == (f"file://{tmp_path}/crawl/a.jsonl", 2)
    assert list(snapshot(root)) == ["newsbayes.toml"]


def test_a_plain_folder_is_a_source_whose_files_can_be_withdrawn(tmp_path):
    write_jsonl(tmp_path / "crawl" / "a.jsonl", sample()[:2])
    configure(root := tmp_path / "workspace", f'[[sources]]\nurl = "{tmp_path}/crawl"')
    assert [run("ingest", root).rows_read for _ in range(2)] == [2, 0]
    assert command("withdraw", f"file://{tmp_path}/crawl/a.jsonl", "-w", root)[0] == 0


def test_links_in_a_folder_are_followed_and_each_folder_is_read_once(tmp_path):
    write_jsonl(tmp_path / "crawl" / "a.jsonl", sample()[:1])
    write_jsonl(tmp_path / "disk" / "b.jsonl", sample()[1:2])
    write_jsonl(tmp_path / "c.jsonl", sample()[2:3])
    links = {"more": "../disk", "more/up": "../crawl", "c.jsonl": "../c.jsonl", "dead": "../gone"}
    for name, target in links.items():
        (tmp_path / "crawl" / name).symlink_to(target)
    configure(root := tmp_path / "workspace", f'[[sources]]\nurl = "{tmp_path}/crawl"')
    assert run("ingest", root).rows_read == 3 and problems(root) == []
    linked = tmp_path / "c.jsonl"
    linked.write_text(linked.read_text("utf-8").replace("，", "；"), "utf-8")  # of the same size
    assert [run("ingest", root).rows_read for _ in range(2)] == [1, 0]


def test_a_subfolder_that_cannot_be_listed_is_a_problem(tmp_path, monkeypatch):
    write_jsonl(tmp_path / "crawl" / "a.jsonl", sample()[:2])
    write_jsonl(tmp_path / "crawl" / "locked" / "b.jsonl", sample()[2:4])
    configure(root := tmp_path / "workspace", f'[[sources]]\nurl = "{tmp_path}/crawl"')
    scandir = os.scandir

    def without_rights(path):  # root may list any folder
        if str(path).endswith("/locked"):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", without_rights)
    assert run("ingest", root).rows_read == 2
    (problem,) = problems(root)
    assert problem["kind"] == "unread_source" and "locked" in problem["message"]


@pytest.mark.parametrize("feed", ["../crawl/classes", "sqlite:///../crawl/classes.db"])
def test_a_feed_inside_a_folder_source_is_not_read(tmp_path, feed):
    write_jsonl(tmp_path / "crawl" / "a.jsonl", sample()[:2])
    settings = f'[[sources]]\nurl = "{tmp_path}/crawl"\n[feed]\nurl = "{feed}"'
    configure(root := tmp_path / "workspace", settings)
    assert run("ingest", root).delivery.rows == 2
    result = run("ingest", root)
    assert (result.rows_read, result.files_failed) == (0, ())
