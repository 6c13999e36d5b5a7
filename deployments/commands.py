"""A flow run for a command: on a server that is there, or ahead of a temporary one."""

import logging
import os
import socket
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from contextvars import copy_context
from functools import partial
from inspect import unwrap
from typing import Any
from urllib.parse import urlsplit

from httpx import HTTPError
from prefect import Flow, State
from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import FlowRunFilter, TaskRunFilter
from prefect.settings import get_current_settings

from newsbayes.deployments.addresses import bypass_proxies, is_loopback
from newsbayes.deployments.server import (
    Server,
    connected,
    is_answering,
    probe_client,
    server_password,
    shown_url,
    without_retries,
)
from newsbayes.flows.endings import ENDED, FLOW_PREFIX, of_workspace
from newsbayes.flows.operated import HEAD_START
from newsbayes.flows.outcome import Outcome, carry_out
from newsbayes.flows.tracker import FLOW_RUN, Tracker
from newsbayes.i18n import _
from newsbayes.operations.conclude import conclude_failure
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.service import ServiceRecord

logger = logging.getLogger(__name__)

_RECORDING_SECONDS = 30
_LOOK_SECONDS = 3
_SILENT_LOOKS = 4


@contextmanager
def joining_service(workspace: Workspace, service: ServiceRecord) -> Iterator[bool]:
    """Yields whether `serve`'s server lets us in. If so, Prefect's settings point at it inside."""
    address = urlsplit(service.api_url).hostname or ""
    is_reachable = service.machine == socket.gethostname() or not is_loopback(address)
    if service.is_own_server:
        bypass_proxies(address)
    password = None if get_current_settings().api.auth_string else server_password()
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


def run_flow(flow: Flow[..., Any], parameters: dict[str, Any]) -> State[Any]:
    """The end state of a run on the server of Prefect's settings."""
    with _ending_with_the_server(flow, parameters):
        try:
            state: State[Any] = flow(**parameters, return_state=True)
        except HTTPError as error:
            message = _(
                "The Prefect server at {url} failed the run's request ({error}).\n"
                "Check the server and PREFECT_API_AUTH_STRING, and repeat the command."
            )
            code = getattr(getattr(error, "response", None), "status_code", type(error).__name__)
            raise ConnectionError(message.format(url=shown_url(), error=code)) from None
        for handler in logging.getLogger("prefect.flow_runs").handlers:
            handler.flush()
    return state


def run_flow_on(server: Server, flow: Flow[..., Any], parameters: dict[str, Any]) -> State[Any]:
    """The end state of a run on a temporary server, once that has recorded all its tasks."""
    tracker = FLOW_RUN.get() or Tracker()
    FLOW_RUN.set(tracker)
    server.wait_until_up()
    with connected(server.api_url, server_password()):
        state = run_flow(flow, parameters)
        _wait_for_tasks(state, tracker.task_count)
    return state


def run_ahead_of(server: Server, flow: Flow[..., Any], parameters: dict[str, Any]) -> State[Any]:
    """The same, but the steps begin at once. The flow run follows them from another thread."""
    outcome: Future[Outcome] = Future()
    state: Future[State[Any]] = Future()
    is_up = threading.Event()

    def follow() -> None:
        HEAD_START.set(outcome)
        try:
            server.wait_until_up()
            is_up.set()
            state.set_result(run_flow_on(server, flow, parameters))
        except BaseException as error:
            state.set_exception(error)

    FLOW_RUN.set(Tracker())
    threading.Thread(target=copy_context().run, args=[follow], daemon=True).start()
    name, workspace = flow.name.removeprefix(FLOW_PREFIX), Workspace(parameters["workspace"])
    order, given_paths = partial(unwrap(flow.fn), **parameters), bool(parameters.get("paths"))
    try:
        outcome.set_result(carry_out(name, workspace, order, given_paths=given_paths))
    except BaseException as interruption:
        outcome.set_exception(interruption)
        if is_up.is_set():
            with suppress(TimeoutError):
                state.exception(_RECORDING_SECONDS)
        raise
    return state.result()


def _wait_for_tasks(state: State[Any], count: int) -> None:
    """A server stores task runs a moment after they happen, and loses the rest when it stops."""
    deadline = time.monotonic() + _RECORDING_SECONDS
    with get_client(sync_client=True) as client:
        last = partial(
            client.read_task_runs,
            flow_run_filter=FlowRunFilter(id={"any_": [state.state_details.flow_run_id]}),
            task_run_filter=TaskRunFilter(state=ENDED),
            offset=count - 1,
            limit=1,
        )
        while count and not last() and time.monotonic() < deadline:
            time.sleep(0.1)


@contextmanager
def _ending_with_the_server(flow: Flow[..., Any], parameters: dict[str, Any]) -> Iterator[None]:
    """Inside, a server that stays silent ends the process, which the store is made to survive.

    Prefect would try each log line and state again for a minute, while the run holds its lock.
    """
    done = threading.Event()

    def watch() -> None:
        silent = 0
        if done.wait(_LOOK_SECONDS):
            return
        with without_retries():
            while (silent := 0 if is_answering() else silent + 1) < _SILENT_LOOKS:
                if done.wait(_LOOK_SECONDS):
                    return
        cause = _(
            "The Prefect server at {url} stopped answering.\n"
            "Start it again and repeat the command; finished work is kept."
        ).format(url=shown_url())
        print(cause, file=sys.stderr, flush=True)
        name, workspace = flow.name.removeprefix(FLOW_PREFIX), Workspace(parameters["workspace"])
        try:
            given_paths = bool(parameters.get("paths"))
            conclude_failure(name, workspace, "Failed", cause, given_paths=given_paths)
        finally:
            os._exit(1)

    threading.Thread(target=copy_context().run, args=[watch], daemon=True).start()
    try:
        yield
    finally:
        done.set()
