"""The end of every run: what needs a person goes into its summary and the alerts."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from zoneinfo import ZoneInfo

from newsbayes.errors import UserError
from newsbayes.i18n import _
from newsbayes.operations.alert import alert
from newsbayes.operations.digest import send_digest
from newsbayes.operations.findings import note_findings
from newsbayes.operations.problems import (
    open_problems,
    readable_settings,
    refresh_problems,
)
from newsbayes.reports import problems as words
from newsbayes.reports.in_force import differences, in_force_lines
from newsbayes.reports.summary import Link, Step, Summary, command
from newsbayes.results import Result
from newsbayes.results.problems import Problem
from newsbayes.training.in_force import in_force
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.predictions import scoring_day
from newsbayes.workspace.problems import note_alerted, note_problems, read_problem_log
from newsbayes.workspace.registry import read_registry
from newsbayes.workspace.report_folders import overview_file
from newsbayes.workspace.service import report_url
from newsbayes.workspace.size import record_size

_SCHEDULED = ("train", "score")
STORING = (*_SCHEDULED, "ingest")


def conclude(flow: str, workspace: Workspace, result: Result, summary: Summary) -> Summary:
    """The summary as the operator gets it. A problem alerts once, when it first appears."""
    if flow not in STORING:
        return complete(workspace, summary)
    note_findings(flow, workspace, result)
    problems = local_problems(workspace, refresh_problems(workspace))
    settings = readable_settings(workspace)
    refresh_overview(workspace, problems)
    if workspace.manifest_file.exists():
        record_size(workspace, scoring_day(workspace, ZoneInfo(settings.schedule.timezone)))
    summary = _with_settings(flow, workspace, summary)
    summary = replace(summary, problems=problems, links=_links(workspace, summary))
    alerted = read_problem_log(workspace).alerted
    if any(problem.id not in alerted for problem in problems):
        new_first = sorted(problems, key=lambda problem: problem.id in alerted)
        if alert(flow, workspace, replace(summary, problems=new_first)):  # or the next run tries
            note_alerted(workspace, problems)
    if flow == "score":
        send_digest(workspace, settings, summary)
    # Sending may have failed, which is a problem, or have worked again.
    if settings.alerts.urls and (now := local_problems(workspace)) != problems:
        refresh_overview(workspace, now)
        summary = replace(summary, problems=now)
    return summary


def complete(workspace: Workspace, summary: Summary) -> Summary:
    """The summary with the workspace's open problems and pages. Nothing is written or sent."""
    return replace(summary, problems=local_problems(workspace), links=_links(workspace, summary))


def local_problems(
    workspace: Workspace, problems: Sequence[Problem] | None = None
) -> tuple[Problem, ...]:
    """These or the open problems, with their times in the workspace's zone, as people read them."""
    zone = ZoneInfo(readable_settings(workspace).schedule.timezone)
    return tuple(
        problem.model_copy(update={"since": problem.since.astimezone(zone)})
        for problem in (open_problems(workspace) if problems is None else problems)
    )


def refresh_overview(workspace: Workspace, problems: Sequence[Problem] | None = None) -> None:
    """Writes reports/index.html anew, after anything that changes what it shows."""
    from newsbayes.operations.overview import write_overview  # small commands do without its charts

    if workspace.manifest_file.exists():
        problems = open_problems(workspace) if problems is None else problems
        write_overview(workspace, readable_settings(workspace), problems)


def conclude_failure(
    flow: str, workspace: Workspace, state: str, cause: str, *, given_paths: bool = False
) -> Summary:
    """The same for a run that failed or crashed. Further lines of `cause` say how to mend it.

    A failure always alerts. It also stays as a problem, unless a person gave the run its paths.
    """
    headline, *fixes = cause.splitlines() or [state]
    steps = [Step(" ".join(fixes))] if fixes else []
    if flow in _SCHEDULED:
        again = _("Once that is mended, the next run catches up. To run it now:")
        steps.append(Step(again, command(workspace.root, flow)))
    safe = [_("Nothing stored was lost."), _live_model(workspace)]
    summary = Summary(state, headline, {_("The workspace"): safe}, steps, is_alarming=True)
    # The workspace may be what failed. The alert has to leave all the same.
    with suppress(Exception):
        others = [
            p for p in local_problems(workspace) if (p.kind, p.subject) != ("failed_run", flow)
        ]
        summary = replace(summary, problems=others, links=_links(workspace, summary))
    is_delivered = alert(flow, workspace, summary)
    if flow in _SCHEDULED and not given_paths and workspace.manifest_file.exists():
        with suppress(UserError, OSError):
            problem = words.failed_run(workspace.root, flow, cause)
            note_problems(workspace, problem.kind, [problem], checked=[flow])
            if is_delivered:
                note_alerted(workspace, [problem])
            refresh_overview(workspace)
    return summary


def _with_settings(flow: str, workspace: Workspace, summary: Summary) -> Summary:
    """A training says what is in force. A scoring does where newsbayes.toml says otherwise."""
    if flow not in _SCHEDULED or (found := in_force(workspace)) is None:
        return summary
    title, lines = _("In force"), in_force_lines(found) if flow == "train" else differences(found)
    keep = Step(_("To keep the live model's settings:"), command(workspace.root, "models", "keep"))
    return replace(
        summary,
        sections=summary.sections | {title: [*lines, *summary.sections.get(title, ())]},
        steps=[*summary.steps, keep] if found.once else summary.steps,
    )


def _links(workspace: Workspace, summary: Summary) -> list[Link]:
    """The overview comes last: an alert that is cut short keeps that one."""
    links, overview = list(summary.links), overview_file(workspace)
    links += [Link(_("Overview of nights and days"), str(overview))] if overview.exists() else []
    return [
        replace(link, target=report_url(workspace, link.target) or link.target) for link in links
    ]


def _live_model(workspace: Workspace) -> str:
    try:
        live = read_registry(workspace).live
    except (UserError, OSError):
        return _("The registry of models cannot be read.")
    return _("{version} is live.").format(version=live) if live else _("No model is live yet.")
