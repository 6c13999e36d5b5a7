"""Which articles a study reads."""

from prefect import task

from newsbayes.settings import Settings
from newsbayes.study.plan import plan_study
from newsbayes.tasks import TIMED
from newsbayes.training.plan import Plan
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store.manifest import Manifest


@task(task_run_name="plan", **TIMED)
def plan(home: Workspace, store: Workspace, manifest: Manifest, settings: Settings) -> Plan:
    return plan_study(home, store, manifest, settings)
