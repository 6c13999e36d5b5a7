"""How every flow ends: in a state that its summary names, with that summary as its artifact."""

import logging
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass
from datetime import datetime
from functools import partial, wraps
from inspect import signature
from typing import Any, ParamSpec, cast
from uuid import UUID
from zoneinfo import ZoneInfo

from prefect import State, get_run_logger
from prefect.runtime import deployment, flow_run
from prefect.states import Completed, Failed
from pydantic import ValidationError, validate_call

from newsbayes.errors import UserError, describe_failure, is_expected
from newsbayes.i18n import _, language_of, set_language
from newsbayes.operations.problems import readable_settings
from newsbayes.operations.service import note_run
from newsbayes.orchestration.history import (
    FLOW_PREFIX,
    deployed_workspace,
    report_crash,
    show_ending,
)
from newsbayes.orchestration.task_runner import Workers
from newsbayes.reports.escaping import terminal_text
from newsbayes.reports.summary import Summary
from newsbayes.results import Result
from newsbayes.settings.mistakes import describe_invalid
from newsbayes.tasks import SECONDS
from newsbayes.tasks.alert_failure import alert_failure
from newsbayes.workspace.folder import Workspace

_P = ParamSpec("_P")


@dataclass(frozen=True)
class Ending:
    result: Result
    summary: Summary
    page: str | None = None
    """Markdown to show below the summary."""


def _run_name() -> str:
    """With the time as the schedules count it."""
    workspace = _workspace()
    now = datetime.now(ZoneInfo(readable_settings(workspace).schedule.timezone))
    return f"{_flow_name()} {workspace.root.name} {now:%Y-%m-%d %H:%M}"


FLOW: dict[str, Any] = {
    "flow_run_name": _run_name,
    "task_runner": Workers(),
    "persist_result": False,
    "validate_parameters": False,  # `reported` does, so that a wrong value is told as plainly
    "on_crashed": [report_crash],
}


def reported(function: Callable[_P, Ending]) -> Callable[_P, State[Any]]:
    """Ends a flow in a state whose data is its result. A failure alerts, and has its exception."""

    @wraps(function)
    def run(*args: _P.args, **kwargs: _P.kwargs) -> State[Any]:
        return _run(function, args, kwargs)

    return run


def _run(function: Callable[..., Ending], args: Any, kwargs: Any) -> State[Any]:
    name, workspace, log = _flow_name(), _workspace(), get_run_logger()
    intended = _intended_workspace(workspace)
    given, workspace = workspace, intended or workspace
    set_language(language_of(workspace.settings_file))
    seconds: dict[str, float] = {}
    SECONDS.set(seconds)
    is_one_off, page = True, None  # a failure that a person's parameters caused does not stay
    with _library_logging_to(log):
        try:
            if intended:
                raise _no_workspace(given, intended)
            call = _validated(function, args, kwargs)
            is_one_off = bool(flow_run.get_parameters().get("paths"))
            note_run(workspace, name)
            ending = call()
        except Exception as error:
            if not is_expected(error):
                log.error(terminal_text(traceback.format_exc()))
            cause = describe_failure(error)
            summary = alert_failure(name, workspace, cause, given_paths=is_one_off)
            state: State[Any] = Failed(message=terminal_text(cause), data=error)
        else:
            result, summary, page = ending.result, ending.summary, ending.page
            if hasattr(result, "seconds"):
                result = result.model_copy(update={"seconds": result.seconds | seconds})
            message = terminal_text(summary.headline)
            state = Completed(name=summary.state, message=message, data=result)
    # A run's page opens on its log.
    log.log(logging.WARNING if summary.needs_a_person else logging.INFO, summary.text())
    show_ending(name, workspace, summary, UUID(flow_run.get_id()), page)
    return state


def _validated(function: Callable[..., Ending], args: Any, kwargs: Any) -> Callable[[], Ending]:
    """The function with its arguments, which a run form gives as JSON."""

    @wraps(function)
    def bind(*args: Any, **kwargs: Any) -> Any:
        return partial(function, *args, **kwargs)

    try:
        named = signature(function).bind(*args, **kwargs).arguments
        call = validate_call(bind)(**named)
    except ValidationError as error:
        raise UserError(describe_invalid(error, _("the run's parameters"))) from None
    return cast(Callable[[], Ending], call)


@contextmanager
def _library_logging_to(log: Any) -> Iterator[None]:
    """Inside, the library's lines also go to the run's log, from whichever thread."""
    context, library = copy_context(), logging.getLogger("newsbayes")

    class ToRun(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            context.copy().run(log.log, record.levelno, terminal_text(record.getMessage()))

    library.setLevel(logging.INFO)
    library.addHandler(handler := ToRun())
    try:
        yield
    finally:
        library.removeHandler(handler)


def _flow_name() -> str:
    return str(flow_run.get_flow_name()).removeprefix(FLOW_PREFIX)


def _workspace() -> Workspace:
    return Workspace.at(flow_run.get_parameters()["workspace"])


def _intended_workspace(given: Workspace) -> Workspace | None:
    """The deployment's own workspace, if its run form named a folder that is none."""
    signs = (given.manifest_file, given.inbox, given.settings_file)
    if any(path.exists() for path in signs) or not (deployment_id := deployment.get_id()):
        return None
    own = deployed_workspace(UUID(deployment_id))
    return own if own != given else None


def _no_workspace(given: Workspace, intended: Workspace) -> UserError:
    return UserError(
        _(
            "{given} is not a workspace, and this deployment is for {intended}.\n"
            "Correct the run's workspace parameter, or make the new one with `newsbayes init`."
        ).format(given=given.root, intended=intended.root)
    )
