"""The last task of a run that has done its work."""

from prefect import task

from newsbayes.operations.conclude import conclude
from newsbayes.reports.summary import Summary
from newsbayes.results import Result
from newsbayes.tasks import TASK
from newsbayes.workspace.folder import Workspace


@task(task_run_name="alert", **TASK)
def alert(flow: str, workspace: Workspace, result: Result, summary: Summary) -> Summary:
    """The summary with the open problems. New ones are sent, and the overview is written anew."""
    return conclude(flow, workspace, result, summary)
