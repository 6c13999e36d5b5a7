"""Predictions for one shard's waiting articles."""

from datetime import date

from prefect import task

from newsbayes.evaluation.drift import Observed
from newsbayes.scoring import score as step
from newsbayes.scoring.waiting import Waiting
from newsbayes.tasks import TASK
from newsbayes.workspace.folder import Workspace


@task(task_run_name="score {waiting.ids.height:,} articles", **TASK)
def score(waiting: Waiting, workspace: Workspace, version: str, day: date) -> Observed:
    return step.score(waiting, workspace, version, day)
