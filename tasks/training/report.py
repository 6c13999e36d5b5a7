"""The candidate's error report."""

from prefect import task

from newsbayes.settings import Settings
from newsbayes.tasks import TIMED
from newsbayes.training import report as step
from newsbayes.training.estimate import Candidate
from newsbayes.training.gate import Verdict
from newsbayes.training.report import Report
from newsbayes.workspace.registry import read_registry


@task(task_run_name="report", **TIMED)
def report(
    candidate: Candidate, settings: Settings, baseline: bool, verdict: Verdict | None
) -> Report:
    """Without a `verdict`, the gate has judged this model on an earlier night."""
    workspace = candidate.plan.workspace
    if verdict:
        gate = verdict.result
    else:
        entry = read_registry(workspace).entry(candidate.plan.version)
        gate = entry.gate if entry.held_back else None
    return step.report(workspace, settings, candidate.judged, baseline, gate)
