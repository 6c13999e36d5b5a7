"""The end of every run: what needs a person goes into its summary, the log and the alerts."""

import errno

from newsbayes.errors import UserError, error_number
from newsbayes.reports.summary import Step, Summary, command
from newsbayes.results import Result
from newsbayes.steps.alert import alert
from newsbayes.store.registry import read_registry
from newsbayes.store.workspace import Workspace


def conclude(flow: str, workspace: Workspace, result: Result, summary: Summary) -> Summary:
    """The summary as the operator gets it."""
    if summary.is_alarming:
        alert(flow, workspace, summary)
    return summary


def conclude_failure(flow: str, workspace: Workspace, state: str, cause: str) -> Summary:
    """The same for a run that failed or crashed. Further lines of `cause` say how to mend it."""
    headline, *fixes = cause.splitlines() or [state]
    steps = [Step(" ".join(fixes))] if fixes else []
    if flow in ("train", "score"):
        again = "Once that is mended, the next run catches up. To run it now:"
        steps.append(Step(again, command(workspace.root, flow)))
    safe = f"Nothing stored was lost. {_live_model(workspace)}"
    summary = Summary(state, headline, {"The workspace": [safe]}, steps, is_alarming=True)
    alert(flow, workspace, summary)
    return summary


def describe_failure(error: BaseException) -> str:
    if isinstance(error, UserError):
        return str(error)
    if error_number(error) == errno.ENOSPC:
        return "The disk is full. Free some space; the workspace's cache/ is safe to delete."
    return f"{type(error).__name__}: {error}"


def _live_model(workspace: Workspace) -> str:
    try:
        live = read_registry(workspace).live
    except (UserError, OSError):
        return "The registry of models cannot be read."
    return f"{live} is live." if live else "No model is live yet."
