import shlex
from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest
from newsroom import publish_another
from scipy.stats import binomtest
from support import command, configure, invented, problems, train, without_labels

from newsbayes.fingerprint import article_id
from newsbayes.labels.accuracy import desk_accuracy, production_accuracy
from newsbayes.labels.answers import put_answer, save_group_answer
from newsbayes.labels.draws import chosen, record_draw
from newsbayes.training.plan import Plan
from newsbayes.workspace.cache.desk_index import drop_index
from newsbayes.workspace.predictions import predictions

DRAWS_ONLY = "[desk]\naudit_share = 1\n"


def made(desk):
    found = predictions(desk.store).collect()
    return found.with_columns(
        is_right=pl.col("article_id").replace(desk.truth) == pl.col("predicted")
    )


def measured(desk):
    return desk_accuracy(desk.store, desk.settings)


def draw_anew(desk, seed):
    """The desk as it was before any work, with other lots."""
    with desk.store.database(write=True) as database:
        for table in ("answers", "turns", "desk_draws"):
            database.delete(table)
        database.set_state("lots", seed)
    drop_index(desk.store)
    desk.index()


def test_the_draws_are_the_accuracy_in_production(desk):
    configure(desk.store.root, DRAWS_ONLY)
    assert measured(desk) is None
    ids = [turn.article_id for turn in desk.work("甲", 50)]
    desk.queue("甲").turn()  # one that is being read is not held against the model
    rows, audit = made(desk).filter(pl.col("article_id").is_in(ids)), measured(desk)
    for figure, part in ((audit.all, rows), (audit.accepted, rows.filter(needs_review=False))):
        expected = binomtest(part["is_right"].sum(), part.height)
        assert (figure.articles, figure.accuracy) == (part.height, expected.statistic)
        interval = expected.proportion_ci(method="wilson")
        assert (figure.low, figure.high) == pytest.approx(interval, abs=1e-4)
    assert production_accuracy(desk.store, desk.settings).audit == audit
    assert chosen(desk.store)["chosen"].to_list() == ["audit"] * 50


def test_the_interval_covers_the_truth_while_the_doubtful_are_answered_first(desk):
    configure(desk.store.root, "[desk]\naudit_share = 0.4\n")
    truth, figures = made(desk)["is_right"].mean(), []
    for seed in range(10):
        draw_anew(desk, seed)
        desk.work("甲", 40)
        figures.append(measured(desk).all)
    assert 0.5 < truth < 0.95 and len({figure.accuracy for figure in figures}) > 3
    assert np.mean([figure.low <= truth <= figure.high for figure in figures]) >= 0.9


def test_skipping_the_errors_does_not_flatter_the_figure(desk):
    configure(desk.store.root, DRAWS_ONLY)
    right = set(made(desk).filter("is_right")["article_id"])
    turns = desk.work("甲", 60, say=lambda id: desk.truth[id] if id in right else None)
    hits, audit = sum(turn.article_id in right for turn in turns), measured(desk)
    assert hits < 60 and (audit.all.accuracy, audit.unanswered) == (hits / 60, 60 - hits)
    desk.work("乙", 60 - hits)
    assert (measured(desk).all.accuracy, measured(desk).unanswered) == (hits / 60, 0)


def test_the_night_weighs_the_draws_unless_many_were_skipped(desk):
    def weighed():
        labels = Plan.of(desk.store, desk.store.manifest(), desk.settings).labels
        return set(labels.filter(pl.col("audit_weight") > 0)["article_id"])

    configure(desk.store.root, "[desk]\naudit_share = 0\n")
    desk.work("甲", 5)
    assert weighed() == set()
    configure(desk.store.root, DRAWS_ONLY)
    turns = desk.work("甲", 10)
    assert weighed() >= {turn.article_id for turn in turns}
    desk.work("甲", 5, say=lambda _: None)
    assert weighed() == set()


def test_scoring_again_after_an_answer_does_not_change_the_draw(desk):
    first = dict(made(desk).select("article_id", "predicted").iter_rows())
    desk.arrive([{"article_id": id, "corrected_label": label} for id, label in desk.truth.items()])
    publish_another(desk.store.root)
    desk.score(again=True)
    assert desk.index().queue("甲").turn() is None
    assert measured(desk).all.accuracy == np.mean([first[id] == desk.truth[id] for id in first])


def test_a_groups_answer_judges_no_prediction(desk):
    configure(desk.store.root, DRAWS_ONLY)
    save_group_answer(desk.store, list(desk.truth), "其他", "甲", UTC)
    ids = [turn.article_id for turn in desk.index().work("乙", 10)]
    desk.work("乙", 1, say=lambda _: None)
    right, audit = made(desk).filter(pl.col("article_id").is_in(ids))["is_right"], measured(desk)
    assert (audit.drawn, audit.unanswered, audit.all.accuracy) == (11, 1, right.sum() / 11)


def test_answers_at_the_desk_do_not_fill_in_a_workbooks_audit(desk):
    configure(desk.store.root, "[desk]\naudit_share = 0\n")
    record_draw(desk.store, made(desk).with_columns(chosen=pl.lit("audit")), desk.new_path(".xlsx"))
    desk.work("甲", 20)
    assert production_accuracy(desk.store, desk.settings).audit is None


def test_the_gate_names_an_editor_whose_answers_do_harm(desk):
    desk.work("甲", 20)
    sport = invented(150, seed=2, labels=["体育"], noise=0)
    desk.arrive(without_labels(sport))
    with desk.store.database(write=True) as database:
        for row in sport:
            put_answer(database, article_id("", row["body"]), ["汽车"], "乙", datetime.now(UTC))
    train(desk.store.root)
    [problem] = [p for p in problems(desk.store.root) if p["kind"] == "held_back"]
    assert "editor://乙/" in problem["command"] and "甲" not in problem["command"]
    assert command(*shlex.split(problem["command"])[1:])[0] == 0
    assert "held_back" not in [p["kind"] for p in problems(desk.store.root)]
    assert {row["reviewed_by"] for row in desk.fed().values()} == {"甲", None}


def test_the_threshold_follows_the_desks_draws(desk):
    configure(desk.store.root, DRAWS_ONLY)
    desk.work("甲", 20)
    assert "20 answers from audits" in train(desk.store.root).basis
