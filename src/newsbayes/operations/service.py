"""The service's own troubles: a schedule that did not run, a server that is out, its end."""

import logging
from contextlib import suppress
from datetime import datetime, timedelta

from newsbayes.errors import UserError
from newsbayes.i18n import _
from newsbayes.operations.alert import alert
from newsbayes.reports.summary import Step, Summary, command
from newsbayes.results.problems import Problem
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.problems import note_alerted, note_problems, read_problem_log
from newsbayes.workspace.service import ServiceRecord, is_served, last_time, note_time, read_service

logger = logging.getLogger(__name__)

_EARLY = timedelta(seconds=30)  # Prefect starts a run some seconds before it is due
_LATE = timedelta(minutes=30)


def missed_schedules(workspace: Workspace, now: datetime) -> list[Problem]:
    """The problems of a `serve` that died, and of each schedule whose run is overdue."""
    record = read_service(workspace)
    if not record:
        return []
    serve, is_running, found = command(workspace.root, "serve"), is_served(workspace), []
    if not is_running and not record.is_stopped:
        message = _("The service has ended without being stopped, so no schedule runs.")
        found.append(Problem(kind="dead_service", subject="serve", message=message, command=serve))
    if is_running:
        message = _(
            "The {flow} run that was due at {time} has not started. See in the Prefect UI "
            "whether its schedule is paused, or an earlier run has not ended."
        )
    else:
        message = _("The {flow} run that was due at {time} did not start: no service is running.")
    for flow in record.due:
        due = next(iter(unmet_times(workspace, record, flow)), now)
        if now - due > _LATE:
            found.append(
                Problem(
                    kind="missed_schedule",
                    subject=flow,
                    message=message.format(flow=flow, time=f"{due:%Y-%m-%d %H:%M %z}"),
                    command=command(workspace.root, flow) if is_running else serve,
                    since=due,
                )
            )
    return found


def unmet_times(workspace: Workspace, record: ServiceRecord, flow: str) -> list[datetime]:
    """The times at which the flow is due that lie after its latest run. One run catches up."""
    last = last_time(workspace, flow)
    return [time for time in record.due.get(flow, []) if not last or time > last + _EARLY]


def note_run(workspace: Workspace, flow: str) -> None:
    """Tells a schedule that its flow has started, whoever started it."""
    if (record := read_service(workspace)) and flow in record.due:
        note_time(workspace, flow)


def report_outage(workspace: Workspace, url: str) -> None:
    """Notes the problem and alerts, once for an outage, however often `serve` starts during it."""
    message = _("The Prefect server at {url} does not answer, so no run starts.").format(url=url)
    problem = Problem(kind="server_outage", subject=url, message=message)
    with suppress(UserError, OSError):  # without the log, the alert would repeat at every look
        if any(known.id == problem.id for known in read_problem_log(workspace).noted):
            return
        logger.warning(message)
        note_problems(workspace, problem.kind, [problem])
        step = Step(_("`serve` waits for the server, and then catches up by itself."))
        if alert("serve", workspace, Summary("Waiting", message, steps=[step])):
            note_alerted(workspace, [problem])


def report_recovery(workspace: Workspace) -> None:
    with suppress(UserError, OSError):
        note_problems(workspace, "server_outage", [])


def report_stop(workspace: Workspace, cause: str) -> None:
    """Alerts that an error has ended the service or kept it from starting, unless another runs."""
    if workspace.locks.is_dir():
        with suppress(OSError), workspace.lock_if_free("serve") as is_free:
            if not is_free:
                return
    again = Step(_("Nothing runs until it is started again:"), command(workspace.root, "serve"))
    alert("serve", workspace, Summary("Stopped", " ".join(cause.splitlines()), steps=[again]))
