import json
import random
import re
import tarfile
import threading
from datetime import date

import openpyxl
import polars as pl
import pytest
from newsroom import Newsroom, crawl, feed_table, publish_another
from support import (
    ROOT,
    command,
    command_json,
    configure,
    invented,
    run,
    save_answer,
    shared,
    train,
    write_jsonl,
)

from newsbayes import UserError, load_model
from newsbayes.fingerprint import article_id
from newsbayes.labels.catalogue import open_catalogue
from newsbayes.labels.catalogue_lines import LINES, lines_of
from newsbayes.labels.classes import ClassList
from newsbayes.operations.problems import open_problems
from newsbayes.operations.status import read_status
from newsbayes.scoring.day_counts import daily_counts
from newsbayes.scoring.delivery import deliver
from newsbayes.scoring.explain import find_article
from newsbayes.scoring.feed import FEED, write_feed
from newsbayes.settings import load_settings
from newsbayes.workspace.feed import delivered, journal_files
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.predictions import prediction_files
from newsbayes.workspace.store import parquet


def applied(table, rows):
    """What a consumer holds after these rows of the feed."""
    for row in rows:
        if row["erased"]:
            table.pop(row["row_id"], None)
        else:
            table[row["row_id"]] = {name: cell for name, cell in row.items() if cell is not None}
    return table


def lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def test_every_row_gets_a_class_back_under_its_own_id_and_columns(trained):
    room = Newsroom(trained)
    first, second, third = (row["body"] for row in invented(3, seed=1))
    extra = {"source": "新浪", "confidence": "高", "author": {"name": "王", "tags": [1, 2]}}
    room.arrive([{"id": "a", "body": first, **extra}, {"id": "b", "body": second, "label": "军事"}])
    room.score(date(2026, 3, 1))
    room.arrive([{"id": "c", "body": first}, {"id": "d", "body": third}])
    room.score(date(2026, 3, 2))
    room.correct(third, "科技")

    rows = {row["source_id"]: row for row in room.feed()[0] if row["source_id"]}
    guess = load_model(trained).predict([first])[0]
    assert {key: (row["final_label"], row["final_label_from"]) for key, row in rows.items()} == {
        "a": (guess.predicted, "prediction"),
        "b": ("军事", "source"),
        "c": (guess.predicted, "prediction"),
        "d": ("科技", "review"),
    }
    assert (rows["c"]["confidence"], rows["c"]["predicted_on"]) == (guess.confidence, "2026-03-01")
    own = [rows["a"][name] for name in ("id", "body", "source", "input_confidence", "author")]
    assert own == ["a", first, *extra.values()]


def test_an_increment_holds_what_changed_and_nothing_else(trained):
    room, news = Newsroom(trained), crawl(6, seed=1)
    cursor = room.feed()[1]
    assert room.feed(cursor) == ([], cursor)

    def changed():
        nonlocal cursor
        rows, cursor = room.feed(cursor)
        return {row["source_id"]: row["final_label_from"] for row in rows}

    room.arrive(news)
    assert changed() == {row["id"]: None for row in news}
    room.score()
    assert changed() == {row["id"]: "prediction" for row in news}
    corrections = room.correct(news[2]["body"], "汽车")
    assert changed() == {news[2]["id"]: "review"}
    room.withdraw(corrections)
    assert changed() == {news[2]["id"]: "prediction"}
    room.erase(news[3]["id"])
    (gone,) = room.feed(cursor)[0]
    said = {name: cell for name, cell in gone.items() if cell is not None}
    assert said.keys() == {"row_id", "source_name", "source_id", "erased"} and said["erased"]
    assert news[3]["id"] not in {row["source_id"] for row in room.feed()[0]}


@pytest.mark.parametrize("seed", range(2))
def test_a_consumer_of_increments_ends_with_the_full_feed(trained, seed):
    room, chance = Newsroom(trained), random.Random(seed)
    news, files, erased = crawl(12, seed), [], set()
    room.arrive(news)
    room.score()

    def arrive():
        again = [{**row, "id": f"again-{len(news)}-{row['id']}"} for row in chance.sample(news, 3)]
        fresh = [{**row, f"column{len(news)}": 1} for row in crawl(3, 100 + len(news))]
        room.arrive([*again, *fresh])
        news.extend(fresh)

    def label():
        files.append(room.arrive([{**chance.choice(news), "label": "娱乐"}]))

    def correct():
        kept = [row for row in news if row["id"] not in erased]
        files.append(room.correct(chance.choice(kept)["body"], chance.choice(["体育", "汽车"])))

    def answer():
        kept = [row for row in news if row["id"] not in erased]
        save_answer(room.store, article_id("", chance.choice(kept)["body"]), ["科技"], "小林")

    def erase():
        erased.add(name := chance.choice([row["id"] for row in news if row["id"] not in erased]))
        room.erase(name)

    def rescore():
        publish_another(trained)
        room.score(again=True)

    def withdraw():
        if files:
            room.withdraw(files.pop(chance.randrange(len(files))))

    def rename():
        configure(trained, '[labels.map]\n"娱乐" = "文娱"\n"汽车" = ""')

    events = [arrive, label, correct, withdraw, room.score] * 2 + [answer, erase, rescore, rename]
    chance.shuffle(events)
    consumers = [({}, "0"), ({}, "0")]  # one asks after every event, the other now and then
    for event in [*events, None]:
        if event:
            event()
        for number, (table, cursor) in enumerate(consumers):
            if not number or not event or chance.random() < 0.3:
                rows, cursor = room.feed(cursor)
                consumers[number] = applied(table, rows), cursor
        if chance.random() < 0.3:  # the catalogue that was kept up is the one that is made anew
            kept = open_catalogue(room.store, room.classes)
            lines = pl.concat(kept.select(pl.lit(True), *LINES))
            assert lines.equals(lines_of(room.store, kept.manifest, room.classes, lines[:, :2]))
    whole = applied({}, room.feed()[0])
    assert consumers[0][0] == consumers[1][0] == whole
    assert not erased & {row.get("source_id") for row in whole.values()}


def test_a_replay_of_real_crawls_joins_to_its_feed_one_to_one(tmp_path):
    days = sorted((shared("corpora") / "baidu_daily").glob("*.parquet"))[1:4]
    crawls = [
        pl.read_parquet(day)
        .filter(pl.col("title").hash(0) % 25 == 0)  # keeps the repeats of a headline together
        .with_columns(id=pl.format(f"{day.stem}-{{}}", pl.int_range(pl.len())))
        for day in days
    ]
    crawls[0].write_parquet(tmp_path / "labelled.parquet")
    train(tmp_path / "w", tmp_path / "labelled.parquet")
    room, table, cursor = Newsroom(tmp_path / "w"), {}, "0"
    for rows in crawls[1:]:
        rows.drop("label").write_parquet(path := room.new_path(".parquet"))
        room.ingest(path)
        room.score()
        changes, cursor = room.feed(cursor)
        applied(table, changes)
    crawled = pl.concat(crawls)
    assert crawled["title"].n_unique() < crawled.height
    assert sorted((row["source_id"], row["title"]) for row in table.values()) == sorted(
        crawled.select("id", "title").rows()
    )
    assert all(row["final_label"] for row in table.values())


def test_daily_counts_equal_those_of_the_feed(trained):
    room = Newsroom(trained)
    for day in (1, 2):
        room.arrive([*crawl(20, day), {**crawl(1, 1)[0], "id": f"copy-{day}"}])
        room.score(date(2026, 3, day))
    articles = pl.DataFrame(room.feed()[0], infer_schema_length=None).drop_nulls("predicted")
    groups = articles.unique("article_id").group_by(
        pl.col("predicted_on").str.to_date(), "predicted"
    )
    counts = groups.agg(pl.len(), pl.col("needs_review").sum())
    assert daily_counts(room.store, room.settings).rows() == sorted(counts.rows())


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx"])
def test_the_feed_comes_in_every_format_also_when_it_is_empty(trained, tmp_path, suffix):
    room, output = Newsroom(trained), tmp_path / f"feed{suffix}"
    read = {".csv": pl.read_csv, ".parquet": pl.read_parquet, ".xlsx": _read_sheet}[suffix]
    result = write_feed(room.store, room.settings, output)
    assert read(output).height == result.rows == 200
    assert delivered(room.store, read(output)["article_id"].head(1)) == [str(output)]
    assert write_feed(room.store, room.settings, output, result.cursor).rows == 0
    assert read(output).columns == FEED.names()


def _read_sheet(path):
    names, *rows = openpyxl.load_workbook(path).active.values
    return pl.DataFrame(rows, names, orient="row", infer_schema_length=None)


def test_the_command_prints_the_next_cursor_and_refuses_one_it_never_gave(trained, tmp_path):
    output = tmp_path / "feed.jsonl"
    cursor = command_json("feed", "-o", output, "-w", trained)["cursor"]
    assert command("feed", "-o", output, "-w", trained)[1].split()[-1] == cursor
    with pytest.raises(UserError, match=cursor[:-1]):
        command("feed", "-o", output, "--since", cursor[:-1], "-w", trained)
    assert len(lines(output)) == 200


def test_a_feed_never_replaces_or_becomes_an_input(trained, tmp_path):
    room, source = Newsroom(trained), write_jsonl(tmp_path / "news.jsonl", crawl(2, 1))
    run("ingest", trained, paths=[source])
    for output in (source, room.store.inbox / "feed.csv"):
        with pytest.raises(UserError, match="ingested"):
            write_feed(room.store, room.settings, output)
    assert lines(source) == crawl(2, 1)


def test_scoring_files_never_replaces_or_makes_an_input(trained, tmp_path):
    configure(trained, f'[[sources]]\nurl = "{tmp_path}/crawl"')
    given = write_jsonl(tmp_path / "new.jsonl", crawl(1, 2))
    for folder in (trained / "inbox", tmp_path / "crawl"):
        output = write_jsonl(folder / "news.jsonl", crawl(2, 1))
        with pytest.raises(UserError, match="ingested"):
            run("score_files", trained, paths=[given], output=output)
        assert lines(output) == crawl(2, 1)


@pytest.mark.parametrize("url", ["inbox/out", "feed", "file://{}/inbox", "sqlite:///inbox/a.db"])
def test_no_feed_is_delivered_to_where_newsbayes_reads(tmp_path, url):
    Workspace.at(tmp_path).create()
    configure(tmp_path, f'[feed]\nurl = "{url.format(tmp_path)}"')
    delivery = deliver(Workspace.at(tmp_path), load_settings(tmp_path))
    assert "outbox" in delivery.error and not any((tmp_path / "inbox").iterdir())


def test_a_slow_delivery_does_not_land_after_a_later_one(trained, monkeypatch):
    configure(trained, '[feed]\nurl = "outbox"')
    room, landed = Newsroom(trained), []
    later = threading.Thread(target=deliver, args=(room.store, room.settings))

    def send(_feed, _address, *, file, **_options):
        if threading.current_thread() is not later:
            room.correct(invented(1, 0)[0]["body"], "别的")
            later.start()
            later.join(2)
        landed.append(file)
        return file

    room.arrive(invented(1, 0))
    monkeypatch.setattr("newsbayes.sources.sinks.deliver", send)
    deliver(room.store, room.settings)
    later.join()
    assert landed[0] < landed[1]


def test_a_renamed_class_has_its_new_name_in_predictions_too(trained):
    room = Newsroom(trained)
    room.arrive(crawl(6, 1))
    room.score()
    before, cursor = feed_table(room.store), room.feed()[1]
    old = before["predicted"].drop_nulls()[0]
    changed = feed_table(room.store, ClassList(mapping={old: "新名"}), cursor)
    assert changed.height == before.filter(final_label=old).height
    assert set(changed["final_label"]) == {"新名"} and old in changed["predicted"]


def advised(root):
    text = command("feed", "-o", root.parent / "feed.csv", "-w", root)[1]
    return re.findall(r"newsbayes (\w+)", text)


def test_a_dropped_class_is_scored_again_once_the_model_has_lost_it(trained):
    room = Newsroom(trained)
    room.arrive(crawl(20, 1))
    room.score()
    before = feed_table(room.store).drop_nulls("predicted")
    configure(trained, f'[labels.map]\n"{(dropped := before["predicted"][0])}" = ""')
    assert run("score", trained).rescored == 0
    assert advised(trained) == ["train", "score"]
    publish_another(trained, without=dropped)
    assert advised(trained) == ["score"]

    assert run("score", trained).rescored >= before.filter(predicted=dropped).height > 0
    after = feed_table(room.store, room.classes).join(
        before, "row_id", "semi", maintain_order="left"
    )
    assert after["final_label"].null_count() == 0 and after["predicted_on"].n_unique() == 1
    assert after.filter(before["predicted"] != dropped).equals(
        before.filter(pl.col("predicted") != dropped)
    )
    assert run("score", trained).rescored == 0


def test_a_day_opens_none_of_the_earlier_days_files(trained, monkeypatch):
    room, opened = Newsroom(trained), set()
    room.arrive(crawl(20, 1))
    room.score()
    cursor = room.feed()[1]
    old = {*room.store.parts(room.store.manifest()), *prediction_files(room.store)}
    old |= set(journal_files(room.store))
    monkeypatch.setattr(parquet, "verified", lambda path: opened.add(path) or path)

    write_jsonl(room.store.inbox / "day.jsonl", crawl(3, 2))
    assert run("score", trained, date=date(2026, 3, 2)).scored == 3
    opened.clear()  # the first score of a model also looks for groups
    room.arrive(crawl(3, 3))
    room.score(date(2026, 3, 2))
    assert len(room.feed(cursor)[0]) == 6
    assert find_article(room.store, room.settings, "3-0").final_label
    assert read_status(room.store, room.settings).predictions == 26
    assert opened and not opened & old


def test_the_output_of_given_files_is_the_same_in_lots(trained, tmp_path, monkeypatch):
    rows = [*crawl(4, 1), {"body": ""}, {"body": ""}, {"body": "卫星", "id": 7, "late": True}]
    given = [write_jsonl(tmp_path / "in.jsonl", rows)]
    run("score_files", trained, paths=given, output=tmp_path / "whole.parquet")
    monkeypatch.setattr("newsbayes.scoring.predict._LOT_ROWS", 2)
    result = run("score_files", trained, paths=given, output=tmp_path / "lots.parquet")
    whole, lots = (pl.read_parquet(tmp_path / f"{name}.parquet") for name in ("whole", "lots"))
    assert lots.equals(whole) and (result.scored, result.unlabelled) == (5, 2)


def test_a_damaged_journal_is_named(trained):
    room = Newsroom(trained)
    room.feed()
    (file,) = journal_files(room.store)
    file.write_bytes(file.read_bytes()[:100])
    with pytest.raises(UserError, match=file.name):
        room.feed("0")


def test_the_daily_flow_delivers_changes_and_catches_up_after_an_outage(trained, tmp_path):
    room, outbox = Newsroom(trained), tmp_path / "mounted" / "outbox"
    configure(trained, f'[feed]\nurl = "{outbox}"\nretry_seconds = []')

    def day(seed):
        write_jsonl(trained / "inbox" / f"{seed}.jsonl", crawl(5, seed))
        return run("score", trained).delivery

    def problems():
        return [p.subject for p in open_problems(room.store) if p.kind == "feed_undelivered"]

    assert day(1).rows == 205 and day(2).rows == 5
    assert run("score", trained).delivery.rows == 0 and len(list(outbox.iterdir())) == 2
    outbox.parent.rename(tmp_path / "away")
    outbox.parent.write_text("no folder can be made here")
    assert day(3).error and problems() == [str(outbox)]
    outbox.parent.unlink()
    (tmp_path / "away").rename(outbox.parent)
    assert day(4).rows == 10 and problems() == []

    table = {}
    for file in sorted(outbox.iterdir()):
        applied(table, lines(file))
    assert table == applied({}, room.feed()[0])


def test_a_workspace_of_format_1_gives_a_row_for_every_article(tmp_path):
    with tarfile.open(ROOT / "tests" / "workspace" / "released" / "format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    room = Newsroom(tmp_path / "workspace")
    made = pl.read_parquet(room.store.predictions, hive_partitioning=True)
    rows = room.feed()[0]
    assert len(rows) == sum(shard.articles for shard in room.store.manifest().articles)
    assert all(row["final_label"] and row["title"] for row in rows)
    assert {(row["article_id"], row["predicted"]) for row in rows if row["predicted"]} == set(
        made.select("article_id", "predicted").rows()
    )
