"""The changed classes, to the address under [feed]."""

from prefect import task

from newsbayes.results.score import Delivery
from newsbayes.scoring.delivery import deliver
from newsbayes.settings import Settings
from newsbayes.tasks import TIMED
from newsbayes.workspace.folder import Workspace


@task(task_run_name="feed", **TIMED)
def feed(workspace: Workspace, settings: Settings) -> Delivery | None:
    return deliver(workspace, settings)
