"""The diagnosis judges as scoring decides: with parents, several labels and none."""

import numpy as np
import polars as pl
from support import invented, with_levels, with_several

from newsbayes.evaluation.diagnosis import diagnose
from newsbayes.evaluation.findings import answers, leading_findings
from newsbayes.evaluation.judged import Judged
from newsbayes.evaluation.targets import target_outcomes
from newsbayes.models.in_memory import article_tokens, fit_texts
from newsbayes.models.recipes import BayesOptions, Recipe, Targets
from newsbayes.text.spec import TextSpec
from newsbayes.training.baselines import baseline_predictions

KNOWN = ("汽车", "体育", "科技")


def fitted(rows, audited=None, **targets):
    texts, labels = ([row[name] for row in rows] for name in ("body", "label"))
    recipe = Recipe(bayes=BayesOptions(word_ngrams=1), targets=Targets(**targets))
    return fit_texts(texts, labels, recipe, TextSpec(), audited=audited)


def out_of_fold(fit):
    table = fit.sample.with_columns(
        file=pl.lit("news.csv"), position=0, rivals=pl.lit([], pl.List(pl.String))
    )
    return Judged("train", fit.model.card, table, fit.decisions, fit.held_out_model)


def outcome(judged, label):
    return next(found for found in target_outcomes(judged) if found.label == label)


def coarse(rows, keep):
    """With the parent's name alone on the articles of 产业, but for the first few."""
    return [
        row | {"label": "产业"} if "产业" in row["label"] and number >= keep else row
        for number, row in enumerate(with_levels(rows))
    ]


def test_a_parents_name_is_no_error_against_a_childs_precision_target():
    fit = fitted(coarse(invented(600, 1, noise=0.15), 300), precision={"产业/汽车": 0.9})
    found = outcome(out_of_fold(fit), "产业/汽车")
    assert found.reachable and found.achieved.value > 0.9
    assert (diagnose(out_of_fold(fit), {}).recalls_left["产业/汽车"][0] or 0) > 0.9


def test_an_article_that_is_filed_under_its_other_label_misses_no_recall_target():
    fit = fitted(with_several(600, 1, noise=0.15), recall={"汽车": 0.9})
    found = outcome(out_of_fold(fit), "汽车")
    assert found.reachable and found.achieved.value > 0.9


def test_a_target_that_changes_nothing_costs_nothing_beside_none():
    def crawl(count, seed):
        rows = invented(count, seed)
        return [row if row["label"] in KNOWN else row | {"label": "其他"} for row in rows]

    unlabelled = [row | {"label": None} for row in crawl(400, 2)]
    rows = [*crawl(100, 1), *invented(300, 0, KNOWN), *unlabelled]
    model = fitted(rows, [number < 100 for number in range(800)], recall={"汽车": 0.3}).model
    table = article_tokens(*zip(*(row.values() for row in crawl(600, 3)), strict=True), TextSpec())
    judged = Judged("evaluate", model.card, table, model.classify(table), lambda *_: model.linear)
    found = outcome(judged, "汽车")
    assert found.threshold is None and model.card.crawl.is_applied
    assert (found.before, found.cost_before) == (found.achieved.value, found.cost_after)


def test_a_recall_target_for_a_divided_parent_leaves_its_children_their_articles_on_a_crawl():
    labelled = coarse(invented(600, 1, KNOWN, noise=0.15), 300)
    crawl = [row | {"label": None} for row in invented(500, 2, noise=0.15)]
    model = fitted([*labelled, *crawl], recall={"产业": 0.9}).model
    made = model.predict([row["body"] for row in invented(200, 3, ("汽车",), noise=0.15)])
    assert model.card.foreign
    assert np.mean([one.predicted == "产业/汽车" for one in made]) > 0.9


def test_a_class_beside_every_subject_is_not_the_second_choice():
    rows = [row | {"label": [row["label"], "国内"]} for row in invented(300, 1, noise=0.5)]
    second = answers(diagnose(out_of_fold(fitted(rows)), {}))["blame"][1]
    assert second.kind == "second_choice" and second.values["share"] > 0.3


def test_a_parents_name_is_not_doubted_for_being_shared_out():
    found = diagnose(out_of_fold(fitted(coarse(invented(600, 1, noise=0.5), 200))), {})
    assert found.blamed_on("doubtful_label").filter(label="产业").height < 8


def test_a_class_beside_every_subject_is_not_the_baseline():
    rows = [row | {"label": [row["label"], "国内"]} for row in invented(300, 1, noise=0.5)]
    judged = out_of_fold(fitted(rows))
    found = diagnose(judged, baseline_predictions(judged, None, with_regression=False))
    assert found.baselines["majority_class"].accuracy.value < 0.3
    assert "beaten" not in [finding.kind for finding in leading_findings(found)]


def test_a_recall_target_for_a_divided_parent_is_its_childrens_alone():
    fit = fitted(coarse(invented(600, 1, noise=0.15), 300), recall={"产业": 0.8})
    found = {one.label: one.reachable for one in target_outcomes(out_of_fold(fit)) if one.label}
    assert found == {"产业/汽车": True, "产业/科技": True}
