"""What makes a Prefect flow of an order of steps: its name, its log and its end state."""

import logging
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from contextvars import ContextVar, copy_context
from datetime import datetime
from functools import partial, wraps
from typing import Any, NoReturn, ParamSpec
from uuid import UUID
from zoneinfo import ZoneInfo

from prefect import Flow, State, flow
from prefect.runtime import deployment, flow_run
from prefect.states import Completed, Failed

from newsbayes.errors import UserError
from newsbayes.flows.endings import (
    FLOW_PREFIX,
    deployed_workspace,
    report_crash,
    show_ending,
    show_overview,
)
from newsbayes.flows.outcome import Outcome, carry_out
from newsbayes.flows.run import Ending
from newsbayes.flows.tracker import FLOW_RUN, Tracker
from newsbayes.i18n import _
from newsbayes.operations.conclude import describe_failure
from newsbayes.reports.escaping import terminal_text
from newsbayes.settings import load_settings
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.service import running_service

_P = ParamSpec("_P")

HEAD_START: ContextVar[Future[Outcome] | None] = ContextVar("head_start", default=None)
"""The outcome of steps that began before their flow run, which then follows them."""


def operated(name: str) -> Callable[[Callable[_P, Ending]], Flow[_P, State[Any]]]:
    """A flow from a function that takes a `workspace` and returns a result and its summary.

    The flow ends in a state that is named by the summary, and whose data is the result or, after
    a failure, the exception.
    """

    def decorate(function: Callable[_P, Ending]) -> Flow[_P, State[Any]]:
        @wraps(function)
        def run(*args: _P.args, **kwargs: _P.kwargs) -> State[Any]:
            return copy_context().run(_operate, name, partial(function, *args, **kwargs))

        return flow(
            name=f"{FLOW_PREFIX}{name}",
            flow_run_name=lambda: _run_name(name),
            persist_result=False,
            on_crashed=[report_crash],
        )(run)

    return decorate


def _operate(name: str, order: Callable[[], Ending]) -> State[Any]:
    workspace, tracker = _workspace(), FLOW_RUN.get() or Tracker()
    given_paths = bool(flow_run.get_parameters().get("paths"))
    FLOW_RUN.set(tracker)
    tracker.attach()
    if ahead := HEAD_START.get():
        outcome = ahead.result()
    elif intended := _intended_workspace(workspace):
        refuse, workspace = partial(_refuse, workspace, intended), intended
        outcome = carry_out(name, workspace, refuse, given_paths=True)
    else:
        outcome = carry_out(name, workspace, order, given_paths=given_paths)

    summary = outcome.summary
    tracker.log(logging.INFO, summary.text())  # a run's page opens on its log
    show_ending(name, workspace, summary, UUID(flow_run.get_id()), tracker.pages)
    if isinstance(outcome.data, Exception):
        return Failed(message=terminal_text(describe_failure(outcome.data)), data=outcome.data)
    # A temporary server has no UI, and a running `serve` keeps the overview up to date itself.
    if name in ("train", "score") and not ahead and not running_service(workspace):
        show_overview(workspace)
    return Completed(name=summary.state, message=terminal_text(summary.headline), data=outcome.data)


def _workspace() -> Workspace:
    return Workspace.at(flow_run.get_parameters()["workspace"])


def _intended_workspace(given: Workspace) -> Workspace | None:
    """The deployment's own workspace, if its run form named a folder that is none."""
    signs = (given.manifest_file, given.inbox, given.settings_file)
    if any(path.exists() for path in signs) or not (deployment_id := deployment.get_id()):
        return None
    own = deployed_workspace(UUID(deployment_id))
    return own if own != given else None


def _refuse(given: Workspace, intended: Workspace) -> NoReturn:
    raise UserError(
        _(
            "{given} is not a workspace, and this deployment is for {intended}.\n"
            "Correct the run's workspace parameter, or make the new one with `newsbayes init`."
        ).format(given=given.root, intended=intended.root)
    )


def _run_name(name: str) -> str:
    """The name with the time as the schedules count it, unless the settings cannot be read."""
    root, zone = _workspace().root, None
    with suppress(UserError):
        zone = ZoneInfo(load_settings(root).schedule.timezone)
    return f"{name} {root.name} {datetime.now(zone):%Y-%m-%d %H:%M}"
