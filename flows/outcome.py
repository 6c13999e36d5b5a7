"""An order of steps carried to its end, good or bad. It needs no Prefect."""

import logging
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from newsbayes.errors import UserError
from newsbayes.flows.run import Ending
from newsbayes.flows.tracker import FLOW_RUN
from newsbayes.i18n import language_of, set_language
from newsbayes.operations.conclude import conclude, conclude_failure, describe_failure
from newsbayes.operations.service import note_run
from newsbayes.reports.summary import Summary
from newsbayes.results import Result
from newsbayes.workspace.folder import Workspace

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    summary: Summary
    data: Result | Exception


def carry_out(
    name: str, workspace: Workspace, order: Callable[[], Ending], *, given_paths: bool
) -> Outcome:
    """The run's result or error, once its problems are noted and its alerts sent."""
    set_language(language_of(workspace.settings_file))
    with _logging_to_flow_run():
        try:
            note_run(workspace, name)
            result, summary = order()
            return Outcome(conclude(name, workspace, result, summary), result)
        except Exception as error:
            _keep_traceback(error)
            cause = describe_failure(error)
            summary = conclude_failure(name, workspace, "Failed", cause, given_paths=given_paths)
            return Outcome(summary, error)


def _keep_traceback(error: Exception) -> None:
    if isinstance(error, UserError):
        return
    if tracker := FLOW_RUN.get():
        tracker.log(logging.ERROR, traceback.format_exc())
    elif not isinstance(error, OSError):
        logger.error(traceback.format_exc())


@contextmanager
def _logging_to_flow_run() -> Iterator[None]:
    ours, handler = logging.getLogger("newsbayes"), FLOW_RUN.get() or logging.NullHandler()
    ours.setLevel(logging.INFO)
    ours.addHandler(handler)
    try:
        yield
    finally:
        ours.removeHandler(handler)
