"""Run a flow from the command line, on the user's Prefect server or on a temporary one."""

import gc
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from newsbayes import atomic
from newsbayes.errors import UserError
from newsbayes.settings import load_settings
from newsbayes.store.workspace import Workspace

_PREFECT_DEFAULTS = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_EPHEMERAL_ENABLED": "true",
    "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "180",
}
_RECORDING_SECONDS = 30


class RunFailedError(Exception):
    """A flow failed through no mistake of the user's. Prefect has the traceback."""


def configure_prefect() -> None:
    """Prefect reads its settings when it is imported, so this goes first."""
    for name, value in _PREFECT_DEFAULTS.items():
        os.environ.setdefault(name, value)
    # Prefect would start a temporary server, and send the tasks' records to the empty address.
    if os.environ.get("PREFECT_API_URL") == "":
        del os.environ["PREFECT_API_URL"]


def launch(name: str, workspace: Path, **parameters: object) -> Any:
    """Runs the flow `newsbayes.flows.NAME.NAME`, and returns its result."""
    root = Workspace.at(workspace).root
    snippet = parameters.get("settings_file")
    load_settings(root, snippet=snippet if isinstance(snippet, Path) else None)
    configure_prefect()
    # We print progress and errors ourselves. The server still gets every line of the log.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    gc.disable()  # imports make some million objects, and none of them is garbage
    flow = getattr(import_module(f"newsbayes.flows.{name}"), name)
    gc.freeze()
    gc.enable()
    from httpx import HTTPError

    from newsbayes.steps.conclude import describe_failure

    check_server()
    with _removed_after_a_mistake(root):
        try:
            state = flow(workspace=root, **parameters, return_state=True)
        except HTTPError as error:
            raise RunFailedError(
                f"Prefect's server stopped answering ({type(error).__name__}).\n"
                "Start it again and repeat the command; finished work is kept."
            ) from None
        _let_temporary_server_record(state)
        outcome = state.result(raise_on_failure=False)
        if isinstance(outcome, UserError):
            raise outcome
    if not state.is_completed():
        is_error = isinstance(outcome, BaseException)
        raise RunFailedError(describe_failure(outcome) if is_error else state.message) from None
    return outcome


@contextmanager
def _removed_after_a_mistake(root: Path) -> Iterator[None]:
    """A command that was refused leaves no empty workspace behind."""
    existed, was_empty = root.exists(), not any(root.glob("*"))
    try:
        yield
    except UserError:
        unused = was_empty and root.is_dir() and not Workspace(root).manifest().ledger
        if unused and not any(Workspace(root).inbox.glob("*")):
            for path in list(root.glob("*")) if existed else [root]:
                atomic.remove(path)
        raise


def check_server() -> None:
    from prefect.client.orchestration import get_client
    from prefect.settings import get_current_settings

    if url := get_current_settings().api.url:
        client = get_client(sync_client=True)
        if client.api_healthcheck() is not None:
            raise UserError(
                f"No Prefect server answers at {url.rpartition('@')[2]}.\n"
                "Start it, or unset PREFECT_API_URL to let newsbayes start its own."
            )


def _let_temporary_server_record(state: Any) -> None:
    """It stores task runs a moment after they happen, and loses the rest when it stops."""
    from prefect.client.orchestration import get_client
    from prefect.client.schemas.filters import FlowRunFilter, FlowRunFilterId
    from prefect.events.worker import EventsWorker
    from prefect.settings import get_current_settings

    if get_current_settings().api.url:
        return
    with suppress(RuntimeError):
        EventsWorker.instance().wait_until_empty()
    of_run = FlowRunFilter(id=FlowRunFilterId(any_=[state.state_details.flow_run_id]))
    deadline, before = time.monotonic() + _RECORDING_SECONDS, None
    with get_client(sync_client=True) as client:
        while time.monotonic() < deadline:
            runs = client.read_task_runs(flow_run_filter=of_run)
            now = sorted(str(run.id) for run in runs if run.state and run.state.is_final())
            # Every run that completes has a task, so none means that recording has not begun.
            if now == before and len(now) == len(runs) and (runs or not state.is_completed()):
                return
            before = now
            time.sleep(0.5)
