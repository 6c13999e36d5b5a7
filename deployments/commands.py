"""A command's flow run: finding the server that is there, and calling the flow."""

import logging
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from httpx import HTTPError, HTTPStatusError
from prefect import Flow, State
from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.sorting import TaskRunSort
from prefect.settings import get_current_settings

from newsbayes.deployments.addresses import bypass_proxies, is_loopback
from newsbayes.deployments.client import (
    connected,
    given_password,
    is_answering,
    probe_client,
    shown_url,
    without_retries,
)
from newsbayes.errors import UserError
from newsbayes.i18n import _
from newsbayes.orchestration.history import of_workspace, show_overview
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.service import ServiceRecord, read_password, running_service

logger = logging.getLogger(__name__)

_RECORDING_SECONDS = 30
_RECORDED_PATHS = 100


@contextmanager
def joining(workspace: Workspace) -> Iterator[bool]:
    """Yields whether a server is there: the one that the user names, or else that of `serve`.

    If so, Prefect's settings point at it inside.
    """
    if get_current_settings().api.url:
        if not is_answering():
            message = _(
                "No Prefect server answers at {url}.\n"
                "Start it, or unset PREFECT_API_URL to let newsbayes start its own."
            )
            raise UserError(message.format(url=shown_url()))
        yield True
    elif service := running_service(workspace):
        with _joining_service(workspace, service) as is_joined:
            yield is_joined
    else:
        yield False


@contextmanager
def _joining_service(workspace: Workspace, service: ServiceRecord) -> Iterator[bool]:
    address, password = urlsplit(service.api_url).hostname or "", given_password(for_client=True)
    is_reachable = service.machine == socket.gethostname() or not is_loopback(address)
    if service.is_own_server:
        bypass_proxies(address)
        password = read_password(workspace) or password
    with ExitStack() as stack:
        stack.enter_context(connected(service.api_url, password))
        if not (is_joined := is_reachable and _knows(workspace)):
            stack.close()
            message = _(
                "The service's server at {url} does not answer, or wants its password in "
                "PREFECT_API_AUTH_STRING. This run goes on without it, and will not show there."
            )
            logger.warning(message.format(url=service.api_url))
        yield is_joined


def _knows(workspace: Workspace) -> bool:
    """Whether the server answers us, and has this workspace's deployment."""
    with suppress(HTTPError):
        return bool(probe_client().read_deployments(deployment_filter=of_workspace(workspace)))
    return False


class _ManyPaths:
    """Prefect refuses parameters over 512 KiB. It cannot encode this, and records its name."""

    __slots__ = ("paths",)

    def __init__(self, paths: list[Path]) -> None:
        self.paths = paths

    def __iter__(self) -> Iterator[Path]:
        return iter(self.paths)


def run_flow(flow: Flow[..., Any], parameters: dict[str, Any]) -> State[Any]:
    """The end state of a run on the server of Prefect's settings."""
    if len(paths := parameters.get("paths") or []) > _RECORDED_PATHS:
        parameters = {**parameters, "paths": _ManyPaths(paths)}
    try:
        state: State[Any] = flow(**parameters, return_state=True)
    except HTTPError as error:
        raise ConnectionError(_describe(error)) from None
    for handler in logging.getLogger("prefect.flow_runs").handlers:
        handler.flush()
    return state


def _describe(error: HTTPError) -> str:
    if not isinstance(error, HTTPStatusError):
        return _(
            "The Prefect server at {url} stopped answering.\n"
            "Start it again and repeat the command; finished work is kept."
        ).format(url=shown_url())
    if (code := error.response.status_code) in (401, 403):
        return _(
            "The Prefect server refused us.\nSet PREFECT_API_AUTH_STRING to its USER:PASSWORD."
        )
    message = _("The Prefect server at {url} failed the run's request ({code}): {reply}")
    return message.format(url=shown_url(), code=code, reply=error.response.text[:300])


def update_overview_artifact(workspace: Workspace) -> None:
    """After a command that is no run. A server that is out gets it from the next run."""
    with suppress(UserError, HTTPError), without_retries(), joining(workspace) as is_joined:
        if is_joined:
            show_overview(workspace)


def wait_until_recorded(state: State[Any]) -> None:
    """A server stores task runs a moment after they happen, and loses the rest when it stops."""
    of_run = FlowRunFilter(id={"any_": [state.state_details.flow_run_id]})
    deadline = time.monotonic() + _RECORDING_SECONDS
    with get_client(sync_client=True) as client:
        while time.monotonic() < deadline:
            last = client.read_task_runs(
                flow_run_filter=of_run, sort=TaskRunSort.EXPECTED_START_TIME_DESC, limit=1
            )
            if last and last[0].name == "alert" and last[0].end_time:  # every flow's last task
                return
            time.sleep(0.1)
