"""The sample's terms, in validation folds and a final one."""

from prefect import task

from newsbayes.study.splits import Splits
from newsbayes.study.stages import split_sample
from newsbayes.tasks import TIMED
from newsbayes.training.plan import Plan


@task(name="count", task_run_name="count the sample", **TIMED)
def split(plan: Plan) -> Splits:
    return split_sample(plan)
