import random

import polars as pl
from support import invented, sample
from tokens import labelled_tokens

from newsbayes.models.recipes import Bounds, Recipe

STORIES = [
    {"body": "".join(row["body"] for row in sample()[start : start + 4]), "label": "新闻"}
    for start in range(0, 200, 4)
]


def test_edited_copies_share_a_group_and_a_fold_in_any_order():
    copies = [
        {
            "body": f"本报讯（记者）{story['body'][:90]}据悉{story['body'][93:]}责任编辑：周远",
            "label": "副本",
        }
        for story in STORIES
    ]
    articles = [*STORIES, *copies]
    table = labelled_tokens(articles)
    groups = table.group_by("group").agg(pl.col("label").sort(), pl.col("fold").n_unique())
    assert groups["label"].to_list() == [["副本", "新闻"]] * len(STORIES)
    assert set(groups["fold"]) == {1} and set(table["fold"]) == {0, 1, 2, 3, 4}
    random.Random(0).shuffle(articles)
    assert labelled_tokens(articles).equals(table)


def test_headlines_are_copies_only_when_their_letters_are_the_same():
    headlines = [
        "沪指今日上涨百分之一",
        "沪指今日下跌百分之一",
        "沪指今日上涨百分之二",
        "沪指：今日上涨百分之一！",
    ]
    table = labelled_tokens([{"body": text, "label": str(n)} for n, text in enumerate(headlines)])
    groups = table.group_by("group").agg(pl.col("label").sort())["label"].to_list()
    assert sorted(groups) == [["0", "3"], ["1"], ["2"]]


def test_the_sample_is_bounded_and_a_larger_archive_only_displaces_members():
    recipe = Recipe(bounds=Bounds(sample_articles=100))
    articles = invented(400, seed=0)
    before, after = (labelled_tokens(articles[:count], recipe) for count in (300, 400))
    assert before["in_sample"].sum() == after["in_sample"].sum() == 100
    outside = before.filter(~pl.col("in_sample"))["article_id"]
    assert not after.filter("in_sample")["article_id"].is_in(outside.implode()).any()
