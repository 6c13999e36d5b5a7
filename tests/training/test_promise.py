"""The promise on the crawl, as a workspace's nights and days keep it. The news is invented."""

from datetime import UTC, datetime, timedelta
from unittest.mock import patch

import polars as pl
import pytest
from newsroom import Newsroom
from support import command, configure, invented, problems, train, without_labels, write_jsonl

from newsbayes import NewsClassifier, load_model
from newsbayes.fingerprint import article_id
from newsbayes.labels.audit import audit_population, draw_audit
from newsbayes.labels.classes import ClassList
from newsbayes.labels.draws import record_draw
from newsbayes.reports.summaries.train_summary import narrate_train
from newsbayes.training.plan import Plan
from newsbayes.workspace.versions import read_out_of_fold

KNOWN, FOREIGN = ("汽车", "体育", "科技"), ("军事", "娱乐")
LABELLED = invented(900, 0, KNOWN, noise=0.15)
CRAWL = invented(600, 1, KNOWN + FOREIGN, noise=0.15)
TRUTH = {article_id("", r["body"]): r["label"] if r["label"] in KNOWN else "无" for r in CRAWL}
SETTINGS = '[bayes]\nword_ngrams = 1\n[labels]\nnone = "无"'


@pytest.fixture
def room(tmp_path):
    """A live model of three classes, which has scored a crawl of five."""
    configure(tmp_path / "w", SETTINGS)
    train(tmp_path / "w", write_jsonl(tmp_path / "labelled.jsonl", LABELLED))
    room = Newsroom(tmp_path / "w")
    room.arrive(without_labels(CRAWL))
    room.score()
    return room


def filled_in(room, count, keep=lambda row: True):
    drawn = draw_audit(audit_population(room.store, ClassList(none="无")), count, seed=0)
    record_draw(room.store, drawn, file := room.new_path(".jsonl"))
    ids = [row["article_id"] for row in drawn.to_dicts() if keep(row)]
    return write_jsonl(file, [{"article_id": id, "corrected_label": TRUTH[id]} for id in ids])


def open_problems(room):
    return {problem["kind"]: problem for problem in problems(room.store.root)}


def plan(room):
    return Plan.of(room.store, room.store.manifest(), room.settings)


def test_an_unlike_crawl_asks_for_one_audit_which_settles_it(room):
    root, first = room.store.root, load_model(room.store.root).version
    night = train(root)
    assert night.promoted and "a guess until it is audited" in night.basis
    assert "review --audit 300" in open_problems(room)["needs_audit"]["command"]

    room.ingest(filled_in(room, 150))
    [(kind, failed)] = open_problems(room).items()
    assert kind == "low_accuracy" and " train" in failed["command"]
    assert first in failed["message"] and "subjects that no class has" in failed["message"]

    night = train(root)
    assert night.promoted and "150 answers" in night.basis
    assert "review --audit" in open_problems(room)["low_accuracy"]["command"]
    status, page = command("status", "-w", root)[1], (root / "reports/index.html").read_text()
    assert all(night.basis in text and f"by {first}" in text for text in (status, page))
    assert train(root).state == "Nothing new"


def test_a_night_that_reads_the_audit_makes_the_estimators_model(room):
    file = filled_in(room, 150)
    train(room.store.root, file)
    answers = dict(pl.read_ndjson(file).iter_rows())
    labels = [answers.get(article_id("", row["body"])) for row in CRAWL]
    classifier = NewsClassifier(word_ngrams=1, none="无").fit(
        [row["body"] for row in LABELLED + CRAWL],
        [row["label"] for row in LABELLED] + labels,
        audited=[False] * len(LABELLED) + [label is not None for label in labels],
    )
    fresh = [row["body"] for row in invented(50, 2)]
    assert classifier.model_.predict(fresh) == load_model(room.store.root).predict(fresh)
    assert "无" in classifier.predict(fresh)


def test_an_audit_of_corrections_alone_does_not_move_the_threshold(room):
    room.ingest(filled_in(room, 150, lambda row: row["predicted"] != TRUTH[row["article_id"]]))
    found = plan(room)
    assert "无" in found.classes and found.labels["audit_weight"].sum() == 0


def test_answers_age_as_later_news_arrives(room):
    room.ingest(filled_in(room, 20))
    assert plan(room).labels["audit_weight"].sum() == 20
    with patch("newsbayes.intake.ingest.datetime", wraps=datetime) as clock:
        clock.now.return_value = datetime.now(UTC) + timedelta(days=14)
        room.arrive(without_labels(later := invented(2000, 3)))
    found = plan(room)
    assert found.labels["audit_weight"].sum() == 10
    assert set(found.crawl["article_id"]) == {article_id("", row["body"]) for row in later}


def test_rows_that_share_an_address_or_a_title_stay_in_one_fold(tmp_path):
    shared = [{"url": f"https://example.com/{n // 2}"} for n in range(40)]
    shared += [{"title": f"第{n // 2}题"} for n in range(40)]
    rows = [row | cells for row, cells in zip(LABELLED, shared, strict=False)]
    night = train(tmp_path / "w", write_jsonl(tmp_path / "news.jsonl", rows))
    scored = read_out_of_fold(Newsroom(tmp_path / "w").store, night.model_version)
    fold_of = dict(scored.select("article_id", "fold").iter_rows())
    folds = [fold_of[article_id(row.get("title", ""), row["body"])] for row in rows]
    assert folds[::2] == folds[1::2] and len(set(folds)) == 5


def test_a_weak_night_names_the_labels_that_do_not_follow_from_the_text(tmp_path):
    rows = [row | {"label": ("首页", "要闻")[n % 2]} for n, row in enumerate(LABELLED[:400])]
    night = train(tmp_path / "w", write_jsonl(tmp_path / "news.jsonl", rows))
    [step] = narrate_train(night, tmp_path / "w").steps
    assert "do not follow from the text" in step.text and "首页" in step.text
