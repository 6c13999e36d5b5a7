"""The best settings against other classifiers."""

from prefect import task

from newsbayes.models.recipes import Recipe
from newsbayes.results.study import Study, Trials
from newsbayes.settings import Settings
from newsbayes.study.comparison import compare_classifiers
from newsbayes.study.splits import Splits
from newsbayes.tasks import TIMED


@task(task_run_name="compare classifiers on the final fold", **TIMED)
def compare(splits: Splits, trials: Trials, reference: Recipe, settings: Settings) -> Study:
    return compare_classifiers(splits, trials, reference, settings.worker_count())
