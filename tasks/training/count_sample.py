"""The terms of the articles that are scored out of fold."""

from collections.abc import Mapping

import polars as pl
from prefect import task

from newsbayes.features.sample_counts import Totals
from newsbayes.features.views import View
from newsbayes.settings import Settings
from newsbayes.tasks import TIMED
from newsbayes.training.counting.plan_counts import Counted, count_plan
from newsbayes.training.plan import Plan


@task(name="count", task_run_name="count the sample", **TIMED)
def count_sample(
    plan: Plan, index: pl.DataFrame, totals: Mapping[View, Totals] | None, settings: Settings
) -> Counted:
    return count_plan(plan, index, totals, settings.worker_count())
