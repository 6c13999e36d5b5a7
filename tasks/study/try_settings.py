"""The paper's experiments."""

from prefect import task

from newsbayes.results.study import Trials
from newsbayes.settings import Settings
from newsbayes.study import stages
from newsbayes.study.splits import Splits
from newsbayes.tasks import TIMED


@task(name="try", task_run_name="try settings on the validation folds", **TIMED)
def try_settings(splits: Splits, settings: Settings) -> Trials:
    return stages.try_settings(splits, settings.worker_count())
