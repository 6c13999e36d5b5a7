"""Whether the candidate may replace the live model."""

from prefect import task

from newsbayes.settings.training import GateOptions
from newsbayes.tasks import TIMED
from newsbayes.training import gate as step
from newsbayes.training.estimate import Candidate
from newsbayes.training.gate import Verdict


@task(task_run_name="gate", **TIMED)
def gate(candidate: Candidate, options: GateOptions) -> Verdict:
    return step.gate(candidate, options)
