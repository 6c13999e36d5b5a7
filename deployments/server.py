"""A Prefect server of our own: `serve`'s, or a command's temporary one.

Importing this does not import Prefect, so a server can start while its parent does that.
"""

import os
import secrets
import subprocess
import sys
from contextlib import closing
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from platformdirs import user_data_path

from newsbayes.deployments.addresses import LOOPBACK, local_origin
from newsbayes.i18n import _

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
    password: str | None = field(repr=False)

    @classmethod
    def lasting(cls, host: str, port: int, reports: Path, password: str | None) -> Self:
        """A server with the UI, the scheduler and the reports."""
        return cls._start(_LASTING, password, host, str(port), str(reports))

    @classmethod
    def temporary(cls) -> Self:
        """A server that only records runs, on a free port and with a password of its own."""
        return cls._start(_TEMPORARY, f"newsbayes:{secrets.token_urlsafe()}", LOOPBACK, "0")

    @classmethod
    def _start(cls, defaults: dict[str, str], password: str | None, host: str, *rest: str) -> Self:
        env = {**defaults, **os.environ, **_own_home()}
        # By default the UI is unpacked into site-packages, where a service may not write.
        ui = Path(env["PREFECT_HOME"], "ui").expanduser()
        env.setdefault("PREFECT_SERVER_UI_STATIC_DIRECTORY", str(ui))
        if password:
            env |= {"PREFECT_SERVER_API_AUTH_STRING": password, "PREFECT_API_AUTH_STRING": password}
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "newsbayes.deployments.server_process", host, *rest],
            bufsize=0,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # out of Ctrl-C's reach, to record the runs that it ends
        )
        try:
            port = process.stdout and process.stdout.readline()
        except BaseException:  # as on a signal. Its database is not open yet.
            process.kill()
            process.wait()
            raise
        if not port:
            process.communicate()
            raise _not_started()
        return cls(process, f"{local_origin(host, int(port))}/api", password)

    def wait_until_up(self) -> None:
        """Lets it open its database. There is no deadline: a migration takes what it takes."""
        # The server listens from its start, so the request waits for it, or ends with it.
        with closing(HTTPConnection(urlsplit(self.api_url).netloc)) as connection:
            try:
                if self.process.stdin:
                    self.process.stdin.write(b"\n")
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


def _own_home() -> dict[str, str]:
    """A server migrates its database, which an older Prefect of the user's then cannot open."""
    if os.environ.get("PREFECT_HOME"):
        return {}
    home = user_data_path("newsbayes") / "prefect"
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    database = f"sqlite+aiosqlite:///{home}/prefect.db"
    return {
        "PREFECT_HOME": str(home),
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": database,
        "PREFECT_API_DATABASE_CONNECTION_URL": database,
    }


def _not_started() -> ChildProcessError:
    return ChildProcessError(_("Prefect's server did not start; its messages are above."))
