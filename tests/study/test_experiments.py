import html
import json

import numpy as np
import polars as pl
import pytest
from tokens import cross_validated

from newsbayes.errors import UserError
from newsbayes.features.views import WORDS
from newsbayes.models.in_memory import count_in_memory, fit_tokens
from newsbayes.models.recipes import PaperOptions, Recipe
from newsbayes.models.scorers.paper import Paper
from newsbayes.reports.study_report import write_study_report
from newsbayes.results.study import Study, best_of
from newsbayes.settings import load_settings
from newsbayes.study import paper_trials
from newsbayes.study.comparison import compare_classifiers
from newsbayes.study.paper_trials import classify
from newsbayes.study.splits import FINAL_FOLD, Split
from newsbayes.study.trials import run_trials
from newsbayes.text.spec import TextSpec
from newsbayes.text.tokens import segment

IS_FINAL = pl.col("fold") == FINAL_FOLD


@pytest.fixture(scope="module", autouse=True)
def short_vectors():
    """The real lengths would select every term of so few articles."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(paper_trials, "LENGTHS", (20, 100, 500))
        yield


@pytest.fixture(scope="module")
def study(splits):
    return compare_classifiers(
        splits, run_trials(splits.validation(), workers=2), Recipe(), workers=1
    )


def test_validation_scores_are_those_that_training_gives_out_of_fold(study, tokens, splits):
    trials = study.trials
    chosen = [trials.lengths[0], trials.lengths[-2], trials.parts_of_speech[4]]
    for trial in (*chosen, *trials.selectors[::3]):
        recipe = Recipe(name="paper", paper=trial.options)
        fit = cross_validated(tokens.filter(~IS_FINAL), recipe)
        right = fit.logits.argmax(axis=1) == fit.training.sample["class"].to_numpy()
        assert trial.accuracy == pytest.approx(right.mean()), trial
    assert len({trial.accuracy for trial in trials.selectors}) > 5


def test_the_winner_is_scored_as_the_model_that_training_makes(study, splits):
    split, recipe = splits.final(), Recipe(name="paper", paper=study.best)
    model = fit_tokens(split.train, recipe, TextSpec()).model
    right = model.linear.logits(split.test)[0].argmax(axis=1) == split.test["class"].to_numpy()
    winner = study.final_of("paper")
    assert winner.accuracy == pytest.approx(right.mean())
    assert winner.accuracy_interval[0] < winner.accuracy < winner.accuracy_interval[1]


def test_the_final_fold_chooses_nothing_and_teaches_no_classifier(study, tokens, split_up):
    names = sorted(set(tokens["label"]))
    wrong = pl.col("label").replace(names, np.roll(names, 1).tolist())
    splits = split_up(tokens.with_columns(label=pl.when(IS_FINAL).then(wrong).otherwise("label")))
    misled = compare_classifiers(
        splits, run_trials(splits.validation(), workers=1), Recipe(), workers=1
    )
    assert (misled.trials, misled.best) == (study.trials, study.best)
    for true, false in zip(study.final, misled.final, strict=True):
        assert false.accuracy < 0.2 < true.accuracy_interval[0], true.classifier


def test_batch_idf_discounts_a_word_that_fills_the_batch():
    train = segment(["猫", "狗"], TextSpec()).with_columns(label=pl.Series(["A", "B"]))
    counts = list(count_in_memory(train, ["A", "B"], [WORDS], (), 100).values())
    batch = Split(train, segment(["猫 猫 狗", "猫", "猫", "鱼"], TextSpec()), counts, ())
    paper = Paper.of(counts, PaperOptions(ngrams=1))
    assert classify(paper, batch.test_bags(1), "training")[0] == 0  # 2 log 2 > log 2
    assert classify(paper, batch.test_bags(1), "batch")[0] == 1  # 2 log 4/3 < log 4


def test_a_trial_with_batch_idf_never_wins(study):
    perfect = study.trials.parts_of_speech[-1].model_copy(update={"accuracy": 1.0})
    assert perfect.idf == "batch"
    trials = study.trials.model_copy(update={"parts_of_speech": (perfect,)})
    assert trials.winner().idf == "training"


def test_a_class_that_only_the_final_fold_has_is_simply_missed(tokens, split_up):
    few = tokens.head(100)
    label = pl.when(IS_FINAL).then(pl.lit("孤")).otherwise("label")
    splits = split_up(few.with_columns(label=label))
    study = compare_classifiers(
        splits, run_trials(splits.validation(), workers=1), Recipe(), workers=1
    )
    assert (
        study.final_of("nearest_neighbours").accuracy
        == study.final_of("minimum_distance").accuracy
        == 0
    )


def test_copies_that_leave_a_fold_empty_are_refused(tokens, split_up):
    with pytest.raises(UserError, match="more distinct articles"):
        split_up(tokens.filter(pl.col("fold") != 2))


def test_the_report_holds_the_data_and_keeps_a_class_name_as_text(study, tmp_path):
    name = "<img src=x onerror=alert(1)>"
    study = study.model_copy(update={"classes": (name, *study.classes[1:])})
    report = write_study_report(study, tmp_path / "report", tmp_path)
    page = report.page.read_text("utf-8")
    assert name not in page
    assert html.escape(name) in page
    assert page.count("data:image/svg+xml") == report.markdown.count("data:image/svg+xml") == 2
    assert Study(**json.loads((tmp_path / "report" / "study.json").read_bytes())) == study
    recipe = load_settings(tmp_path, snippet=report.settings).chosen_recipe()
    assert recipe == Recipe(name="paper", paper=study.best)


def test_a_held_out_folds_second_labels_teach_nothing(tokens, splits, split_up):
    others = pl.when(pl.col("label") != "体育").then(pl.lit(["体育"]))
    found, plain = (
        each.validation()[0].vocabularies[0].matrix("count").sum(axis=0)
        for each in (split_up(tokens.with_columns(other_labels=others)), splits)
    )
    assert found.tolist() == plain.tolist()


def test_a_parents_own_name_is_a_class_like_any_other_to_every_classifier(study, tokens, split_up):
    is_coarse = (pl.col("label") == "科技") & (pl.int_range(pl.len()) % 4 > 0)
    fine = pl.col("label").replace({"科技": "产业/科技", "军事": "产业/军事"})
    rows = tokens.filter(pl.col("label") != "汽车")
    splits = split_up(
        rows.with_columns(label=pl.when(is_coarse).then(pl.lit("产业")).otherwise(fine))
    )
    found = compare_classifiers(splits, study.trials, Recipe(), workers=1)
    assert best_of(found.final).classifier == "bayes"
