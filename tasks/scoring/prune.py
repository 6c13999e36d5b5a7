"""Old unlabelled articles leave the workspace."""

from prefect import task

from newsbayes.operations.pruning import prune as step
from newsbayes.results.score import Delivery, Pruned
from newsbayes.settings import Settings
from newsbayes.tasks import TIMED
from newsbayes.workspace.folder import Workspace


@task(task_run_name="prune", **TIMED)
def prune(workspace: Workspace, settings: Settings, delivery: Delivery | None) -> Pruned:
    return step.prune(workspace, settings, delivery)
