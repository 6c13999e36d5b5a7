"""How the end of a run reaches the operator: as its summary in the UI, and as an alert."""

import logging
from typing import Any
from uuid import UUID

from prefect import State
from prefect.client.orchestration import get_client
from prefect.client.schemas.actions import ArtifactCreate
from prefect.client.schemas.filters import FlowRunFilter, TaskRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.states import Crashed

from newsbayes.reports.summary import Summary
from newsbayes.steps.conclude import conclude_failure
from newsbayes.store.workspace import Workspace

logger = logging.getLogger(__name__)

FLOW_PREFIX = "newsbayes-"


def show_ending(name: str, workspace: Workspace, summary: Summary, run_id: UUID) -> None:
    """Puts the summary on the run's Artifacts tab."""
    artifact = ArtifactCreate(
        type="markdown",
        key=f"{workspace.slug}-{name}-summary",
        description=f"Summary: {summary.state}",
        data=summary.markdown(),
        flow_run_id=run_id,
    )
    with get_client(sync_client=True) as client:
        client.create_artifact(artifact)


def report_crash(flow: Any, flow_run: FlowRun, state: State[Any]) -> None:
    """A killed run cannot speak for itself, so the process that started it calls this."""
    cause = state.message or "The run's process ended."
    if "interrupt signal" in cause:  # whoever pressed Ctrl-C knows
        return
    if "status code: -9" in cause:
        cause = "The run was killed. The usual cause is too little memory; fewer workers need less."
    name, workspace = flow.name.removeprefix(FLOW_PREFIX), flow_run.parameters["workspace"]
    store = Workspace.at(workspace)
    show_ending(name, store, conclude_failure(name, store, "Crashed", cause), flow_run.id)
    with get_client(sync_client=True) as client:
        for task_run in client.read_task_runs(
            flow_run_filter=FlowRunFilter(id={"any_": [flow_run.id]}),
            task_run_filter=TaskRunFilter(state={"type": {"any_": ["PENDING", "RUNNING"]}}),
        ):
            client.set_task_run_state(task_run.id, Crashed(), force=True)
