import random
from datetime import date

import polars as pl
import pytest
from newsroom import Newsroom, crawl, feed_table
from support import save_answer
from workspace.desk import Desk
from workspace.test_migration import format_1

from newsbayes.fingerprint import article_id
from newsbayes.labels.classes import ClassList
from newsbayes.labels.draws import answers
from newsbayes.labels.effective import effective_labels
from newsbayes.labels.review import review, review_queue
from newsbayes.labels.stories import covering_labels
from newsbayes.operations.check import check
from newsbayes.workspace.cache.token_cache import TokenCache
from newsbayes.workspace.registry import open_card
from newsbayes.workspace.store import stories as index
from newsbayes.workspace.store import tables


def article(seed):
    """Letters in an order that no model knows, so it needs review."""
    return "".join(random.Random(seed).choices("山水风云花草日月江河春秋雨雪东西南北", k=200))


def reprint(text, site):
    return f"{site}讯 {text[:-10]}（责任编辑：许宁）"


def feed(room, *columns, since=None):
    rows = room.feed(since)[0]
    return {r["source_id"]: tuple(r[name] for name in columns) for r in rows if r["source_id"]}


def test_reprints_share_a_story_across_days_and_keep_it_when_the_first_is_erased(trained):
    room, text = Newsroom(trained), article(1)
    room.arrive([{"id": "a", "body": text, "label": "体育"}, {"id": "x", "body": article(2)}])
    room.score()
    first = feed(room, "story_id")
    room.arrive([{"id": "b", "body": reprint(text, "晨报"), "story_id": "theirs"}])
    room.score(date(2026, 3, 2))
    assert feed(room, "story_id", "input_story_id")["b"] == (*first["a"], "theirs")
    room.erase("a")
    assert article_id("", text) not in index.stories(room.store)["article_id"]
    room.arrive([{"id": "c", "body": reprint(text, "晚报")}])
    assert feed(room, "story_id") == {"x": first["x"], "b": first["a"], "c": first["a"]}
    assert first["a"] != first["x"]


def test_stories_do_not_depend_on_when_they_are_given(tmp_path, monkeypatch):
    monkeypatch.setattr(index, "_FILE_ROWS", 7)
    texts = [reprint(article(n % 9), f"第{n}报") for n in range(30)]
    texts += [f"{article(n % 4)[:12]}{tag}" for n, tag in enumerate(["", "（图）", "_晨光"] * 3)]
    random.Random(0).shuffle(texts)
    daily, once = Desk.at(tmp_path / "daily"), Desk.at(tmp_path / "once")
    for day in range(0, len(texts), 3):
        for desk in (daily, once):
            desk.add(f"{day}.jsonl", *((text, "体育") for text in texts[day : day + 3]))
        assert index.assign_stories(daily.workspace) == 3
    index.assign_stories(once.workspace)
    found = index.stories(daily.workspace)
    assert found.equals(index.stories(once.workspace)) and found["story_id"].n_unique() == 13
    assert len(index.story_files(daily.workspace)) > 1


def test_a_new_day_reads_no_text_of_the_archive(trained, monkeypatch):
    room = Newsroom(trained)
    index.assign_stories(room.store)
    room.arrive(crawl(5, seed=1))
    new, opened, real = room.store.manifest().articles[-1].name, [], tables.scan_parts
    monkeypatch.setattr(tables, "scan_parts", lambda *a: opened.append(a[1:]) or real(*a))
    assert index.assign_stories(room.store) == 5 and opened == [("articles", [new])]


def test_cached_tokens_give_the_same_index_and_a_damaged_one_is_built_again(trained):
    room = Newsroom(trained)
    room.arrive([{"title": "城東大橋今日通車（圖）"}, {"title": "标题", "body": article(1)}])
    room.score()
    index.assign_stories(room.store, TokenCache.of(room.store, open_card(room.store).text))
    (file,) = index.story_files(room.store)
    before = pl.read_parquet(file)
    file.write_bytes(file.read_bytes()[:-9])
    assert not check(room.store).ok and check(room.store, repair=True).ok
    index.assign_stories(room.store)
    assert pl.read_parquet(file).equals(before)


@pytest.fixture
def room(trained):
    room, text = Newsroom(trained), article(1)
    copies = [{"id": site, "body": reprint(text, site)} for site in ("晨报", "晚报", "日报")]
    room.arrive([*copies, {"id": "own", "body": text, "label": "军事"}])
    room.arrive([{"id": "other", "body": article(2)}])
    room.score()
    return room


def test_a_review_offers_one_of_a_story_and_its_answer_covers_the_others(room):
    result = review(room.store, room.settings, 10, room.new_path(".csv"))
    sheet = pl.read_csv(result.output).sort("reprints")
    assert sheet["reprints"].to_list() == [0, 2] and result.waiting == 2
    before, cursor = feed(room, "final_label", "final_label_from"), room.feed()[1]
    labelled = effective_labels(room.store, room.store.manifest(), ClassList()).height
    sheet.tail(1).with_columns(corrected_label=pl.lit("旅游")).write_csv(result.output)
    room.ingest(room.store.root / result.output)
    room.arrive([{"id": "later", "body": reprint(article(1), "周报")}])
    assert feed(room, "final_label", "final_label_from", since=cursor) == dict.fromkeys(
        ("晨报", "晚报", "日报", "later"), ("旅游", "review")
    )
    assert review_queue(room.store, ClassList())["article_id"].to_list() == [sheet["article_id"][0]]
    assert effective_labels(room.store, room.store.manifest(), ClassList()).height == labelled + 1

    room.withdraw(result.output)
    assert feed(room, "final_label", "final_label_from") == before | {"later": (None, None)}
    assert review_queue(room.store, ClassList()).height == 2


def test_an_articles_own_answer_beats_its_storys_and_the_latest_covers(room):
    index.assign_stories(room.store)
    ids = [article_id("", reprint(article(1), site)) for site in ("晨报", "晚报", "日报")]
    save_answer(room.store, ids[0], ["旅游"], "林")
    save_answer(room.store, ids[1], ["健康"], "周")
    final = feed(room, "final_label")
    assert [final[key][0] for key in ("晨报", "晚报", "日报", "own")] == [
        "旅游",
        "健康",
        "健康",
        "军事",
    ]
    one = covering_labels(room.store, room.store.manifest(), ClassList(), among=pl.Series(ids[2:]))
    assert one.select("article_id", "label").rows() == [(ids[2], "健康")]


def test_an_earlier_releases_articles_get_stories_and_its_answers_cover_none(tmp_path):
    desk = format_1(tmp_path)
    workspace = desk.workspace
    assert feed_table(workspace)["story_id"].null_count() == 0
    texts = tables.articles(workspace, workspace.manifest()).select(
        "article_id", tables.ARTICLE_TEXT
    )
    text = texts.collect().join(answers(workspace), on="article_id")["text"][0]
    desk.append("reprint.jsonl", {"id": "new", "title": f"{text}（组图）"})
    desk.read()
    table = feed_table(workspace)
    new = table.filter(source_id="new")
    story = table.filter(story_id=new["story_id"].item())
    assert set(story["final_label_from"]) == {"review", None}
