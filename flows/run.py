"""What every flow does around its work: settings, timing, the first artifact, alerts, end state."""

import errno
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date, datetime
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec
from zoneinfo import ZoneInfo

from prefect import Flow, State, flow, get_run_logger
from prefect.artifacts import create_markdown_artifact
from prefect.runtime import flow_run
from prefect.states import Completed, Failed

from newsbayes.errors import UserError
from newsbayes.reports.alerts import send_alert
from newsbayes.reports.narration import command
from newsbayes.reports.summary import Step, Summary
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
            workspace = _workspace()
            try:
                with _logging_to_prefect():
                    result, summary = function(*args, **kwargs)
            except Exception as error:
                if not isinstance(error, UserError):
                    get_run_logger().exception("The run failed.")
                summary = _failure(name, error, workspace)
                _tell(name, workspace, summary)
                return Failed(message=summary.headline, data=error)
            _tell(name, workspace, summary)
            return Completed(name=summary.state, message=summary.headline, data=result)

        return flow(
            name=f"newsbayes-{name}",
            flow_run_name=lambda: (
                f"{name} {_workspace().root.name} {datetime.now():%Y-%m-%d %H:%M}"
            ),
            persist_result=False,
        )(run)

    return decorate


def _workspace() -> Workspace:
    return Workspace.at(flow_run.get_parameters()["workspace"])


def describe_failure(error: BaseException) -> str:
    if isinstance(error, UserError):
        return str(error)
    # polars passes on the system's message, but not its number.
    if getattr(error, "errno", None) == errno.ENOSPC or "No space left on device" in str(error):
        return "The disk is full. Free some space; the workspace's cache/ is safe to delete."
    return f"{type(error).__name__}: {error}"


def _failure(name: str, error: Exception, workspace: Workspace) -> Summary:
    safe = "Nothing stored was lost, and the live model is unchanged or whole."
    again = Step(
        "Once the cause is mended, the next run catches up. To run it now:",
        command(workspace.root, name),
    )
    return Summary("Failed", describe_failure(error), {"State": [safe]}, [again], is_alarming=True)


def _tell(name: str, workspace: Workspace, summary: Summary) -> None:
    """The alert goes first: it must get out even when Prefect's server cannot store anything."""
    if summary.is_alarming:
        alert(workspace, f"newsbayes {name}: {summary.state} ({workspace.root.name})", summary)
    key = f"{workspace.slug}-{name}"
    create_markdown_artifact(summary.markdown(), key=key, description=f"Summary: {summary.state}")


def alert(workspace: Workspace, title: str, summary: Summary) -> None:
    try:
        urls = load_settings(workspace.root).alerts.urls
    except UserError:
        return
    for number in send_alert(urls, title, summary):
        get_run_logger().warning("The alert did not get through to URL %d of [alerts].", number)


@contextmanager
def _logging_to_prefect() -> Iterator[None]:
    """The library logs without knowing of Prefect; this shows those lines in the run's log."""
    run_logger = get_run_logger()

    class Forward(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            run_logger.log(record.levelno, record.getMessage())

    ours, handler = logging.getLogger("newsbayes"), Forward()
    ours.setLevel(logging.INFO)
    ours.addHandler(handler)
    try:
        yield
    finally:
        ours.removeHandler(handler)
