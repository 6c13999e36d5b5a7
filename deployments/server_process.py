"""Prefect's server as a child process. It prints its port, and ends when its input is closed.

The pipe closes however the parent ends, so not even SIGKILL leaves a server on the port.
Arguments: HOST PORT [REPORTS]. Without a folder of reports it is a temporary server, with no UI.
"""

import gc
import os
import socket
import sys
import threading
from collections.abc import Callable
from pathlib import Path

from newsbayes.deployments.addresses import listen, origin


def main(host: str, port: str, reports: str | None = None) -> None:
    listener = listen(host, int(port))
    print(listener.getsockname()[1], flush=True)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    # The UI asks whichever address it was loaded from, so no other origin needs access.
    os.environ.setdefault("PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS", origin(listener))
    stops: list[Callable[[], None]] = [lambda: os._exit(0)]
    threading.Thread(target=_follow_parent, args=[stops], daemon=True).start()
    _serve(listener, Path(reports) if reports else None, stops)
    os._exit(0)  # unloading the modules would take a second


def _serve(listener: socket.socket, reports: Path | None, stops: list[Callable[[], None]]) -> None:
    gc.disable()  # imports make some million objects, and none of them is garbage
    import uvicorn
    from prefect.server.api.server import create_app
    from prefect.settings import get_current_settings

    from newsbayes.deployments.report_site import with_reports

    api, app = get_current_settings().server.api, create_app(ephemeral=reports is None)
    password = api.auth_string.get_secret_value() if api.auth_string else None
    config = uvicorn.Config(
        with_reports(reports, password, otherwise=app) if reports else app,
        log_level="error",
        lifespan="on",
        timeout_keep_alive=api.keepalive_timeout,
        timeout_graceful_shutdown=5,
    )
    server = uvicorn.Server(config)
    gc.freeze()
    gc.enable()
    # From here on the database is open, and a migration must not be cut short.
    stops.append(lambda: setattr(server, "should_exit", True))
    server.run(sockets=[listener])
    if not server.started and not server.should_exit:
        sys.exit(1)


def _follow_parent(stops: list[Callable[[], None]]) -> None:
    os.read(sys.stdin.fileno(), 1)
    stops[-1]()


if __name__ == "__main__":
    main(*sys.argv[1:])
