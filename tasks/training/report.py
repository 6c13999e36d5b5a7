"""The candidate's error report."""

from prefect import task

from newsbayes.settings import Settings
from newsbayes.tasks import TIMED
from newsbayes.training import report as step
from newsbayes.training.estimate import Candidate
from newsbayes.training.report import Report


@task(task_run_name="report", **TIMED)
def report(candidate: Candidate, settings: Settings, baseline: bool) -> Report:
    return step.report(candidate.plan.workspace, settings, candidate.judged, baseline)
