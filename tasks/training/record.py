"""The night's result, and its line in the journal."""

from prefect import task

from newsbayes.results.ingest import IngestResult
from newsbayes.results.train import TrainResult
from newsbayes.settings import Settings
from newsbayes.tasks import TIMED
from newsbayes.training import record as step
from newsbayes.training.plan import Plan
from newsbayes.training.record import Work
from newsbayes.workspace.registry import live_version


@task(task_run_name="record", **TIMED)
def record(plan: Plan, settings: Settings, ingested: IngestResult, work: Work) -> TrainResult:
    live_version(plan.workspace)  # a night that leaves no model live has failed
    result = step.record(plan, settings, ingested, work)
    # The timings have this key even for an archive that is too small to keep totals.
    return result.model_copy(update={"seconds": {"merge": 0.0}})
