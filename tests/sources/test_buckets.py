"""The contract of a bucket as source and sink. Here it is a folder; tests/servers has S3."""

import gzip
import json
import logging
import os
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import fsspec
import pytest
import tomlkit
from newsroom import feed_table
from support import command, configure, ending, invented, problems, run, snapshot, write_jsonl

from newsbayes.labels.classes import ClassList
from newsbayes.labels.effective import effective_labels
from newsbayes.sources.buckets import Bucket
from newsbayes.workspace.folder import Workspace

BODIES = [article["body"] for article in invented(200, seed=14)]


class Store:
    """The other end: a bucket, into which a crawler writes under crawl/."""

    def __init__(self, system, url, options):
        self.system, self.url, self.options = system, url, options

    def put(self, key, data):
        self.system.pipe_file(f"{self.url}/crawl/{key}", data)

    def add(self, key, ids, **more):
        rows = [json.dumps({"id": n, "content": BODIES[n], **more}) + "\n" for n in ids]
        data = "".join(rows).encode()
        self.put(key, gzip.compress(data) if key.endswith(".gz") else data)

    def settings(self, feed=None, **more):
        common = {"storage_options": self.options, "retry_seconds": [0]}
        settings = {"workers": 1, "sources": [{"url": f"{self.url}/crawl", **common, **more}]}
        if feed:
            settings["feed"] = {"url": f"{self.url}/{feed}", **common}
        return tomlkit.dumps(settings)

    def delivered(self, prefix):
        """The rows of the feed's files, as a consumer ends up with them."""
        files = self.system.find(f"{self.url}/{prefix}")
        assert all(Path(file).name.startswith("feed-") for file in files)
        lines = b"".join(map(self.system.cat_file, sorted(files))).splitlines()
        return list({row["row_id"]: row for row in map(json.loads, lines)}.values())


@pytest.fixture
def store(tmp_path):
    folder = tmp_path / "bucket"
    (folder / "crawl").mkdir(parents=True)
    local = Store(fsspec.filesystem("file", auto_mkdir=True), f"file://{folder}", {})

    def stop():
        folder.rename(tmp_path / "unmounted")
        folder.touch()

    def start():
        folder.unlink()
        (tmp_path / "unmounted").rename(folder)

    local.stop, local.start = stop, start
    return local


@pytest.fixture
def workspace(tmp_path):
    return tmp_path / "new-workspace"


@contextmanager
def before_each_fetch(act):
    fetched = Bucket.fetched

    def spy(bucket, stored, *rest):
        act(Path(stored.url).name)
        return fetched(bucket, stored, *rest)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Bucket, "fetched", spy)
        yield


def fetched_by_an_ingest(workspace):
    with before_each_fetch((names := []).append):
        run("ingest", workspace)
    return names


def labels(workspace):
    table = feed_table(Workspace.at(workspace))
    return sorted(table.select("source_id", "final_label").iter_rows())


def kinds(workspace):
    return [problem["kind"] for problem in problems(workspace)]


def test_only_new_and_changed_objects_are_fetched(store, workspace):
    configure(workspace, store.settings())
    store.add("2024/b.jsonl.gz", [1, 2])
    store.put("header only.csv", b"id,content\n")
    for clutter in ("c.jsonl.part", ".hidden/d.jsonl", "_SUCCESS"):
        store.add(clutter, [9])
    assert fetched_by_an_ingest(workspace) == ["b.jsonl.gz", "header only.csv"]
    assert fetched_by_an_ingest(workspace) == []
    store.add("2023/a [1]*.jsonl", [3], label="体育")  # it sorts before what has been read
    assert fetched_by_an_ingest(workspace) == ["a [1]*.jsonl"]
    store.add("2023/a [1]*.jsonl", [3], label="财经")  # of the same size
    assert fetched_by_an_ingest(workspace) == ["a [1]*.jsonl"]
    assert labels(workspace) == [("1", None), ("2", None), ("3", "财经")]
    assert kinds(workspace) == []


def test_a_url_may_name_one_object(store, workspace):
    configure(workspace, store.settings().replace("/crawl", "/crawl/a.jsonl"))
    store.add("a.jsonl.bak", [9])
    for ids in ([1], [1, 2]):
        store.add("a.jsonl", ids)
        assert [fetched_by_an_ingest(workspace) for _ in range(2)] == [["a.jsonl"], []]
    assert labels(workspace) == [("1", None), ("2", None)]


def test_objects_are_read_as_files_are(store, workspace):
    by_path = '\n[[sources]]\nmatch = "sina/*.csv"\nlabel_column = "pd"\n'
    configure(workspace, store.settings(id_column="no") + by_path)
    store.put("sina/a.csv", f"no,正文,pd\n7,{BODIES[0]},军事\n".encode("gb18030"))
    store.put("体育/2024-05-14/b.txt", BODIES[1].encode())
    run("ingest", workspace)
    table = feed_table(Workspace.at(workspace))
    assert table.select("source_name", "final_label").rows() == [
        (f"{store.url}/crawl/sina/a.csv", "军事"),
        (f"{store.url}/crawl/体育/2024-05-14/b.txt", "体育"),
    ]
    assert table["source_id"][0] == "7"


def test_a_withdrawn_object_stays_so_when_the_settings_change(store, workspace):
    configure(workspace, store.settings())
    store.add("good.jsonl", [1], label="体育")
    store.add("bad.jsonl", [2], label="错的")
    run("ingest", workspace)
    assert command("withdraw", f"{store.url}/crawl/bad.jsonl", "-w", workspace)[0] == 0
    configure(workspace, store.settings(label_column="label"))
    assert fetched_by_an_ingest(workspace) == ["bad.jsonl", "good.jsonl"]
    assert sorted(labels(workspace)) == [("1", "体育"), ("2", None)]


def test_a_withdrawal_outlasts_new_versions_until_it_is_restored(store, workspace):
    configure(workspace, store.settings())
    store.add("a.jsonl", [1], label="错的")
    run("ingest", workspace)
    command("withdraw", f"{store.url}/crawl/a.jsonl", "-w", workspace)
    for ids in ([1, 2], [1, 2, 3]):
        store.add("a.jsonl", ids, label="错的")
        run("ingest", workspace)
        assert labels(workspace) == [(str(n), None) for n in ids]
    command("restore", f"{store.url}/crawl/a.jsonl", "-w", workspace)
    assert labels(workspace) == [(str(n), "错的") for n in ids]


def test_a_renamed_object_doubles_no_row_and_stays_withdrawn(store, workspace):
    configure(workspace, store.settings())
    store.add("a.jsonl", [1, 2], label="错的")
    run("ingest", workspace)
    command("withdraw", f"{store.url}/crawl/a.jsonl", "-w", workspace)
    store.add("b.jsonl", [1, 2], label="错的")
    store.add("a.jsonl", [3], label="体育")
    assert [fetched_by_an_ingest(workspace) for _ in range(2)] == [["a.jsonl", "b.jsonl"], []]
    assert labels(workspace) == [("1", None), ("2", None), ("3", "体育")]


def test_an_object_that_is_overwritten_each_day_keeps_its_earlier_rows(store, workspace):
    configure(workspace, store.settings())
    for ids in ([1, 2], [3]):
        store.add("latest.jsonl", ids, label="甲")
        run("ingest", workspace)
    assert labels(workspace) == [(str(n), "甲") for n in (1, 2, 3)]


def test_a_longer_version_or_another_reading_of_an_object_replaces_the_old(store, workspace):
    whole = f"id,label,other,content\n1,甲,{BODIES[0]},{BODIES[1]}\n2,乙,{BODIES[2]},{BODIES[3]}\n"
    for text, column in ((whole[:-9], "content"), (whole, "content"), (whole, "other")):
        configure(workspace, store.settings(body_column=column))
        if column == "content":
            store.put("a.csv", text.encode())
        run("ingest", workspace)
        assert labels(workspace) == [("1", "甲"), ("2", "乙")]
        stored = Workspace.at(workspace)
        assert effective_labels(stored, stored.manifest(), ClassList()).height == 2


def test_a_bad_object_is_named_until_it_is_gone_and_the_others_go_on(store, workspace):
    configure(workspace, store.settings() + "\n[limits]\nfile_bytes = 2000\n")
    store.put("a.jsonl.gz", gzip.compress(BODIES[0].encode())[:40])
    store.add("b.jsonl", range(100))
    store.add("c.jsonl", [1])
    result = run("ingest", workspace)
    bad = [f"{store.url}/crawl/{name}" for name in ("a.jsonl.gz", "b.jsonl")]
    assert (result.added, [fault.file for fault in result.files_failed]) == (1, bad)
    assert all(fault.file in fault.message for fault in result.files_failed)
    assert kinds(workspace) == ["unread_file"] * 2
    store.system.rm(bad)
    run("ingest", workspace)
    assert kinds(workspace) == []


def test_a_spoilt_object_is_no_problem_once_its_old_version_is_back(store, workspace):
    configure(workspace, store.settings())
    store.add("a.jsonl", [1])
    run("ingest", workspace)
    old = store.system.cat_file(path := f"{store.url}/crawl/a.jsonl")
    stamp = store.system.info(path).get("mtime")
    store.put("a.jsonl", gzip.compress(BODIES[0].encode())[:40])
    run("ingest", workspace)
    assert kinds(workspace) == ["unread_file"]
    store.put("a.jsonl", old)
    if stamp:  # a folder's version is the time, and a bucket's the content
        os.utime(store.system.info(path)["name"], (stamp, stamp))
    assert run("ingest", workspace).rows_read == 0
    assert kinds(workspace) == []


def test_an_empty_prefix_gets_a_notice_and_a_missing_bucket_is_a_problem(store, workspace):
    configure(workspace, store.settings())
    assert [notice.kind for notice in run("ingest", workspace).notices] == ["empty_source"]
    configure(workspace, store.settings().replace("/crawl", "-mistyped/crawl"))
    write_jsonl(workspace / "inbox" / "a.jsonl", [{"content": BODIES[0]}])
    assert run("ingest", workspace).added == 1
    assert kinds(workspace) == ["unread_source"]


def test_three_nights_with_an_outage_give_every_row_its_class_once(store, trained, caplog):
    caplog.set_level(logging.DEBUG, "newsbayes")
    configure(trained, store.settings(feed="crawl/classes"))
    written = []

    def write(_name=None):
        written.extend(ids := range(len(written), len(written) + 10))
        store.add(f"{ids[0]:03}.jsonl", ids)

    def stop_at_the_second(name):
        names.append(name)
        if len(names) == 2:
            store.stop()

    write()
    write()
    with before_each_fetch(write):
        assert run("score", trained).ingest.rows_read == 20

    write()
    names = []
    with before_each_fetch(stop_at_the_second):
        result, summary = ending("score", trained)
    assert result.ingest.rows_read == 10
    assert {"unread_source", "feed_undelivered"} <= set(kinds(trained))
    store.start()

    with before_each_fetch(write):
        run("score", trained)
    run("score", trained)
    assert not {"unread_source", "unread_file", "feed_undelivered"} & set(kinds(trained))
    rows = [row for row in store.delivered("crawl/classes") if "://" in row["source_name"]]
    assert Counter(int(row["source_id"]) for row in rows) == Counter(written)
    assert all(row["final_label"] for row in rows)
    if secret := store.options.get("secret"):
        files = {**snapshot(trained), "newsbayes.toml": b""}
        everything = [caplog.text, summary.markdown(), *map(str, files.values())]
        assert not [text for text in everything if secret in text]


def test_a_folder_with_one_article_is_no_class(store, workspace):
    for number, folder in enumerate(["体育/主队获胜", "体育/联赛开幕", "股市收涨"]):
        store.put(f"{folder}/index.txt", BODIES[number].encode())
    configure(workspace, store.settings())
    result = run("ingest", workspace)
    assert (result.added, result.labelled) == (3, 2)
    assert [notice.kind for notice in result.notices] == ["folder_class", "own_folder"]
