import json
from datetime import date

import openpyxl
import polars as pl
import pytest
from newsroom import Newsroom, crawl, publish_another
from sklearn.metrics import accuracy_score, f1_score
from support import (
    cli,
    command,
    command_json,
    configure,
    ending,
    invented,
    run,
    sample,
    snapshot,
    train,
    without_labels,
    write_jsonl,
)

from newsbayes import UserError, load_model
from newsbayes.fingerprint import article_id
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.predictions import all_predictions, prediction_files


def stored(workspace):
    return pl.read_parquet(workspace / "predictions", hive_partitioning=True)


def test_every_waiting_article_is_scored_once(trained):
    news = sample("unlabelled")
    write_jsonl(trained / "inbox" / "monday.jsonl", [*news[:12], *without_labels(sample()[:5])])
    run("ingest", trained)
    write_jsonl(trained / "inbox" / "tuesday.jsonl", news[8:])
    day = date(2026, 3, 5)
    assert run("score", trained, date=day).scored == 20
    again = run("score", trained, date=day)
    assert (again.state, again.scored) == ("Nothing new", 0)
    assert run("score", trained, date=date(2026, 3, 6)).state == "Empty inbox"

    expected = load_model(trained).predict([f"{row['title']}\n{row['body']}" for row in news])
    assert set(stored(trained).select("title", "predicted", "confidence", "date").rows()) == {
        (row["title"], p.predicted, p.confidence, day)
        for row, p in zip(news, expected, strict=True)
    }
    assert train(trained).state == "Nothing new"  # predictions never become labels


def test_drift_is_flagged_with_its_new_words_and_an_ordinary_day_is_not(tmp_path):
    workspace = tmp_path / "w"
    train(workspace, write_jsonl(tmp_path / "archive.jsonl", invented(400, seed=0)))

    def day(name, articles):
        write_jsonl(workspace / "inbox" / name, without_labels(articles))
        return run("score", workspace, date=date(2026, 3, 1 + "abc".index(name[0])))

    ordinary = day("a.jsonl", invented(200, seed=1))
    assert ordinary.state == "Scored"
    assert ordinary.drift.unseen_words == pytest.approx(1, abs=0.2)
    lopsided = day("b.jsonl", invented(200, seed=2, labels=("体育",)))
    assert lopsided.state == "Drift" and "体育 went from" in lopsided.drift.alarms[0]
    novel = day(
        "c.jsonl", [{"body": f"猴痘，疫苗，{row['body']}"} for row in invented(200, seed=3)]
    )
    assert novel.drift.alarms[0].startswith("Unseen words")
    assert "疫苗" in [entry.word for entry in novel.drift.new_words[:3]]


def test_a_correction_in_the_workbook_reaches_the_next_model(trained):
    configure(trained, "[labels]\nmin_articles = 1")
    write_jsonl(trained / "inbox" / "new.jsonl", sample("unlabelled"))
    doubtful = run("score", trained).needs_review
    exported = command_json("review", "-w", trained)
    assert exported["exported"] == doubtful > 1
    workbook = openpyxl.load_workbook(exported["output"])
    sheet = workbook.active
    assert [cell.value for cell in workbook["choices"]["A"]] == [
        *load_model(trained).classes,
        "其他",
    ]
    assert sheet["A1"].value == "corrected_label" and sheet.data_validations.count == 2
    sheet["A2"] = "生活"
    corrected = dict(zip((c.value for c in sheet[1]), (c.value for c in sheet[2]), strict=True))
    workbook.save(trained / "inbox" / "corrected.xlsx")

    result = train(trained)
    assert (result.ingest.updated, result.ingest.added, result.articles) == (1, 0, 201)
    labels = pl.read_parquet(trained / "models" / load_model(trained).version / "training.parquet")
    assert labels.filter(label="生活")["article_id"].to_list() == [corrected["article_id"]]
    assert command_json("status", "-w", trained)["needs_review"] == doubtful - 1


def test_an_output_has_a_row_for_each_input_row_and_nothing_is_stored(trained, tmp_path):
    source = tmp_path / "in.csv"
    source.write_text(
        "编号,正文,confidence\n007,球队在联赛中夺冠,高\n008,？！,低\n009,球队在联赛中夺冠,\n",
        "gb18030",
    )
    before = snapshot(trained)
    result = run("score_files", trained, paths=[source], output=tmp_path / "out.parquet")
    table = pl.read_parquet(tmp_path / "out.parquet")
    assert (result.scored, result.unlabelled) == (2, 1) and snapshot(trained) == before
    assert table.select("编号", "input_confidence", "predicted", "reason").rows()[:2] == [
        ("007", "高", "体育", None),
        ("008", "低", None, "nothing but punctuation"),
    ]
    assert table["article_id"][2] == article_id("", "球队在联赛中夺冠")


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl"])
def test_our_exports_read_back_to_the_same_predictions(trained, tmp_path, suffix):
    news = [*sample("unlabelled"), {"title": "=1+1 球队夺冠", "body": "<p>ＡＢ國際比賽</p>"}]
    source, first, second = (
        write_jsonl(tmp_path / "in.jsonl", news),
        tmp_path / f"a{suffix}",
        tmp_path / "b.parquet",
    )
    run("score_files", trained, paths=[source], output=first)
    run("score_files", trained, paths=[first], output=second)
    expected = load_model(trained).predict([f"{row['title']}\n{row['body']}" for row in news])
    assert pl.read_parquet(second)["confidence"].to_list() == [p.confidence for p in expected]


def test_evaluate_counts_every_row_and_tells_copies_apart(trained, tmp_path):
    fresh = [*invented(100, seed=7, noise=0.6), {"body": "天气晴朗适合出游", "label": "旅游"}]
    seen = [
        {"body": f"{row['title']}。{row['body']}（完）", "label": row["label"]}
        for row in sample()[:20]
    ]
    rows = [*fresh, *fresh[:5], *seen]
    path = write_jsonl(tmp_path / "test.jsonl", [*rows, {"body": "没有标签"}])
    result = run("evaluate", trained, paths=[path])
    true = [row["label"] for row in rows]
    predicted = [p.predicted for p in load_model(trained).predict([row["body"] for row in rows])]
    assert (result.articles, result.left_out, result.copies_of_training) == (126, 1, 20)
    assert result.accuracy == pytest.approx(accuracy_score(true, predicted))
    assert result.macro_f1 == pytest.approx(f1_score(true, predicted, average="macro"))
    assert result.accuracy_without_copies == pytest.approx(
        accuracy_score(true[:106], predicted[:106])
    )
    assert train(trained).state == "Nothing new"


def test_a_model_scores_with_its_own_engine_and_not_todays_settings(tmp_path):
    workspace, news = tmp_path / "w", sample("unlabelled")
    configure(workspace, '[text]\nengine = "jieba"')
    assert train(workspace, write_jsonl(tmp_path / "news.jsonl", sample())).accuracy > 0.75
    model = load_model(workspace)
    assert model.card.text.engine == "jieba"

    (workspace / "stop.txt").write_text("\n".join(row["title"][:2] for row in news), "utf-8")
    configure(workspace, '[text]\nengine = "rjieba"\nstop_words = "stop.txt"')
    write_jsonl(workspace / "inbox" / "new.jsonl", news)
    run("score", workspace)
    expected = model.predict([f"{row['title']}\n{row['body']}" for row in news])
    assert sorted(stored(workspace)["confidence"]) == sorted(p.confidence for p in expected)


def test_the_inbox_was_not_empty_if_the_night_read_it_first(trained):
    assert run("score", trained).state == "Empty inbox"
    write_jsonl(trained / "inbox" / "labelled.jsonl", invented(10, seed=0))
    run("ingest", trained)
    assert run("score", trained).state == "Nothing new"


def test_score_again_replaces_a_range_of_days_and_keeps_the_history(trained):
    store, days = Workspace.at(trained), [date(2026, 3, day) for day in (1, 2, 3)]
    room, first = Newsroom(trained), load_model(trained).version
    for day in days:
        room.arrive(crawl(10, seed=day.day))
        room.score(day)
    before = stored(trained)
    assert run("score", trained, again=True).state == "Nothing new"
    publish_another(trained)

    result = run("score", trained, again=True, first_day=days[1], last_day=days[1])
    assert (result.state, result.scored, result.rescored, result.changed) == ("Scored", 10, 10, 10)
    versions = stored(trained).select("date", "model_version").unique().sort("date").rows()
    assert versions == list(zip(days, (first, "another", first), strict=True))
    assert run("score", trained, again=True).rescored == 20

    now = stored(trained)
    assert now.schema == before.schema
    assert now.select("article_id", "date").equals(before.select("article_id", "date"))
    bodies = [row["body"] for day in days for row in crawl(10, seed=day.day)]
    expected = [guess.predicted for guess in load_model(trained).predict(bodies)]
    ids = [article_id("", body) for body in bodies]
    assert dict(now.select("article_id", "predicted").rows()) == dict(
        zip(ids, expected, strict=True)
    )
    history = all_predictions(store).collect().select(before.columns)
    assert history.height == 60 and sorted(history.head(30).rows()) == sorted(before.rows())


def test_a_rescore_that_was_killed_loses_and_repeats_nothing(trained):
    room = Newsroom(trained)
    room.arrive(crawl(10, seed=1))
    room.score()
    (file,) = prediction_files(room.store)
    old = file.read_bytes()
    publish_another(trained)
    room.score(again=True)
    file.write_bytes(old)  # the history was written, and the file not yet replaced
    assert all_predictions(room.store).collect().height == 10
    room.score(again=True)
    assert all_predictions(room.store).collect().height == 20


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--from", "2026-03-01"], "Add --again"),
        (["--again", "--from", "2026-03-02", "--to", "2026-03-01"], "Swap them"),
        (["--again", ".", "--output", "out.csv"], "inbox only"),
    ],
)
def test_a_slip_in_the_flags_is_refused(trained_once, flags, cause):
    with pytest.raises(UserError, match=cause):
        command("score", *flags, "-w", trained_once)


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_truncated_prediction_file_is_named_and_the_way_out_works(trained, kept):
    room = Newsroom(trained)
    room.arrive(crawl(10, seed=1))
    room.score()
    before, (file,) = stored(trained).drop("date"), prediction_files(room.store)
    file.write_bytes(file.read_bytes()[: int(kept * file.stat().st_size)])
    with pytest.raises(UserError, match=f"(?s){file.name}.*newsbayes check"):
        run("score", trained)
    assert command("check", "--repair", "-w", trained)[0] == 0
    assert run("score", trained).scored == 10 and stored(trained).drop("date").equals(before)


def test_nested_objects_come_back_as_they_came(trained_once, tmp_path):
    rows = [
        {"body": "球队夺冠", "meta": {"tags": ["体育", 1], "site": {"id": 7}}},
        {"body": "新车上市", "meta": [{"other": None}]},
    ]
    source, output = write_jsonl(tmp_path / "in.jsonl", rows), tmp_path / "out.jsonl"
    run("score_files", trained_once, paths=[source], output=output)
    written = map(json.loads, output.read_text("utf-8").splitlines())
    assert [row["meta"] for row in written] == [row["meta"] for row in rows]


def test_score_output_imports_nothing_that_it_does_not_use(trained_once, tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", sample("unlabelled"))
    arguments = ("score", source, "-o", tmp_path / "out.csv", "-w", trained_once)
    done = cli(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1", "PREFECT_API_URL": ""})
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "labelled 20 articles" in done.stdout and "polars" in loaded
    heavy = {"prefect", "sklearn", "matplotlib", "sqlalchemy", "scipy.optimize", "xlsxwriter"}
    assert not loaded & heavy


def test_what_a_reader_guessed_of_a_given_file_is_told(trained_once, tmp_path):
    source = tmp_path / "headlines.txt"
    source.write_text("\n".join(row["title"] for row in sample()), "utf-8")
    result, summary = ending("score_files", trained_once, paths=[source], output=tmp_path / "o.csv")
    assert result.scored == 1 and result.notices[0].message in summary.text()
