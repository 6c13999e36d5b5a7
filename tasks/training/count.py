"""The terms of one batch of articles that enter or leave an archive's totals."""

from prefect import task

from newsbayes.tasks import TASK
from newsbayes.training.counting import count as step
from newsbayes.training.counting.count import Part
from newsbayes.workspace.cache.totals_cache import TotalsCache


@task(task_run_name="count {part.rows.height:,} articles", **TASK)
def count(part: Part, cache: TotalsCache) -> None:
    step.count(part, cache)
