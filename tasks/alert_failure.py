"""The last task of a run that has failed."""

from prefect import task

from newsbayes.operations.conclude import conclude_failure
from newsbayes.reports.summary import Summary
from newsbayes.tasks import TASK
from newsbayes.workspace.folder import Workspace


@task(name="alert", task_run_name="alert", **TASK)
def alert_failure(flow: str, workspace: Workspace, cause: str, *, given_paths: bool) -> Summary:
    return conclude_failure(flow, workspace, "Failed", cause, given_paths=given_paths)
