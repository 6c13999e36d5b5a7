import random

import polars as pl
from support import invented

from newsbayes.evaluation.weakness import weakness
from newsbayes.models.in_memory import fit_texts
from newsbayes.models.recipes import BayesOptions, Recipe
from newsbayes.text.spec import TextSpec


def out_of_fold(rows):
    texts, labels = ([row[name] for row in rows] for name in ("body", "label"))
    fit = fit_texts(texts, labels, Recipe(bayes=BayesOptions(char_ngrams=0)), TextSpec())
    predicted = pl.Series(fit.model.classes).gather(fit.decisions.predicted)
    return fit.sample.select("label", predicted=predicted)


def test_channels_that_hold_every_subject_are_named():
    rows, luck = invented(500, seed=0, noise=0.2), random.Random(0)
    for row in rows[:150]:
        row["label"] = luck.choice(["首页", "要闻", "滚动", "热点"])
    table = out_of_fold(rows)
    found = weakness(table, table, "其他")
    assert found.cause == "labels" and set(found.classes) <= {"首页", "要闻", "滚动", "热点"}
    assert len(found.classes) >= 3


def test_a_few_labels_are_not_blamed_for_being_wrong():
    table = out_of_fold(invented(30, seed=0, noise=0.5))
    found = weakness(table, table, "其他")
    assert found.cause == "few_labels" and found.explained == found.errors > 5


def test_an_audit_whose_errors_have_no_class_shows_foreign_subjects():
    table = pl.DataFrame({"label": ["甲", "乙"] * 50, "predicted": ["甲", "乙"] * 50})
    audit = pl.DataFrame({"label": ["其他", "丙", "乙", "甲"], "predicted": ["甲"] * 4})
    found = weakness(table, audit, "其他")
    assert (found.cause, found.explained, found.errors) == ("foreign", 2, 3)
