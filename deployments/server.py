"""A Prefect server of our own: `serve`'s, or a command's temporary one.

Importing this does not import Prefect, so a server can start while its parent does that.
"""

import os
import ssl
import subprocess
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import urlsplit

from newsbayes.deployments.addresses import LOOPBACK, local_origin
from newsbayes.i18n import _

if TYPE_CHECKING:
    from prefect.client.orchestration import SyncPrefectClient

_ANSWER_SECONDS = 20
_STOP_SECONDS = 60
_LASTING = {
    "PREFECT_SERVER_UI_API_URL": "/api",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    # Leases kept in memory are lost in a restart, and their slots are then never freed.
    "PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE": (
        "prefect.server.concurrency.lease_storage.filesystem"
    ),
}
_TEMPORARY = {
    # No flow of ours uses a block. The next lasting server registers them.
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
}


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen[bytes]
    api_url: str

    @classmethod
    def lasting(cls, host: str, port: int, reports: Path) -> Self:
        """A server with the UI, the scheduler and the reports."""
        from prefect.settings import get_current_settings

        # By default the UI is unpacked into site-packages, where a service may not write.
        folder = {"PREFECT_SERVER_UI_STATIC_DIRECTORY": str(get_current_settings().home / "ui")}
        return cls._start({**_LASTING, **folder}, host, str(port), str(reports))

    @classmethod
    def temporary(cls) -> Self:
        """A server that only records runs, on a free port."""
        return cls._start(_TEMPORARY, LOOPBACK, "0")

    @classmethod
    def _start(cls, defaults: dict[str, str], host: str, *arguments: str) -> Self:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "newsbayes.deployments.server_process", host, *arguments],
            env={**defaults, **os.environ},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # out of Ctrl-C's reach, to record the runs that it ends
        )
        if not (port := process.stdout and process.stdout.readline()):
            process.communicate()
            raise _not_started()
        return cls(process, f"{local_origin(host, int(port))}/api")

    def wait_until_up(self) -> None:
        """Without a deadline: after an upgrade, migrating a large database takes what it takes."""
        # The server listens from its start, so the request waits for it, or ends with it.
        with closing(HTTPConnection(urlsplit(self.api_url).netloc)) as connection:
            try:
                connection.request("GET", "/api/health")
                connection.getresponse()
            except (OSError, HTTPException):
                raise _not_started() from None

    def stop(self) -> None:
        try:
            self.process.communicate(timeout=_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()


@contextmanager
def connected(api_url: str, password: str | None) -> Iterator[None]:
    """Inside, Prefect's settings point at this server, and so do those of the runs we start."""
    from prefect.settings import PREFECT_API_AUTH_STRING, PREFECT_API_URL, temporary_settings

    updates: dict[Any, str] = {PREFECT_API_URL: api_url}
    with temporary_settings(updates | ({PREFECT_API_AUTH_STRING: password} if password else {})):
        yield


def server_password() -> str | None:
    """What a server that we start will ask for."""
    from prefect.settings import get_current_settings

    secret = get_current_settings().server.api.auth_string
    return secret.get_secret_value() if secret else None


def is_answering() -> bool:
    """Whether the server of Prefect's settings is up."""
    return probe_client().api_healthcheck() is None


def probe_client() -> "SyncPrefectClient":
    """A new client. Never having been connected, it takes a refused connection as final."""
    from prefect.client.orchestration import get_client

    options: dict[str, Any] = {"timeout": _ANSWER_SECONDS}
    if shown_url().startswith("http:"):  # loading the certificates would cost more than asking
        options["verify"] = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    return get_client(httpx_settings=options, sync_client=True)


def without_retries() -> AbstractContextManager[object]:
    """Inside, no request is tried again, so that a server that hangs is noticed soon."""
    from prefect.settings import PREFECT_CLIENT_MAX_RETRIES, temporary_settings

    return temporary_settings({PREFECT_CLIENT_MAX_RETRIES: 0})


def shown_url() -> str:
    """The API's address in Prefect's settings, without a password that it may hold."""
    from prefect.settings import get_current_settings

    parts = urlsplit(get_current_settings().api.url or "")
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


def _not_started() -> ChildProcessError:
    return ChildProcessError(_("Prefect's server did not start; its messages are above."))
