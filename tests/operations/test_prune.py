import gzip
import os
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest
from desks import Desk
from newsroom import Newsroom, crawl, publish_another
from support import command, command_json, configure, run, save_answer, snapshot, train, write_jsonl

from newsbayes import UserError
from newsbayes.fingerprint import article_id
from newsbayes.operations.check import check
from newsbayes.operations.pruning import prune as pruning
from newsbayes.results.score import Delivery
from newsbayes.settings import load_settings
from newsbayes.workspace.cache.desk_index import reading_index
from newsbayes.workspace.predictions import history_files, predictions
from newsbayes.workspace.store import tables
from newsbayes.workspace.store.stories import stories

FIRST, LATER = date(2020, 3, 1), date(2020, 4, 1)
KEEP = "[storage]\nsettle_seconds = 0\n[retention]\narticle_days = 30\n"


def prune(room, delivery=None):
    with room.store.lock("score"):
        return pruning.prune(room.store, room.settings, delivery)


def stored(room):
    return set(tables.articles(room.store, room.store.manifest()).collect()["article_id"])


def ids(rows):
    return {article_id("", row["body"]) for row in rows}


@pytest.fixture
def room(trained):
    """Six articles are a day too old, of which one has a label. Three are new."""
    configure(trained, KEEP)
    room = Newsroom(trained)
    for day, rows in ((FIRST, crawl(6, 1)), (LATER, crawl(3, 2))):
        room.arrive(rows)
        room.score(day)
    room.correct(crawl(6, 1)[0]["body"], "体育")
    return room


def test_old_unlabelled_articles_go_and_a_consumer_hears_nothing(room):
    publish_another(room.store.root)
    room.score(again=True)
    (whole, cursor), before = room.feed(), stored(room)
    counts = {"articles": 5, "rows": 5, "replaced_predictions": 6, "before": "2020-03-02"}
    files = snapshot(room.store.root / "articles")
    assert counts.items() <= command_json("prune", "--dry-run", "-w", room.store.root).items()
    assert snapshot(room.store.root / "articles") == files

    assert counts.items() <= command_json("prune", "-w", room.store.root).items()
    gone = ids(crawl(6, 1)[1:])
    assert stored(room) == before - gone and len(history_files(room.store)) == 1
    assert room.feed(cursor)[0] == []
    assert room.feed()[0] == [row for row in whole if row["article_id"] not in gone]
    for path in room.store.root.rglob("*.parquet"):
        assert not gone & set(pl.read_parquet(path).get_column("article_id", default=[])), path
    assert prune(room).articles == 0


def test_pruned_rows_do_not_come_back_unless_they_are_news(room):
    prune(room)
    again = write_jsonl(room.new_path(".jsonl"), crawl(6, 1)).read_bytes()
    (room.store.inbox / "old.jsonl.gz").write_bytes(gzip.compress(again))
    result = run("ingest", room.store.root)
    assert (result.rows_read, result.duplicates) == (6, 6)

    _labelled, changed, given, *_rest = crawl(6, 1)
    cursor = room.feed()[1]
    room.arrive([{**changed, "views": 9}, {**given, "label": "体育"}])
    assert [row["source_id"] for row in room.feed(cursor)[0]] == ["1-1", "1-2"]
    assert train(room.store.root).articles == 202 and check(room.store).ok


def test_what_someone_still_needs_stays(room):
    _labelled, recrawled, answered, withdrawn, *rest = crawl(6, 1)
    room.arrive([{**recrawled, "id": "new"}])
    save_answer(room.store, *ids([answered]), ["体育"], "小林")
    room.withdraw(room.arrive([{**withdrawn, "label": "军事"}]))
    room.arrive(crawl(2, 3))
    room.score(FIRST - timedelta(9))  # came only now, so no consumer has seen them yet
    before = stored(room)
    assert prune(room, Delivery(rows=0, error="down")).put_off
    with room.store.lock("train"):
        assert prune(room).put_off and stored(room) == before
    prune(room)
    assert before - stored(room) == ids(rest)


def test_a_recent_row_keeps_its_article_though_nothing_new_came_with_it(trained):
    configure(trained, KEEP)
    (room := Newsroom(trained)).arrive(crawl(3, 1))
    room.score(FIRST)
    recrawled, *rest = crawl(3, 1)
    room.arrive([{**recrawled, "id": "new"}])
    room.arrive(crawl(1, 2))
    room.score(datetime.now(UTC).date())
    before = stored(room)
    prune(room)
    assert before - stored(room) == ids(rest)


def test_an_answer_during_a_pruning_keeps_its_article(room, monkeypatch):
    def answer(*_arguments):
        save_answer(room.store, *ids(crawl(6, 1)[-1:]), ["体育"], "小林")

    with monkeypatch.context() as patch:
        patch.setattr(pruning, "forget_articles", answer)
        assert prune(room).put_off
    assert prune(room).articles == 4 and check(room.store).ok


def test_a_pruning_that_is_killed_at_any_write_is_finished_by_the_next(room, tmp_path, monkeypatch):
    cursor, copies, real = room.feed()[1], [], os.replace

    def replace(source, target):
        real(source, target)
        if "/cache/" not in str(target):
            copies.append(shutil.copytree(room.store.root, tmp_path / f"{len(copies)}" / "copy"))

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", replace)
        prune(room)
    assert len(copies) > 5
    for killed in map(Newsroom, copies):
        killed.score(LATER)
        assert not any(row["erased"] for row in killed.feed(cursor)[0])
        prune(killed)
        assert stored(killed) == stored(room) == set(stories(killed.store)["article_id"])
        made = predictions(killed.store).select("article_id", "date").collect()
        assert sorted(made["date"]) == [FIRST, *[LATER] * 3]


def test_the_daily_flow_prunes_and_neither_rereads_a_table_nor_deletes_from_one(trained, tmp_path):
    def execute(query, *values):
        with closing(sqlite3.connect(tmp_path / "crawl.db")) as database, database:
            return database.execute(query, values).fetchall()

    url = f'url = "sqlite:///{tmp_path}/crawl.db"\n'
    configure(
        trained, f'{KEEP}[feed]\n{url}[[sources]]\n{url}table = "news"\ncursor_column = "id"\n'
    )
    execute("CREATE TABLE news (id INTEGER PRIMARY KEY, body TEXT)")
    for seed, day in enumerate((FIRST, LATER)):
        for row in crawl(3, seed):
            execute("INSERT INTO news (body) VALUES (?)", row["body"])
        result = run("score", trained, date=day)
    assert (result.ingest.rows_read, result.retention.articles) == (3, 3)

    for folder in ("feed", "sources"):  # and not even when it has forgotten what it read and sent
        shutil.rmtree(trained / folder)
    assert run("score", trained, date=LATER).ingest.added == 0
    assert execute("SELECT count(final_label) FROM newsbayes_feed") == [(206,)]
    status = command_json("status", "-w", trained)
    assert (
        status["articles"] == 203 and 0 < abs(status["daily_growth_bytes"]) < status["size_bytes"]
    )


def test_articles_age_by_the_clock_too(trained, monkeypatch):
    class Later(datetime):
        @classmethod
        def now(cls, zone=None):
            return datetime.now(zone) + timedelta(32)

    configure(trained, KEEP)
    (room := Newsroom(trained)).arrive(crawl(3, 1))
    room.score(datetime.now(UTC).date())
    assert prune(room).articles == 0
    monkeypatch.setattr("newsbayes.workspace.predictions.datetime", Later)
    assert prune(room).articles == 3


def test_the_desk_stays_open_and_forgets_them(trained):
    configure(trained, KEEP)
    desk = Desk(trained).crawl(6, 1, day=FIRST).crawl(3, 2, day=LATER)
    assert prune(desk).articles == 6
    for _ in range(2):
        with reading_index(desk.store) as index:
            assert {row[0] for row in index.execute("SELECT article_id FROM articles")} == stored(
                desk
            )
            found = index.execute("SELECT rowid FROM words WHERE words MATCH '的 OR 车 OR 赛'")
            assert {row[0] for row in found} <= {
                row[0] for row in index.execute("SELECT id FROM texts")
            }
        desk.index()


def test_the_desk_gets_its_articles_back_when_a_pruning_is_cut_short(trained, monkeypatch):
    configure(trained, KEEP)
    desk = Desk(trained).crawl(6, 1, day=FIRST).crawl(3, 2, day=LATER).index()
    monkeypatch.setattr(pruning, "write_manifest", None)
    with pytest.raises(TypeError):
        prune(desk)
    with reading_index(desk.index().store) as index:
        assert {row[0] for row in index.execute("SELECT article_id FROM articles")} == stored(desk)


def test_nothing_goes_unless_it_is_asked_for(trained):
    with pytest.raises(UserError, match="article_days"):
        command("prune", "-w", trained)


def test_a_retention_shorter_than_an_audits_week_is_refused(tmp_path):
    with pytest.raises(UserError, match="at least 7"):
        load_settings(tmp_path, flags={"retention": {"article_days": 6}})
    assert load_settings(tmp_path, flags={"retention": {"article_days": 7}}).retention.article_days
