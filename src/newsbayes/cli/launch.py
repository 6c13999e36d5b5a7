"""Run a flow from the command line, with as little of Prefect as the run needs.

The run goes to the server that the user names, or else to that of the workspace's `serve`. With
neither, a run on given files calls its steps directly, and any other gets a temporary server.
"""

import atexit
import gc
import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from contextvars import copy_context
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from newsbayes.errors import UserError
from newsbayes.i18n import _

if TYPE_CHECKING:
    from prefect import State

    from newsbayes.deployments.server import Server
    from newsbayes.settings import Settings
    from newsbayes.workspace.folder import Workspace

_PREFECT_DEFAULTS = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    # A step has one line of ours in the log, in place of Prefect's for each of its tasks.
    "PREFECT_LOGGING_LOGGERS_PREFECT_TASK_RUNS_LEVEL": "WARNING",
    # We print progress and errors ourselves. The server still gets every line of the log.
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
}
_ON_GIVEN_FILES = ("score_files", "evaluate")
_API_SETTING = re.compile(r"PREFECT_API_URL|\bapi(\.url|\]|\s*=)", re.IGNORECASE)


class RunFailedError(Exception):
    """A run failed through no mistake of the user's."""


def configure_prefect() -> None:
    """Prefect reads its settings when it is imported, so this goes first."""
    from newsbayes.deployments.addresses import bypass_proxies

    for name, value in _PREFECT_DEFAULTS.items():
        os.environ.setdefault(name, value)
    # Prefect would take the empty address for a server.
    if os.environ.get("PREFECT_API_URL") == "":
        del os.environ["PREFECT_API_URL"]
    bypass_proxies()


def launch(name: str, workspace: Path, **parameters: object) -> Any:
    """The result of the flow `newsbayes.flows.NAME.NAME`."""
    from newsbayes.operations.conclude import describe_failure
    from newsbayes.settings import load_settings
    from newsbayes.workspace.folder import Workspace

    store, snippet = Workspace.at(workspace), parameters.get("settings_file")
    settings = load_settings(store.root, snippet=snippet if isinstance(snippet, Path) else None)
    configure_prefect()
    parameters = {"workspace": store.root, **parameters}
    with _removed_after_a_mistake(store), _workers_ahead(name, settings, parameters):
        outcome = copy_context().run(_run, name, store, parameters, bool(settings.dask.scheduler))
        if isinstance(outcome, UserError):
            raise outcome
    if isinstance(outcome, BaseException):
        raise RunFailedError(describe_failure(outcome)) from None
    return outcome


@contextmanager
def any_server(workspace: "Workspace") -> Iterator[None]:
    """Inside, Prefect's settings point at the server that a command's run would go to."""
    from newsbayes.deployments.server import connected, server_password

    configure_prefect()
    with _joining(workspace) as is_joined, ExitStack() as stack:
        if not is_joined:
            server = _temporary_server()
            stack.enter_context(connected(server.api_url, server_password()))
            server.wait_until_up()
        yield


def _workers_ahead(
    name: str, settings: "Settings", parameters: dict[str, Any]
) -> AbstractContextManager[None]:
    """Starts the workers now, if the given files are large enough to need them."""
    from newsbayes.flows.workers import WORTH_PROCESSES, started_ahead

    count, engine = parameters.get("workers") or settings.worker_count(), settings.text.engine
    size = sum(path.stat().st_size for path in parameters.get("paths") or ())
    is_local = name in ("train", *_ON_GIVEN_FILES) and not settings.dask.scheduler
    if is_local and count > 1 and size >= WORTH_PROCESSES[engine]:
        return started_ahead(count, engine)
    return nullcontext()


def _run(name: str, workspace: "Workspace", parameters: dict[str, Any], uses_dask: bool) -> object:
    """The run's result, or its error. Dask takes its work from a flow run that has begun."""
    with _joining(workspace) as is_joined:
        if not is_joined and name in _ON_GIVEN_FILES and not uses_dask:
            return _run_directly(name, workspace, parameters)
        server = None if is_joined else _temporary_server()
        with importing():
            flow = getattr(import_module(f"newsbayes.flows.{name}"), name)
            from newsbayes.deployments.commands import run_ahead_of, run_flow, run_flow_on

        if not server:
            return _data(run_flow(flow, parameters))
        return _data((run_flow_on if uses_dask else run_ahead_of)(server, flow, parameters))


def _run_directly(name: str, workspace: "Workspace", parameters: dict[str, Any]) -> object:
    with importing():
        from newsbayes.flows import given_files
        from newsbayes.flows.outcome import carry_out

    order = partial(getattr(given_files, name), **parameters)
    return carry_out(name.replace("_", "-"), workspace, order, given_paths=True).data


def _data(state: "State[Any]") -> object:
    data = state.result(raise_on_failure=False)
    if state.is_completed() or isinstance(data, BaseException):
        return data
    raise RunFailedError(state.message)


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
def _temporary_server() -> "Server":
    """One for the process. It stops after Prefect's own handlers have sent what they hold."""
    from newsbayes.deployments.server import Server

    server = Server.temporary()
    atexit.register(server.stop)
    return server


@contextmanager
def _joining(workspace: "Workspace") -> Iterator[bool]:
    """Yields whether there is a server to join. Inside, Prefect's settings point at it."""
    from newsbayes.workspace.service import running_service

    if _names_a_server():
        from newsbayes.deployments.server import is_answering, shown_url

        if not is_answering():
            message = _(
                "No Prefect server answers at {url}.\n"
                "Start it, or unset PREFECT_API_URL to let newsbayes start its own."
            )
            raise UserError(message.format(url=shown_url()))
        yield True
    elif service := running_service(workspace):
        with importing():
            from newsbayes.deployments.commands import joining_service
        with joining_service(workspace, service) as is_joined:
            yield is_joined
    else:
        yield False


def _names_a_server() -> bool:
    """Whether Prefect's settings hold an address. It is imported and asked only if they might."""
    home = Path(os.environ.get("PREFECT_HOME", "~/.prefect")).expanduser()
    profiles = Path(os.environ.get("PREFECT_PROFILES_PATH", home / "profiles.toml")).expanduser()
    texts = list(os.environ)
    for file in (profiles, Path("prefect.toml"), Path(".env"), Path("pyproject.toml")):
        with suppress(OSError):
            texts.append(file.read_text("utf-8", errors="replace"))
    if not any(map(_API_SETTING.search, texts)):
        return False
    with importing():
        from prefect.settings import get_current_settings
    return bool(get_current_settings().api.url)


@contextmanager
def _removed_after_a_mistake(workspace: "Workspace") -> Iterator[None]:
    """A command that was refused leaves no empty workspace behind."""
    from newsbayes import atomic

    root = workspace.root
    existed, was_empty = root.exists(), not any(root.glob("*"))
    try:
        yield
    except UserError:
        unused = was_empty and root.is_dir() and not workspace.manifest().ledger
        if unused and not any(workspace.inbox.glob("*")):
            for path in list(root.glob("*")) if existed else [root]:
                atomic.remove(path)
        raise
