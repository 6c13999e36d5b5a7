"""What a plan's model makes of articles that suggested no remedy."""

import polars as pl
from prefect import task

from newsbayes.scoring.predict import GivenRows
from newsbayes.settings import Settings
from newsbayes.study.remedy import predict_unseen
from newsbayes.tasks import TIMED
from newsbayes.training.counting.plan_counts import Counted
from newsbayes.training.plan import Plan


@task(name="estimate", task_run_name="estimate {plan.version}", **TIMED)
def predict(
    plan: Plan, settings: Settings, counted: Counted | None, given: GivenRows | None
) -> pl.DataFrame:
    return predict_unseen(plan, settings, counted, given)
