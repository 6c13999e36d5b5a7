"""The tasks of a study. They share its counts in memory, and so stay in the flow's process."""

from prefect.artifacts import create_markdown_artifact

from newsbayes.recipes import Recipe
from newsbayes.reports.study_report import StudyReport, write_study_report
from newsbayes.store.report_folders import new_report_folder
from newsbayes.store.workspace import Workspace
from newsbayes.study.comparison import conclude
from newsbayes.study.plan import StudyPlan
from newsbayes.study.results import Study, Trials
from newsbayes.study.splits import Splits
from newsbayes.study.trials import run_trials
from newsbayes.tasks.step import step


@step("split", "split and count the sample")
def split_sample(plan: StudyPlan) -> Splits:
    return Splits(plan.sample(), plan.classes, plan.text.stop_words, plan.recipe.bounds)


@step("try settings", "try settings on the validation folds")
def try_settings(splits: Splits, workers: int) -> Trials:
    return run_trials(splits.validation(), workers=workers)


@step("compare", "compare classifiers on the final fold")
def compare_classifiers(splits: Splits, trials: Trials, reference: Recipe, workers: int) -> Study:
    return conclude(splits, trials, reference, workers=workers)


@step("report", "write the study's report")
def report_study(workspace: Workspace, study: Study) -> StudyReport:
    report = write_study_report(study, new_report_folder(workspace, "study", "paper"))
    key = f"{workspace.slug}-study-report"
    create_markdown_artifact(report.markdown, key=key, description="Parameter study")
    return report
