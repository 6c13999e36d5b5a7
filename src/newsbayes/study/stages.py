"""The stages of a study, which share its counts in memory."""

from newsbayes.models.recipes import Recipe
from newsbayes.reports.study_report import StudyReport, write_study_report
from newsbayes.results.study import Study, Trials
from newsbayes.store.report_folders import new_report_folder
from newsbayes.store.workspace import Workspace
from newsbayes.study.comparison import conclude
from newsbayes.study.plan import StudyPlan
from newsbayes.study.splits import Splits
from newsbayes.study.trials import run_trials


def split_sample(plan: StudyPlan) -> Splits:
    return Splits(plan.sample(), plan.classes, plan.text.stop_words, plan.recipe.bounds)


def try_settings(splits: Splits, workers: int) -> Trials:
    return run_trials(splits.validation(), workers=workers)


def compare_classifiers(splits: Splits, trials: Trials, reference: Recipe, workers: int) -> Study:
    return conclude(splits, trials, reference, workers=workers)


def report_study(workspace: Workspace, study: Study) -> StudyReport:
    return write_study_report(study, new_report_folder(workspace, "study", "paper"))
