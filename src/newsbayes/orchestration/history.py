"""How the end of a run shows in Prefect: its summary, its mark in the list, and its history."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import Any
from uuid import UUID

from prefect import State
from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.client.schemas.actions import ArtifactCreate
from prefect.client.schemas.filters import (
    ArtifactFilter,
    DeploymentFilter,
    FlowFilter,
    FlowRunFilter,
    TaskRunFilter,
)
from prefect.client.schemas.objects import FlowRun
from prefect.client.schemas.sorting import ArtifactSort, FlowRunSort
from prefect.exceptions import ObjectNotFound
from prefect.states import Crashed

from newsbayes.errors import UserError
from newsbayes.i18n import _, language_of, set_language
from newsbayes.operations.conclude import STORING, conclude_failure, local_problems
from newsbayes.operations.overview import overview_markdown
from newsbayes.operations.problems import readable_settings
from newsbayes.reports.summary import Link, Summary, markdown_link
from newsbayes.settings import load_settings
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.report_folders import overview_file
from newsbayes.workspace.service import report_url

FLOW_PREFIX = "newsbayes-"
ATTENTION_TAG = "needs-attention"
ENDED = {"type": {"any_": ["COMPLETED", "FAILED", "CRASHED", "CANCELLED"]}}
UNDER_WAY = {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}}

_ATTENTION_SIGN = "⚠️"
_PAGE = 200


def show_ending(
    name: str, workspace: Workspace, summary: Summary, run_id: UUID, page: str | None = None
) -> None:
    """Gives the run its artifact and, if it needs a person, its mark in the list of runs.

    The summary and the page are one artifact, since the UI lists several in no fixed order.
    """
    description = _("Summary: {state}").format(state=summary.verdict)
    data = "\n\n---\n\n".join(filter(None, [summary.markdown(), page]))
    with get_client(sync_client=True) as client:
        client.create_artifact(
            ArtifactCreate(type="markdown", description=description, data=data, flow_run_id=run_id)
        )
        # Prefect copies a keyed artifact into an event that stays, so that one quotes no article.
        brief = replace(summary, sections={}).markdown()
        _replace_artifact(client, f"{workspace.slug}-{name}-summary", description, brief)
        if summary.needs_a_person:
            run = client.read_flow_run(run_id)
            title = f"{_ATTENTION_SIGN} {run.name.removeprefix(_ATTENTION_SIGN).strip()}"
            client.update_flow_run(run_id, name=title, tags={*run.tags, ATTENTION_TAG})
        if name == "train":
            with suppress(UserError):  # a slip in the settings, which the summary has told
                days = load_settings(workspace.root).retention.run_days
                _delete_old_runs(client, workspace, days)
    if overview_file(workspace).exists() and name in STORING:
        with suppress(UserError, OSError):  # the workspace may be what failed
            show_overview(workspace)


def show_overview(workspace: Workspace) -> None:
    """Replaces the workspace's artifact with the live model, the problems and the trend."""
    page = overview_markdown(workspace, readable_settings(workspace), local_problems(workspace))
    if url := report_url(workspace):
        page = f"{overview_link(url)}\n\n{page}"
    description = _("The live model and the trend")
    with get_client(sync_client=True) as client:
        _replace_artifact(client, f"{workspace.slug}-overview", description, page)


def overview_link(url: str) -> str:
    return markdown_link(Link(_("Open the overview and the reports"), url))


def _replace_artifact(client: SyncPrefectClient, key: str, description: str, page: str) -> None:
    """It belongs to no run. Older ones that do are left to go with their runs."""
    older = client.read_artifacts(
        artifact_filter=ArtifactFilter(key={"any_": [key]}), sort=ArtifactSort.CREATED_DESC
    )
    client.create_artifact(
        ArtifactCreate(type="markdown", key=key, description=description, data=page)
    )
    for old in older:
        if not old.flow_run_id:
            with suppress(ObjectNotFound):
                client.delete_artifact(old.id)


def report_crash(flow: Any, flow_run: FlowRun, state: State[Any]) -> None:
    """The hook for a run that cannot speak for itself. The process that started it calls this."""
    if isinstance(state.data, KeyboardInterrupt):  # whoever pressed Ctrl-C knows
        return
    set_language(language_of(Workspace.at(flow_run.parameters["workspace"]).settings_file))
    cause = _(
        "The run was killed or broke off: {reason}\n"
        "If nobody stopped it, the usual cause is too little memory; fewer workers need less."
    )
    close_crashed_run(
        flow.name, flow_run, cause.format(reason=" ".join(str(state.message).split()))
    )


def close_crashed_run(flow_name: str, run: FlowRun, cause: str) -> None:
    """Alerts, shows the summary, and ends the tasks that the run left open."""
    name, workspace = flow_name.removeprefix(FLOW_PREFIX), Workspace.at(run.parameters["workspace"])
    given_paths = bool(run.parameters.get("paths"))
    summary = conclude_failure(name, workspace, "Crashed", cause, given_paths=given_paths)
    show_ending(name, workspace, summary, run.id)
    with get_client(sync_client=True) as client:
        for task_run in client.read_task_runs(
            flow_run_filter=FlowRunFilter(id={"any_": [run.id]}),
            task_run_filter=TaskRunFilter(state=UNDER_WAY),
        ):
            client.set_task_run_state(task_run.id, Crashed(), force=True)


def of_workspace(workspace: Workspace) -> DeploymentFilter:
    """The filter for the two deployments that `serve` keeps."""
    names = [f"{flow}-{workspace.slug}" for flow in ("train", "score")]
    return DeploymentFilter(name={"any_": names})


def deployed_workspace(deployment_id: UUID) -> Workspace | None:
    """The workspace that the deployment's run form starts with."""
    with get_client(sync_client=True) as client:
        path = client.read_deployment(deployment_id).parameters.get("workspace")
    return Workspace.at(path) if path else None


def _delete_old_runs(client: SyncPrefectClient, workspace: Workspace, days: int) -> None:
    """Deletes a page of this workspace's oldest runs, with their artifacts, tasks and logs."""
    if not days:
        return
    before = datetime.now(UTC) - timedelta(days=days)
    old: list[FlowRun] = []
    for offset in count(0, _PAGE):
        runs = client.read_flow_runs(
            flow_filter=FlowFilter(name={"like_": FLOW_PREFIX}),
            flow_run_filter=FlowRunFilter(state=ENDED, expected_start_time={"before_": before}),
            sort=FlowRunSort.EXPECTED_START_TIME_ASC,
            limit=_PAGE,
            offset=offset,
        )
        old += [run for run in runs if run.parameters.get("workspace") == str(workspace.root)]
        if len(runs) < _PAGE or len(old) >= _PAGE:
            break
    for run in old[:_PAGE]:
        with suppress(ObjectNotFound):  # another run is at the same work
            of_run = ArtifactFilter(flow_run_id={"any_": [run.id]})
            for artifact in client.read_artifacts(artifact_filter=of_run):
                client.delete_artifact(artifact.id)
            client.delete_flow_run(run.id)
