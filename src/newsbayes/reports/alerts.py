"""Send a summary through apprise. The URLs hold tokens, so nothing here may ever log one."""

import logging
from collections.abc import Sequence

from pydantic import SecretStr

from newsbayes.reports.summary import Summary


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
