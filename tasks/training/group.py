"""Copies of one story into one group, and groups into folds."""

import polars as pl
from prefect import task

from newsbayes.tasks import TIMED
from newsbayes.training.plan import Plan
from newsbayes.training.sample import training_index


@task(task_run_name="group copies", **TIMED)
def group(plan: Plan) -> pl.DataFrame:
    return training_index(plan)
