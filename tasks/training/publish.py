"""The candidate into the registry, live or held back."""

from prefect import task

from newsbayes.tasks import TIMED
from newsbayes.training import publish as step
from newsbayes.training.estimate import Candidate
from newsbayes.training.gate import Verdict
from newsbayes.training.report import Report


@task(task_run_name="publish {candidate.plan.version}", **TIMED)
def publish(candidate: Candidate, report: Report, verdict: Verdict) -> None:
    step.publish(candidate, report, verdict)
