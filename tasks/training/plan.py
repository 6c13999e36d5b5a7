"""Which articles a model is made of, and the version that they give."""

from prefect import task

from newsbayes.settings import Settings
from newsbayes.tasks import TIMED
from newsbayes.training.plan import Plan
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store.manifest import Manifest


@task(task_run_name="plan", **TIMED)
def plan(workspace: Workspace, manifest: Manifest, settings: Settings) -> Plan:
    return Plan.of(workspace, manifest, settings)
