"""Send a summary through apprise. The URLs hold tokens, so nothing here may ever log one."""

import logging
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import SecretStr
from pydantic_settings import BaseSettings

from newsbayes.reports.summary import Summary
from newsbayes.settings import SETTINGS_FILE, Settings
from newsbayes.settings.service import AlertOptions
from newsbayes.store.workspace import Workspace


class _FromEnvironment(BaseSettings):
    model_config = Settings.model_config

    alerts: AlertOptions | None = None


def alert_urls(workspace: Path) -> Sequence[SecretStr]:
    """Read apart from the other settings, since a slip in one of those is a failure to report."""
    with suppress(ValueError, OSError):
        if alerts := _FromEnvironment().alerts:
            return alerts.urls
        settings = tomllib.loads((workspace / SETTINGS_FILE).read_text("utf-8-sig"))
        return AlertOptions.model_validate(settings.get("alerts", {})).urls
    return ()


def send_alert(urls: Sequence[SecretStr], title: str, summary: Summary) -> list[int]:
    """Returns the numbers, from 1, of the URLs that could not be used or reached."""
    if not urls:
        return []
    import apprise

    # Both quote the URL in their warnings and debug lines.
    for name in ("apprise", "urllib3"):
        library = logging.getLogger(name)
        library.handlers, library.propagate = [logging.NullHandler()], False
    failed = []
    for number, url in enumerate(urls, start=1):
        service = apprise.Apprise()
        if not service.add(url.get_secret_value()) or not service.notify(
            title=title, body=summary.text(), notify_type="warning", body_format="text"
        ):
            failed.append(number)
    return failed


def alert(name: str, workspace: Workspace, summary: Summary) -> bool:
    """Sends the summary to every URL. Returns whether it reached at least one."""
    urls = alert_urls(workspace.root)
    failed = send_alert(urls, f"newsbayes {name}: {summary.state} ({workspace.root.name})", summary)
    for number in failed:
        logging.getLogger(__name__).warning(
            "The alert did not get through to URL %d of [alerts].", number
        )
    return len(failed) < len(urls)
