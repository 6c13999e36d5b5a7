from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from newsroom import Newsroom, crawl, publish_another
from scipy.stats import binomtest
from support import configure, invented, without_labels

from newsbayes import load_model
from newsbayes.fingerprint import article_id
from newsbayes.labels.accuracy import production_accuracy
from newsbayes.labels.audit import audit_population, draw_audit
from newsbayes.labels.draws import chosen, record_draw
from newsbayes.reports.summaries.review_summary import accuracy_lines
from newsbayes.workspace.predictions import predictions


@pytest.fixture
def room(trained):
    """600 scored articles, whose `truth` is known by id."""
    room, news = Newsroom(trained), invented(600, seed=1, noise=0.5)
    room.arrive(without_labels(news))
    room.score()
    room.news, room.truth = news, {article_id("", row["body"]): row["label"] for row in news}
    return room


def draw(room, count, seed=0):
    rows = draw_audit(audit_population(room.store, room.classes), count, seed)
    record_draw(room.store, rows, room.new_path(".xlsx"))
    return rows


def answer(room, rows):
    ids = rows["article_id"]
    return room.arrive([{"article_id": id, "corrected_label": room.truth[id]} for id in ids])


def is_right(room, rows):
    return (rows["article_id"].replace(room.truth) == rows["predicted"]).to_numpy()


def measured(room):
    return production_accuracy(room.store, room.settings)


def test_an_audit_gives_both_accuracies_with_wilsons_interval(room):
    assert accuracy_lines(measured(room)) == []
    rows = draw(room, 200)
    assert measured(room).audit is None
    answer(room, rows)
    audit = measured(room).audit
    for figure, part in ((audit.all, rows), (audit.accepted, rows.filter(needs_review=False))):
        expected = binomtest(int(is_right(room, part).sum()), part.height)
        assert (figure.articles, figure.accuracy) == (part.height, expected.statistic)
        interval = expected.proportion_ci(method="wilson")
        assert (figure.low, figure.high) == pytest.approx(interval, abs=1e-4)
    assert measured(room).later_labels is None
    assert f"{audit.all.accuracy:.3f} on 200" in accuracy_lines(measured(room))[1]


def test_the_interval_covers_the_truth_even_after_the_doubtful_were_reviewed(room):
    made = predictions(room.store).collect()
    answer(room, made.filter("needs_review").sort("confidence").head(300))
    for seed in range(20):
        answer(room, draw(room, 150, seed))
    truth, audits = is_right(room, made).mean(), measured(room).audits
    assert len(audits) == 20 and 0.5 < truth < 0.95
    assert np.mean([audit.all.low <= truth <= audit.all.high for audit in audits]) >= 0.9


def test_a_prediction_is_judged_as_it_was_made(room):
    rows = draw(room, 100)
    room.arrive(room.news[:300])
    publish_another(room.store.root)
    room.score(again=True)
    answer(room, rows)
    first = load_model(room.store.root, version=rows["model_version"][0])
    guesses = first.predict([row["body"] for row in room.news[:300]])
    right = [
        guess.predicted == row["label"] for guess, row in zip(guesses, room.news, strict=False)
    ]
    found = measured(room)
    assert found.audit.all.accuracy == is_right(room, rows).mean()
    assert (found.later_labels.all.articles, found.later_labels.all.accuracy) == (
        300,
        np.mean(right),
    )


def test_a_shortfall_lasts_until_a_better_audit(trained):
    room, news = Newsroom(trained), invented(150, seed=1, noise=0)
    room.truth = {article_id("", row["body"]): row["label"] for row in news}
    room.arrive(without_labels(news))
    room.score()
    good, bad = draw(room, 100), draw(room, 100, seed=1)
    answer(room, good)
    assert not measured(room).falls_short
    wrong = room.arrive([{"article_id": id, "corrected_label": "旅游"} for id in bad["article_id"]])
    assert measured(room).falls_short and measured(room).audit.all.accuracy == 0
    room.withdraw(wrong)
    assert not measured(room).falls_short
    room.arrive([{"article_id": id, "corrected_label": "健康"} for id in bad["article_id"]])
    assert measured(room).falls_short
    answer(room, draw(room, 100, seed=2))
    assert not measured(room).falls_short


def test_an_audit_of_corrections_alone_is_not_counted(room):
    rows = draw(room, 100)
    answer(room, rows.filter(~is_right(room, rows)))
    assert measured(room).audit is None and measured(room).unconfirmed_audit
    answer(room, rows)
    assert measured(room).audit.all.articles == 100 and not measured(room).unconfirmed_audit


def test_answers_to_a_review_are_no_answers_to_an_audit_of_the_same_articles(room):
    doubtful = predictions(room.store).filter("needs_review").collect()
    record_draw(room.store, doubtful.with_columns(chosen=pl.lit("unsure")), room.new_path(".xlsx"))
    rows = draw(room, 50)
    answer(room, doubtful)
    assert measured(room).audit is None
    assert dict(chosen(room.store).rows()) == dict.fromkeys(doubtful["article_id"], "unsure")
    answer(room, rows)
    assert set(chosen(room.store).filter(chosen="audit")["article_id"]) == set(rows["article_id"])


def test_a_renamed_class_is_still_right(room):
    rows = draw(room, 100)
    expected = is_right(room, rows).mean()
    configure(room.store.root, '[labels.map]\n"体育" = "运动"')
    room.truth = {id: label.replace("体育", "运动") for id, label in room.truth.items()}
    answer(room, rows)
    assert measured(room).audit.all.accuracy == expected


def test_an_audit_draws_from_the_last_week_that_was_scored(room):
    for day in (2, 8):
        room.arrive(crawl(10, seed=day))
        room.score(date(2026, 3, day))
    assert set(draw(room, 1000)["date"]) == {date(2026, 3, 2), date(2026, 3, 8)}


def test_a_day_scored_by_a_clock_that_was_ahead_does_not_stay_the_latest(room):
    today = date.today()
    for seed, day in enumerate((today + timedelta(days=400), today), 2):
        room.arrive(crawl(10, seed=seed))
        room.score(day)
    assert set(draw(room, 1000)["date"]) == {today}


def test_corrections_with_one_tick_are_not_counted_but_a_fair_start_is(room):
    rows = draw(room, 100)
    right = is_right(room, rows)
    answer(room, pl.concat([rows.filter(~right), rows.filter(right).head(1)]))
    found = measured(room)
    assert found.audit is None and found.unconfirmed_audit and not found.falls_short

    rows = draw(room, 100, seed=1)
    answer(room, pl.concat([rows[:20], rows[23:50]]))
    assert measured(room).audit.all.articles == 47 and not measured(room).unconfirmed_audit


def test_an_audit_that_cannot_be_counted_is_named_as_it_came_back(room):
    rows = draw(room, 100)
    returned = answer(room, rows.filter(~is_right(room, rows)))
    assert measured(room).unconfirmed_audit == str(returned)
