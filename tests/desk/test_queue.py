from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest
from support import command, command_json, configure, invented

from newsbayes.errors import UserError
from newsbayes.fingerprint import article_id
from newsbayes.labels.desk.team import disagreements, team
from newsbayes.workspace.predictions import predictions
from newsbayes.workspace.store.stories import assign_stories

PLAIN = "[desk]\naudit_share = 0\nsecond_opinion_share = 0\n"


def test_editors_at_once_share_the_queue_and_the_feed_names_them(desk):
    names = ["甲", "乙", "丙"]
    with ThreadPoolExecutor(3) as pool:
        turns = [turn for own in pool.map(lambda n: desk.work(n, 30), names) for turn in own]
    first = [turn for turn in turns if turn.chosen != "second"]
    assert len(turns) == 90 and len({turn.article_id for turn in first}) == len(first)
    fed, last = desk.fed(), {t.article_id: t.editor for t in sorted(turns, key=lambda t: t.id)}
    for article, editor in last.items():
        row = fed[article]
        assert (row["final_label"], row["reviewed_by"]) == (desk.truth[article], editor)
    assert sum(row["reviewed_by"] is not None for row in fed.values()) == len(last)


def test_a_workbooks_editor_is_in_the_feed_and_its_article_leaves_the_queue(desk):
    configure(desk.store.root, PLAIN)
    doubtful = predictions(desk.store).filter("needs_review").collect()["article_id"]
    desk.arrive(
        [{"article_id": id, "corrected_label": "体育", "editor": "老周"} for id in doubtful[1:]]
    )
    assert desk.fed()[doubtful[1]]["reviewed_by"] == "老周"
    assert [turn.article_id for turn in desk.index().work("甲", 5)] == [doubtful[0]]


def test_the_latest_day_and_the_closest_calls_come_first(desk):
    configure(desk.store.root, PLAIN)
    desk.crawl(20, seed=2, day=date(2026, 3, 2))
    served = pl.DataFrame({"article_id": [turn.article_id for turn in desk.work("甲", 30)]})
    made = served.join(predictions(desk.store).collect(), on="article_id", maintain_order="left")
    order = made.select("date", "runner_up_confidence").rows()
    assert order == sorted(order, reverse=True) and made["date"].n_unique() == 2
    assert made["needs_review"].all()


def test_one_article_of_a_story_is_served_and_its_answer_covers_the_others(desk):
    configure(desk.store.root, PLAIN)
    body = "".join(row["body"] for row in invented(4, seed=9, noise=1)) + "春江潮水连海平" * 9
    desk.arrive([{"body": f"{body}（{byline}）"} for byline in ("甲报", "乙网", "丙社")])
    desk.score(day=date(2026, 3, 2))
    assign_stories(desk.store)
    page = desk.index().sign_in("甲").get("/")
    assert "also covers 2 reprints" in page.text
    ids = {article_id("", f"{body}（{byline}）") for byline in ("甲报", "乙网", "丙社")}
    assert desk.queue("乙").turn().article_id not in ids
    desk.work("甲", 1, say=lambda _: "军事")
    assert {(desk.fed()[id]["final_label"], desk.fed()[id]["reviewed_by"]) for id in ids} == {
        ("军事", "甲")
    }


def test_an_open_article_is_held_and_then_returns(desk):
    configure(desk.store.root, PLAIN)
    held = desk.queue("甲").turn()
    assert desk.queue("甲").turn() == held
    assert desk.queue("乙").turn().article_id != held.article_id
    later = datetime.now(UTC) + timedelta(minutes=16)
    assert desk.queue("丙", now=later).turn().article_id == held.article_id
    assert desk.queue("甲", now=later).turn().article_id != held.article_id
    assert desk.queue("甲", now=later).answer(held.article_id, ["体育"], held.id)
    assert desk.fed()[held.article_id]["reviewed_by"] == "甲"


def test_a_skipped_article_goes_to_the_others_only(desk):
    configure(desk.store.root, PLAIN)
    skipped = [turn.article_id for turn in desk.work("甲", 3, say=lambda _: None)]
    assert len(set(skipped)) == 3
    assert [turn.article_id for turn in desk.work("乙", 3)] == skipped


def test_a_repeated_answer_is_kept_once_and_undo_goes_back_step_by_step(desk):
    queue, before = desk.queue("甲"), desk.fed()
    turns = desk.work("甲", 2)
    queue.answer(turns[1].article_id, [desk.truth[turns[1].article_id]], turns[1].id)
    assert queue.answered_today() == 2
    for turn in reversed(turns):
        assert queue.last()[0].id == turn.id
        queue.undo(turn.article_id, turn.id)
        assert queue.turn().id == turn.id
    assert queue.last() is None and desk.fed() == before


def test_nobody_answers_or_undoes_anothers_turn(desk):
    [turn] = desk.work("甲", 1)
    desk.queue("乙").undo(turn.article_id, turn.id)
    assert not desk.queue("乙").answer(turn.article_id, ["军事"], turn.id)
    assert desk.fed()[turn.article_id]["reviewed_by"] == "甲"


def test_an_editor_keeps_to_some_classes(desk):
    configure(desk.store.root, "[desk]\naudit_share = 0.5\n")
    own = ("体育", "军事", "科技")  # with one, the draws that wait for other editors may come first
    turns, fed = desk.work("甲", 20, classes=own), desk.fed()
    assert {turn.chosen for turn in turns} == {"unsure", "audit"}
    assert {fed[turn.article_id]["predicted"] for turn in turns} == set(own)


def test_one_turn_in_ten_is_a_draw(desk):
    assert 4 <= Counter(turn.chosen for turn in desk.work("甲", 100))["audit"] <= 18


def test_an_empty_queue_gets_thirty_draws_a_day(desk):
    doubtful = predictions(desk.store).filter("needs_review").collect()["article_id"]
    desk.arrive([{"article_id": id, "corrected_label": desk.truth[id]} for id in doubtful])
    assert {turn.chosen for turn in desk.index().work("甲", 100)} == {"audit"}
    with desk.store.database() as database:
        lots = database.connection.execute("SELECT article_id FROM desk_draws ORDER BY rowid")
        drawn = [row[0] for row in lots]
    # The last draw runs on over the articles that have an answer, to the first that has none.
    assert len(drawn) >= 30 and set(drawn[29:-1]) <= set(doubtful)


def test_second_opinions_give_the_agreement_and_what_to_settle(desk):
    configure(desk.store.root, PLAIN)
    first = [turn.article_id for turn in desk.work("甲", 4, say=lambda _: "体育")]
    configure(desk.store.root, "[desk]\naudit_share = 0\nsecond_opinion_share = 1\n")
    again = desk.work("乙", 4, say=lambda id: "军事" if id == first[0] else "体育")
    assert {turn.article_id for turn in again} == set(first)
    assert desk.queue("丙").turn().article_id not in first
    found = team(desk.store, desk.queue("甲").today)
    assert (found.compared, found.agreement.value, found.disagreements) == (4, 0.75, 1)
    assert {w.name: w.by_day[found.days[-1]] for w in found.editors} == {"甲": 4, "乙": 4}
    assert [pair.article_id for pair in disagreements(desk.store)] == first[:1]
    desk.queue("丙").answer(first[0], ["体育"], None)
    assert disagreements(desk.store) == []


def test_an_editors_answers_over_a_period_are_withdrawn_and_restored(desk):
    configure(desk.store.root, PLAIN)
    days = [datetime(2026, 3, day, 4, tzinfo=UTC) for day in (1, 2, 3)]
    ids = [desk.work("甲", 1, now=day)[0].article_id for day in days]
    ids.append(desk.work("乙", 1, now=days[1])[0].article_id)
    where, period = ("-w", desk.store.root), ("--from", "2026-03-02", "--to", "2026-03-02")

    def editors():
        return [desk.fed()[id]["reviewed_by"] for id in ids]

    done = command_json("editors", "withdraw", "甲", *period, *where)
    assert done == {"withdrawn": ["editor://甲/2026-03-02"]}
    assert editors() == ["甲", None, "甲", "乙"]
    assert desk.index().work("甲", 1, now=days[1])[0].article_id == ids[1]
    assert editors() == ["甲", "甲", "甲", "乙"]  # a new answer of that day counts
    command("withdraw", "editor://甲", *where)
    assert editors() == [None, None, None, "乙"]
    command("editors", "withdraw", "甲", "--undo", *where)
    assert editors() == ["甲", "甲", "甲", "乙"]
    with pytest.raises(UserError, match="no answers of 丁"):
        command("editors", "withdraw", "丁", *where)
