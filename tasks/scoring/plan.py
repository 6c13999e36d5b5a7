"""Which stored articles wait for a class."""

from prefect import task

from newsbayes.labels.classes import ClassList
from newsbayes.scoring.waiting import Waiting, waiting_articles
from newsbayes.settings import Settings
from newsbayes.tasks import TIMED
from newsbayes.workspace.folder import Workspace


@task(task_run_name="plan", **TIMED)
def plan(workspace: Workspace, settings: Settings) -> list[Waiting]:
    return waiting_articles(workspace, ClassList.of(workspace, settings))
