"""What `newsbayes serve` does: keep a workspace's schedules, and start each run when it is due."""

import asyncio
import logging
import os
import signal
import subprocess
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from prefect import State
from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import DeploymentFilter, FlowRunFilter
from prefect.deployments.runner import RunnerDeployment
from prefect.events.worker import EventsWorker
from prefect.exceptions import PrefectHTTPStatusError
from prefect.logging.handlers import APILogWorker
from prefect.runner import Runner
from prefect.settings import get_current_settings
from prefect.states import Crashed

from newsbayes.deployments.schedules import deployments
from newsbayes.deployments.server import own_server
from newsbayes.errors import UserError
from newsbayes.flows.endings import report_crash
from newsbayes.reports.summary import Step, Summary
from newsbayes.settings import Settings
from newsbayes.steps.alert import alert
from newsbayes.store.workspace import Workspace

logger = logging.getLogger(__name__)

_UNDER_WAY = {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}}


def run_service(workspace: Workspace, settings: Settings) -> None:
    """Returns after SIGTERM or Ctrl-C, which cancel the runs that are under way."""
    wanted = deployments(workspace, settings.schedule)
    runner = Runner(name=workspace.slug, pause_on_shutdown=False)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, runner.handle_sigterm)
    with ExitStack() as stack:
        if not get_current_settings().api.url:
            server = stack.enter_context(own_server(settings.server))
            stack.enter_context(_stopping_with(server, workspace))
        workspace.create()
        if not stack.enter_context(workspace.lock_if_free("serve")):
            raise UserError(f"{workspace.root} is being served already. Stop that `serve` first.")
        stack.callback(EventsWorker.drain_all)
        stack.callback(APILogWorker.drain_all)
        _close_abandoned_runs(wanted)
        for deployment in wanted:
            runner.add_deployment(deployment)
        schedule, url = settings.schedule, get_current_settings().api.url or ""
        logger.info(
            "Serving %s: train at %r and score at %r, %s time.\nThe UI is at %s",
            *(workspace.root, schedule.train, schedule.score, schedule.timezone),
            url.removesuffix("/api").rpartition("@")[2],
        )
        asyncio.run(runner.start())


def _close_abandoned_runs(wanted: list[RunnerDeployment]) -> None:
    """We are this workspace's only service, so a run still under way died with the last one."""
    ours = DeploymentFilter(name={"any_": [deployment.name for deployment in wanted]})
    cause = "The service was killed, or the machine went down, during this run."
    state: State[None] = Crashed(message=cause)
    with get_client(sync_client=True) as client:
        try:
            runs = client.read_flow_runs(
                deployment_filter=ours, flow_run_filter=FlowRunFilter(state=_UNDER_WAY)
            )
        except PrefectHTTPStatusError as error:
            if error.response.status_code not in (401, 403):
                raise
            raise UserError(
                "The Prefect server refused us.\nSet PREFECT_API_AUTH_STRING to its USER:PASSWORD."
            ) from None
        for run in runs:
            client.set_flow_run_state(run.id, state, force=True)
            report_crash(client.read_flow(run.flow_id), run, state)


@contextmanager
def _stopping_with(server: subprocess.Popen[bytes], workspace: Workspace) -> Iterator[None]:
    """A service without its server would look alive and run nothing."""
    done = threading.Event()

    def watch() -> None:
        server.wait()
        if not done.is_set():
            os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()
        if server.returncode is not None:
            cause = f"Prefect's server ended with status {server.returncode}."
            step = Step("Nothing runs until `newsbayes serve` is started again.")
            alert("serve", workspace, Summary("Stopped", cause, steps=[step]))
            raise ChildProcessError(cause)
