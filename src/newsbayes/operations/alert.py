"""Send a summary to the alert URLs. They hold tokens, so nothing here may ever log one."""

import json
import logging
import os
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pydantic import BaseModel, SecretStr
from pydantic_settings import BaseSettings

from newsbayes.errors import UserError
from newsbayes.i18n import _
from newsbayes.operations import robots
from newsbayes.reports.escaping import terminal_text
from newsbayes.reports.problems import title as problem_title
from newsbayes.reports.summary import Summary, command
from newsbayes.results.problems import Problem
from newsbayes.settings import Settings
from newsbayes.settings.service import AlertOptions
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.problems import note_problems

logger = logging.getLogger(__name__)

_AT_START = "NEWSBAYES_URLS_AT_START"
_CUT = "\n…"


class _Urls(BaseModel):
    urls: tuple[SecretStr, ...] | None = None


class _FromEnvironment(BaseSettings):
    model_config = Settings.model_config

    alerts: _Urls = _Urls()


def alert(name: str, workspace: Workspace, summary: Summary) -> bool:
    """Whether the summary reached at least one URL."""
    return None in send_alert(name, workspace, summary)


def send_alert(name: str, workspace: Workspace, summary: Summary) -> list[str | None]:
    """For each URL, why the summary did not get through, or None. A failure stays as a problem."""
    is_own_news = summary.is_alarming or summary.state == "Digest" or not summary.problems
    reason = summary.verdict if is_own_news else problem_title(summary.problems[0])
    title = f"newsbayes {name}: {reason} ({workspace.root.name})"
    faults = [_deliver(url, title, summary) for url in alert_urls(workspace)]
    message = _("An alert did not get through to URL {number} of [alerts]. {cause}")
    problems = [
        Problem(
            kind="failed_alert",
            subject=f"URL {number}",
            message=message.format(number=number, cause=fault),
            command=command(workspace.root, "test-alert"),
        )
        for number, fault in enumerate(faults, start=1)
        if fault
    ]
    for problem in problems:
        logger.warning(problem.message)
    if workspace.manifest_file.exists():
        with suppress(UserError, OSError):  # the workspace may be what failed
            note_problems(workspace, "failed_alert", problems)
    return faults


def alert_urls(workspace: Workspace) -> Sequence[SecretStr]:
    """The URLs, read apart from the other settings, since a slip in one is a failure to report.

    If they cannot be read either, they are those that the service started with.
    """
    with suppress(ValueError, OSError):
        if (urls := _FromEnvironment().alerts.urls) is not None:
            return urls
        table = tomllib.loads(workspace.settings_file.read_text("utf-8-sig")).get("alerts", {})
        return _Urls.model_validate(table).urls or AlertOptions.model_validate(table).urls
    return [SecretStr(url) for url in json.loads(os.environ.get(_AT_START, "[]"))]


def remember_urls(options: AlertOptions) -> None:
    """Keeps the URLs for this process and its runs, against a settings file that breaks."""
    os.environ[_AT_START] = json.dumps([url.get_secret_value() for url in options.urls])


def fitted(title: str, summary: Summary, limit: int) -> str:
    """The summary's text, cut so that it and the title have at most `limit` bytes.

    The verdict and the problems come first. The last link stays, if there is room for it.
    """
    room, text = limit - len(f"{title}\r\n".encode()), summary.text()
    if len(text.encode()) <= room:
        return text
    end = _CUT + "".join(f"\n{terminal_text(link.target)}" for link in summary.links[-1:])
    end = end if len(end.encode()) < room // 2 else _CUT
    kept = replace(summary, links=[]).text().encode()[: max(room - len(end.encode()), 0)]
    start = kept.decode(errors="ignore")
    # Half a command must not be copied, so the cut falls between lines, unless the verdict is long.
    return (start.rpartition("\n")[0] or start) + end


def _deliver(url: SecretStr, title: str, summary: Summary) -> str | None:
    import apprise

    # Both quote the URL in their warnings and debug lines.
    for name in ("apprise", "urllib3"):
        library = logging.getLogger(name)
        library.handlers, library.propagate = [logging.NullHandler()], False
    services = apprise.Apprise()
    if not services.add(url.get_secret_value()):
        return _("It is not a URL that apprise can use.")
    faults = [_notify(service, url, title, summary) for service in services]
    return next(filter(None, faults), None)


def _notify(service: Any, url: SecretStr, title: str, summary: Summary) -> str | None:
    import apprise

    kind = service.url().partition(":")[0]
    body = fitted(title, summary, robots.BYTE_LIMITS.get(kind, service.body_maxlen))
    if kind in robots.BYTE_LIMITS:
        return robots.post(service, kind, url.get_secret_value(), f"{title}\r\n{body}")
    alone = apprise.Apprise(service)
    if alone.notify(title=title, body=body, notify_type="warning", body_format="text"):
        return None
    return _("The service refused it, or could not be reached.")
