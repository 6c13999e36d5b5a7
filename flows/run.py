"""What every flow does around its work: settings, timing, logging and the end state."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import date, datetime
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec
from uuid import UUID
from zoneinfo import ZoneInfo

from prefect import Flow, State, flow, get_run_logger
from prefect.runtime import flow_run
from prefect.states import Completed, Failed

from newsbayes.errors import UserError
from newsbayes.flows.endings import FLOW_PREFIX, describe_failure, report_crash, tell
from newsbayes.reports.escaping import terminal_text
from newsbayes.reports.narration import narrate_failure
from newsbayes.reports.summary import Summary
from newsbayes.results import Result
from newsbayes.settings import Settings, load_settings
from newsbayes.store.workspace import Workspace

logger = logging.getLogger(__name__)

_P = ParamSpec("_P")

Ending = tuple[Result, Summary]


class Run:
    """One run's workspace and settings, and the time that each of its stages took."""

    def __init__(self, workspace: Path, settings_file: Path | None = None, **flags: object) -> None:
        self.workspace = Workspace.at(workspace)
        self.settings: Settings = load_settings(
            self.workspace.root, snippet=settings_file, flags=flags
        )
        self.seconds: dict[str, float] = {}

    def today(self) -> date:
        return datetime.now(ZoneInfo(self.settings.schedule.timezone)).date()

    @contextmanager
    def stage(self, name: str, announcement: str | None = None) -> Iterator[None]:
        if announcement:
            logger.info(announcement)
        start = time.perf_counter()
        yield
        self.seconds[name] = round(time.perf_counter() - start, 3)


def operated(name: str) -> Callable[[Callable[_P, Ending]], Flow[_P, State[Any]]]:
    """Makes a flow of a function that takes a `workspace` and returns a result and its summary.

    The flow ends in a state that is named by the summary, and whose data is the result or, after
    a failure, the exception.
    """

    def decorate(function: Callable[_P, Ending]) -> Flow[_P, State[Any]]:
        @wraps(function)
        def run(*args: _P.args, **kwargs: _P.kwargs) -> State[Any]:
            workspace, run_id = _workspace(), UUID(flow_run.get_id())
            with _logging_to_prefect():
                try:
                    result, summary = function(*args, **kwargs)
                except Exception as error:
                    if not isinstance(error, UserError):
                        get_run_logger().exception("The run failed.")
                    cause = describe_failure(error)
                    summary = narrate_failure("Failed", cause, name, workspace.root)
                    tell(name, workspace, summary, run_id)
                    return Failed(message=terminal_text(cause), data=error)
                tell(name, workspace, summary, run_id)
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
    """With the time as the schedules count it, unless the settings are what the run fails on."""
    root, zone = _workspace().root, None
    with suppress(UserError):
        zone = ZoneInfo(load_settings(root).schedule.timezone)
    return f"{name} {root.name} {datetime.now(zone):%Y-%m-%d %H:%M}"


@contextmanager
def _logging_to_prefect() -> Iterator[None]:
    """The library logs without knowing of Prefect; this shows those lines in the run's log."""
    run_logger = get_run_logger()

    class Forward(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            run_logger.log(record.levelno, terminal_text(record.getMessage()))

    ours, handler = logging.getLogger("newsbayes"), Forward()
    ours.setLevel(logging.INFO)
    ours.addHandler(handler)
    try:
        yield
    finally:
        ours.removeHandler(handler)
