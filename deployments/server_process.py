"""Prefect's server as a child process. It prints its port, opens its database once it gets a line
of input, and ends when its input is closed.

The pipe closes however the parent ends, so not even SIGKILL leaves a server on the port.
Arguments: HOST PORT [REPORTS]. Without a folder of reports it is a temporary server, with no UI.
"""

import gc
import os
import signal
import socket
import sys
import threading
from pathlib import Path

from newsbayes.deployments.addresses import listen, origin


def main(host: str, port: str, reports: str | None = None) -> None:
    listener = listen(host, int(port))
    try:
        os.write(sys.stdout.fileno(), f"{listener.getsockname()[1]}\n".encode())
    except BrokenPipeError:  # the parent has ended already
        return
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    # The UI asks whichever address it was loaded from, so no other origin needs access.
    os.environ.setdefault("PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS", origin(listener))
    is_wanted = threading.Event()
    threading.Thread(target=_follow_parent, args=[is_wanted], daemon=True).start()
    _serve(listener, Path(reports) if reports else None, is_wanted)


def _serve(listener: socket.socket, reports: Path | None, is_wanted: threading.Event) -> None:
    gc.disable()  # imports make some million objects, and none of them is garbage
    import uvicorn
    from prefect.server.api.server import create_app
    from prefect.settings import get_current_settings

    from newsbayes.deployments.busy_database import waiting_while_busy
    from newsbayes.deployments.client import given_password
    from newsbayes.deployments.report_site import with_reports

    app = waiting_while_busy(create_app(ephemeral=reports is None))
    config = uvicorn.Config(
        with_reports(reports, given_password(), otherwise=app) if reports else app,
        log_level="error",
        lifespan="on",
        timeout_keep_alive=get_current_settings().server.api.keepalive_timeout,
        timeout_graceful_shutdown=5,
    )
    gc.freeze()
    gc.enable()
    is_wanted.wait()
    uvicorn.Server(config).run(sockets=[listener])


def _follow_parent(is_wanted: threading.Event) -> None:
    while os.read(sys.stdin.fileno(), 1):
        is_wanted.set()
    # Once the database is open, uvicorn takes the signal, and lets a migration finish.
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    main(*sys.argv[1:])
