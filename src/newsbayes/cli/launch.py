"""Run a flow from the command line: find a server or start one, and call the flow.

Prefect takes over a second to import, so nothing here imports it before it is needed.
"""

import atexit
import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

from newsbayes import atomic
from newsbayes.deployments.addresses import bypass_proxies
from newsbayes.deployments.server import Server
from newsbayes.errors import UserError, describe_failure, is_expected
from newsbayes.operations.workers import LocalWorkers, started_early
from newsbayes.settings import load_settings
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.service import running_service

_PREFECT_DEFAULTS = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    # A line for each task's end would bury the run's own.
    "PREFECT_LOGGING_LOGGERS_PREFECT_TASK_RUNS_LEVEL": "WARNING",
    # We print progress and errors ourselves. The server still gets every line of the log.
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
    "PREFECT_LOGGING_INTERNAL_LEVEL": "CRITICAL",
}


class RunFailedError(Exception):
    """A run failed through no mistake of the user's."""


def configure_prefect() -> None:
    """Prefect reads its settings when it is imported, so this goes first."""
    for name, value in _PREFECT_DEFAULTS.items():
        os.environ.setdefault(name, value)
    # Prefect would take the empty address for a server.
    if os.environ.get("PREFECT_API_URL") == "":
        del os.environ["PREFECT_API_URL"]
    bypass_proxies()


def has_server(workspace: Workspace) -> bool:
    """As far as can be told without Prefect, whose profiles may name one too."""
    return bool(os.environ.get("PREFECT_API_URL") or running_service(workspace))


def launch(name: str, workspace: Path, **parameters: Any) -> Any:
    """The result of the flow `newsbayes.flows.NAME.NAME`."""
    store = Workspace.at(workspace)
    flags = {"workers": parameters.get("workers")}
    settings = load_settings(store.root, snippet=parameters.get("settings_file"), flags=flags)
    is_unstored = name in ("score_files", "evaluate")
    paths = parameters.get("paths") if is_unstored or name == "train" else None
    with started_early(store, settings, paths or []):
        if is_unstored and not (has_server(store) or settings.dask.scheduler):
            return _without_prefect(name, store, **parameters)
        return _with_prefect(name, store, **parameters)


def _with_prefect(name: str, store: Workspace, **parameters: Any) -> Any:
    with _removed_after_a_mistake(store), any_server(store, f"newsbayes.flows.{name}") as is_ours:
        from newsbayes.deployments.commands import run_flow, wait_until_recorded

        flow = getattr(import_module(f"newsbayes.flows.{name}"), name)
        state = run_flow(flow, {"workspace": store.root, **parameters})
        if is_ours:
            wait_until_recorded(state)
        outcome = state.result(raise_on_failure=False)
        if state.is_completed():
            return outcome
        raise outcome if isinstance(outcome, UserError) else RunFailedError(state.message)


@contextmanager
def any_server(workspace: Workspace, *modules: str) -> Iterator[bool]:
    """Inside, Prefect's settings point at a server. Yields whether that is a temporary one.

    It starts while Prefect and the modules are imported.
    """
    configure_prefect()
    if not has_server(workspace):
        _temporary_server()
    with importing():
        from newsbayes.deployments.client import connected
        from newsbayes.deployments.commands import joining

        for module in modules:
            import_module(module)
    with joining(workspace) as is_joined:
        if is_joined:
            yield False
            return
    (server := _temporary_server()).wait_until_up()
    with connected(server.api_url, server.password):
        yield True


def _without_prefect(name: str, store: Workspace, workers: int | None = None, **given: Any) -> Any:
    """What the flow's one task does. With no server there is no history to add it to."""
    with importing():
        from newsbayes.operations import given_files
        from newsbayes.operations.conclude import conclude_failure
        from newsbayes.scoring.predict import label

    settings = load_settings(store.root, flags={"workers": workers})
    label_all = partial(LocalWorkers(settings).map, label)
    try:
        if name == "evaluate":
            return given_files.evaluate(store, settings, label_all, **given)[0]
        return given_files.score_files(store, settings, label_all, **given)
    except Exception as error:
        cause = describe_failure(error)
        conclude_failure(name.replace("_", "-"), store, "Failed", cause, given_paths=True)
        if isinstance(error, UserError) or not is_expected(error):
            raise
        raise RunFailedError(cause) from None


@contextmanager
def importing() -> Iterator[None]:
    """Inside, no garbage is collected: imports make a million objects, and all of them stay."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@cache
def _temporary_server() -> Server:
    """One for the process. It stops after Prefect's own handlers have sent what they hold."""
    server = Server.temporary()
    atexit.register(server.stop)
    return server


@contextmanager
def _removed_after_a_mistake(workspace: Workspace) -> Iterator[None]:
    """A command that was refused leaves no empty workspace behind."""
    root = workspace.root
    existed, was_empty = root.exists(), not any(root.glob("*"))
    try:
        yield
    except UserError:
        unused = was_empty and root.is_dir() and not workspace.manifest().batches
        if unused and not any(workspace.inbox.glob("*")):
            for path in list(root.glob("*")) if existed else [root]:
                atomic.remove(path)
        raise
