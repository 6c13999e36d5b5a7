"""New predictions in place of those that another model made."""

from prefect import task

from newsbayes.scoring import score as step
from newsbayes.scoring.outdated import Outdated
from newsbayes.scoring.score import Rescored
from newsbayes.tasks import TASK
from newsbayes.workspace.folder import Workspace


@task(name="score", task_run_name="score {outdated.ids.height:,} articles again", **TASK)
def score_again(outdated: Outdated, workspace: Workspace, version: str) -> Rescored:
    return step.score_again(outdated, workspace, version)
