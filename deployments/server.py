"""A Prefect server and UI of our own, for as long as `serve` runs."""

import errno
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from ipaddress import ip_address

from prefect.client.orchestration import get_client
from prefect.settings import (
    PREFECT_API_AUTH_STRING,
    PREFECT_API_URL,
    get_current_settings,
    temporary_settings,
)

from newsbayes.errors import UserError
from newsbayes.settings.service import ServerOptions

_STOP_SECONDS = 20
_REACHED_AT = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@contextmanager
def own_server(options: ServerOptions) -> Iterator[subprocess.Popen[bytes]]:
    """Inside, Prefect's settings point at the server, and so do those of the runs we start."""
    secret = get_current_settings().server.api.auth_string
    password = secret.get_secret_value() if secret else None
    address = _free_address(options, has_password=bool(password))
    host = _REACHED_AT.get(address, address)
    origin = f"http://[{host}]:{options.port}" if ":" in host else f"http://{host}:{options.port}"
    defaults = {
        # The UI asks whichever address it was loaded from, so no other origin needs access.
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": origin,
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        # By default the UI is unpacked into site-packages, where a service may not write.
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(get_current_settings().home / "ui"),
        # Leases kept in memory are lost in a restart, and their slots are then never freed.
        "PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE": (
            "prefect.server.concurrency.lease_storage.filesystem"
        ),
    }
    start = ["server", "start", "--host", address, "--port", str(options.port)]
    process = subprocess.Popen(
        [sys.executable, "-m", "newsbayes.deployments.server_process", *start],
        env={**defaults, **os.environ},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        start_new_session=True,  # out of Ctrl-C's reach, to record the runs that it ends
    )
    try:
        with temporary_settings(
            {PREFECT_API_URL: f"{origin}/api", PREFECT_API_AUTH_STRING: password}
        ):
            _wait_until_up(process)
            yield process
    finally:
        try:
            process.communicate(timeout=_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def _free_address(options: ServerOptions, *, has_password: bool) -> str:
    host, port = options.host, options.port
    try:
        family, kind, _, _, place = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not has_password and not ip_address(place[0]).is_loopback:
            raise UserError(
                f"Whoever can reach {host} could run code here, since the server has no password.\n"
                "Set PREFECT_SERVER_API_AUTH_STRING to USER:PASSWORD, or listen on 127.0.0.1."
            )
        with socket.socket(family, kind) as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind(place)
    except (OSError, UnicodeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise UserError(
                f"Port {port} is in use.\nChoose another --port or, if a Prefect server is there, "
                "join it by setting PREFECT_API_URL."
            ) from None
        raise UserError(
            f"Cannot listen on {host!r}, port {port}: {error}.\nChoose another --host or --port."
        ) from None
    return str(place[0])


def _wait_until_up(process: subprocess.Popen[bytes]) -> None:
    """Without a deadline: after an upgrade, migrating a large database takes what it takes."""
    with get_client(sync_client=True) as client:
        while client.api_healthcheck() is not None:
            if process.poll() is not None:
                raise ChildProcessError("Prefect's server did not start; its messages are above.")
            time.sleep(0.3)
