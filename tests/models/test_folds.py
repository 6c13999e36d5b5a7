import random

import numpy as np
import polars as pl
import pytest
from support import invented, sample
from tokens import labelled_tokens

from newsbayes.features.sketches import copy_groups, regrouped
from newsbayes.models.folds import assign_folds, with_links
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


def test_articles_that_share_an_address_or_a_title_share_a_fold():
    table = labelled_tokens(invented(100, seed=0)).drop("group", "fold", "in_sample")
    number = pl.int_range(pl.len())
    rows = table.select(
        "article_id",
        url=pl.when(number < 20).then(number // 2).cast(pl.String),
        # The second and third share a title, which joins two addresses. Fifty have a site's name.
        title=pl.when(number.is_in([1, 2]))
        .then(pl.lit("题"))
        .when(number >= 50)
        .then(pl.lit("新闻网"))
        .otherwise(pl.lit("")),
    )
    index = assign_folds(with_links(table, rows), Recipe())
    groups = index.group_by("group").agg(pl.len(), pl.col("fold").n_unique())
    assert sorted(groups["len"]) == [*[1] * 80, *[2] * 8, 4] and set(groups["fold"]) == {1}


def test_an_audits_answers_enter_a_bounded_sample_first():
    table = labelled_tokens(invented(100, seed=0)).drop("group", "fold", "in_sample")
    table = table.with_columns(audit_weight=(pl.int_range(pl.len()) % 10 == 0) * 1.0)
    index = assign_folds(table, Recipe(bounds=Bounds(sample_articles=20)))
    assert index["in_sample"].sum() == 20 and index.filter(audit_weight=1)["in_sample"].all()


@pytest.mark.parametrize("seed", range(10))
def test_groups_that_are_kept_up_are_those_made_anew(seed):
    """Crowded buckets, in which a row that comes between two others can part them."""
    generator = np.random.default_rng(seed)
    stories = generator.integers(0, 2**16, (60, 64), np.uint16)
    stories[:30, :4] = 0
    every = stories[generator.integers(0, 60, 400)]
    is_edited = generator.random(every.shape) < 0.25
    every[is_edited] = generator.integers(0, 2**16, is_edited.sum())
    was = generator.random(400) < 0.7
    is_there = was ^ (generator.random(400) < 0.03)
    now = np.where(is_there, np.cumsum(is_there) - 1, -1)[was]
    found = regrouped(every[is_there], every[was], copy_groups(every[was]), now)
    assert np.array_equal(found, copy_groups(every[is_there]))
    assert 60 < len(set(found)) < is_there.sum()
