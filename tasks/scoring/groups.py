"""What fits no class, in groups for the overview."""

from prefect import task

from newsbayes.labels.groups import refresh_groups
from newsbayes.settings import Settings
from newsbayes.tasks import TIMED
from newsbayes.workspace.folder import Workspace


@task(task_run_name="groups", **TIMED)
def groups(workspace: Workspace, settings: Settings) -> None:
    refresh_groups(workspace, settings)
