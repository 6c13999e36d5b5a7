"""What makes a Prefect flow of an order of steps: its name, its log and its end state."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import wraps
from typing import Any, ParamSpec
from uuid import UUID
from zoneinfo import ZoneInfo

from prefect import Flow, State, flow, get_run_logger
from prefect.runtime import flow_run
from prefect.states import Completed, Failed

from newsbayes.errors import UserError
from newsbayes.flows.endings import FLOW_PREFIX, report_crash, show_ending
from newsbayes.flows.run import FLOW_RUN, Ending
from newsbayes.i18n import language_of, set_language
from newsbayes.reports.escaping import terminal_text
from newsbayes.settings import SETTINGS_FILE, load_settings
from newsbayes.steps.conclude import conclude, conclude_failure, describe_failure
from newsbayes.store.workspace import Workspace

_P = ParamSpec("_P")


def operated(name: str) -> Callable[[Callable[_P, Ending]], Flow[_P, State[Any]]]:
    """A flow from a function that takes a `workspace` and returns a result and its summary.

    The flow ends in a state that is named by the summary, and whose data is the result or, after
    a failure, the exception.
    """

    def decorate(function: Callable[_P, Ending]) -> Flow[_P, State[Any]]:
        @wraps(function)
        def run(*args: _P.args, **kwargs: _P.kwargs) -> State[Any]:
            workspace, run_id = _workspace(), UUID(flow_run.get_id())
            set_language(language_of(workspace.root / SETTINGS_FILE))
            with _as_flow_run(run_id):
                try:
                    result, summary = function(*args, **kwargs)
                except Exception as error:
                    if not isinstance(error, UserError):
                        get_run_logger().exception("The run failed.")
                    cause = describe_failure(error)
                    summary = conclude_failure(name, workspace, "Failed", cause)
                    show_ending(name, workspace, summary, run_id)
                    return Failed(message=terminal_text(cause), data=error)
                summary = conclude(name, workspace, result, summary)
                show_ending(name, workspace, summary, run_id)
            get_run_logger().info(summary.text())  # a run's page opens on its log
            message = terminal_text(summary.headline)
            return Completed(name=summary.state, message=message, data=result)

        return flow(
            name=f"{FLOW_PREFIX}{name}",
            flow_run_name=lambda: _run_name(name),
            persist_result=False,
            on_crashed=[report_crash],
        )(run)

    return decorate


def _workspace() -> Workspace:
    return Workspace.at(flow_run.get_parameters()["workspace"])


def _run_name(name: str) -> str:
    """The name with the time as the schedules count it, unless the settings cannot be read."""
    root, zone = _workspace().root, None
    with suppress(UserError):
        zone = ZoneInfo(load_settings(root).schedule.timezone)
    return f"{name} {root.name} {datetime.now(zone):%Y-%m-%d %H:%M}"


@contextmanager
def _as_flow_run(run_id: UUID) -> Iterator[None]:
    """Inside, steps run as tasks, and the library's log lines show in the run's log."""
    run_logger = get_run_logger()

    class Forward(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            run_logger.log(record.levelno, terminal_text(record.getMessage()))

    ours, handler = logging.getLogger("newsbayes"), Forward()
    ours.setLevel(logging.INFO)
    ours.addHandler(handler)
    token = FLOW_RUN.set(run_id)
    try:
        yield
    finally:
        FLOW_RUN.reset(token)
        ours.removeHandler(handler)
