"""From counts to a candidate model."""

from prefect import task

from newsbayes.settings import Settings
from newsbayes.tasks import TIMED
from newsbayes.training import estimate as step
from newsbayes.training.counting.plan_counts import Counted
from newsbayes.training.estimate import Candidate
from newsbayes.training.plan import Plan


@task(task_run_name="estimate {plan.version}", **TIMED)
def estimate(plan: Plan, counted: Counted, settings: Settings) -> Candidate:
    return step.estimate(plan, settings.worker_count(), counted)
