"""Old models, reports and caches out of the workspace."""

from prefect import task

from newsbayes.operations import tidy as step
from newsbayes.settings import Settings
from newsbayes.tasks import TIMED
from newsbayes.training.plan import Plan


@task(task_run_name="tidy", **TIMED)
def tidy(plan: Plan, settings: Settings) -> None:
    step.tidy(plan, settings)
