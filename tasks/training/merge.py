"""Counted batches into one view's totals."""

from prefect import task

from newsbayes.tasks import TASK
from newsbayes.training.counting import merge as step
from newsbayes.training.counting.merge import Merge
from newsbayes.workspace.cache.totals_cache import TotalsCache


@task(task_run_name="merge {change.view.name}", **TASK)
def merge(change: Merge, cache: TotalsCache) -> None:
    step.merge(change, cache)
