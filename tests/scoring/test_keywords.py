"""The texts here are model-written."""

import json
from dataclasses import replace
from functools import partial

import polars as pl
import pytest
from newsroom import Newsroom, publish_another
from support import write_jsonl

from newsbayes import NewsClassifier
from newsbayes.operations.given_files import score_files
from newsbayes.operations.workers import LocalWorkers
from newsbayes.scoring import predict
from newsbayes.scoring.keywords import keywords_of
from newsbayes.text.tokens import segment
from newsbayes.workspace.predictions import predictions

TEXT = "火箭，发射，卫星，卫星进入轨道。"
WORDS = ["卫星", "火箭", "发射", "进入", "轨道"]


@pytest.fixture(scope="module")
def model():
    texts = [f"{team}球队比赛{n}" for n in range(6) for team in ("北京", "上海")]
    texts += [f"股票市场比赛{n}" for n in range(12)]
    return NewsClassifier().fit(texts, ["体育"] * 12 + ["财经"] * 12).model_


def keywords(model, *texts):
    given = pl.Series(texts, dtype=pl.String)
    return keywords_of(model, segment(texts, model.card.text), given).to_list()


def test_frequent_rare_and_early_words_lead(model):
    assert keywords(model, "比赛，球队，北京") == [["北京", "球队", "比赛"]]
    assert keywords(model, "比赛，球队，球队，球队，北京") == [["球队", "北京", "比赛"]]
    assert keywords(model, f"{TEXT}天线展开。") == [WORDS]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("他们非常高兴地在2024年买了3.5%的车", set()),
        ("臺灣發射了衛星", {"臺灣", "發射", "衛星"}),
        ("iPhone，ＮＢＡ，GPT-4，AT&T，Beyoncé", {"iPhone", "ＮＢＡ", "GPT-4", "AT&T", "Beyoncé"}),
        ("<p class='nba'>火箭&nbsp;<b>卫星</b></p> www.example.com", {"火箭", "卫星"}),
        ("5月6日电（记者王晓明）火箭发射。责任编辑：李建国", {"火箭", "发射"}),
    ],
)
def test_they_are_whole_nouns_names_and_verbs_as_the_text_spells_them(model, text, expected):
    assert set(keywords(model, text)[0]) == expected


def test_an_articles_keywords_do_not_depend_on_the_others(model):
    texts = ["", TEXT, "。", "NBA球队", "天线" + "。" * 2_000_000, "臺灣", "！"]
    assert keywords(model, *texts) == [keywords(model, text)[0] for text in texts]
    assert keywords(model) == []


def test_a_model_without_single_words_gives_them_too(model):
    views = [part for part in model.linear.views if part.view.unit == "char"]
    assert keywords(replace(model, linear=replace(model.linear, views=views)), TEXT) == [WORDS]


def test_they_reach_predictions_and_the_feed_beside_the_rows_own(trained):
    room = Newsroom(trained)
    room.arrive([{"id": "a", "title": "衛星", "body": "NASA", "keywords": "航天,新闻"}])
    for again in (False, True):
        room.score(again=again)
        (row,) = (row for row in room.feed()[0] if row["source_id"] == "a")
        assert (set(row["keywords"]), row["input_keywords"]) == ({"衛星", "NASA"}, "航天,新闻")
        assert predictions(room.store).collect()["keywords"].to_list() == [row["keywords"]]
        publish_another(trained, f"another-{again}")
    assert row["model_version"] == "another-False"


def test_an_output_has_them_beside_the_files_own(trained, tmp_path):
    room, output = Newsroom(trained), tmp_path / "out.csv"
    rows = [{"body": "", "keywords": "空"}, {"body": "衛星", "keywords": "航天"}]
    given = [write_jsonl(tmp_path / "in.jsonl", rows)]
    score_files(
        room.store,
        room.settings,
        partial(LocalWorkers(room.settings).map, predict.label),
        given,
        output,
    )
    table = pl.read_csv(output)
    assert table["input_keywords"].to_list() == ["空", "航天"]
    assert table["keywords"][0] is None and json.loads(table["keywords"][1]) == ["衛星"]
