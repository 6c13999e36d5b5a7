"""What `serve` listens on: its own Prefect server with the reports, or the reports alone."""

import logging
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from prefect.settings import get_current_settings

from newsbayes.deployments.addresses import (
    LOOPBACK,
    bypass_proxies,
    is_loopback,
    listen,
    readers_origin,
)
from newsbayes.deployments.report_site import ROUTE, serving_reports
from newsbayes.deployments.server import Server, connected, server_password
from newsbayes.errors import UserError
from newsbayes.i18n import _
from newsbayes.settings.service import ServerOptions
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.service import read_service, serving

logger = logging.getLogger(__name__)


@dataclass
class Hosting:
    options: ServerOptions
    reports: Path
    reports_port: int
    server: Server | None = None
    """Ours, unless we have joined another."""

    @property
    def reports_url(self) -> str:
        start = self.options.public_url or readers_origin(self.options.host, self.reports_port)
        return start.rstrip("/") + ROUTE

    def has_ended(self) -> bool:
        return self.server is not None and self.server.process.poll() is not None

    def restart(self) -> Server:
        self.stop()
        self.server = Server.lasting(self.options.host, self.options.port, self.reports)
        self.server.wait_until_up()
        return self.server

    def stop(self) -> None:
        if self.server:
            self.server.stop()


@contextmanager
def hosting(workspace: Workspace, options: ServerOptions) -> Iterator[Hosting]:
    """Inside, we hold the workspace's `serve` lock, and Prefect's settings point at a server."""
    is_joining = bool(get_current_settings().api.url)
    if not is_joining:
        _check_address(options)
    workspace.create()
    with serving(workspace), ExitStack() as stack:
        if is_joining:
            yield stack.enter_context(_reports_alone(workspace, options))
        else:
            host = Hosting(options, workspace.reports, options.port)
            stack.callback(host.stop)
            url = host.restart().api_url
            bypass_proxies(urlsplit(url).hostname or LOOPBACK)
            stack.enter_context(connected(url, server_password()))
            yield host


def _check_address(options: ServerOptions) -> None:
    if not server_password() and not is_loopback(options.host):
        message = _(
            "Whoever can reach {host} could run code here, since the server has no password.\n"
            "Set PREFECT_SERVER_API_AUTH_STRING to USER:PASSWORD, or listen on 127.0.0.1."
        )
        raise UserError(message.format(host=options.host))
    listen(options.host, options.port).close()


@contextmanager
def _reports_alone(workspace: Workspace, options: ServerOptions) -> Iterator[Hosting]:
    secret = get_current_settings().api.auth_string
    password = secret.get_secret_value() if secret else server_password()
    if not password and not is_loopback(options.host):
        logger.warning(_("Without a password, the reports are served to this machine alone."))
        options = options.model_copy(update={"host": LOOPBACK})
    with _listener(workspace, options) as listener:
        host = Hosting(options, workspace.reports, listener.getsockname()[1])
        with serving_reports(listener, workspace.reports, password):
            yield host


def _listener(workspace: Workspace, options: ServerOptions) -> socket.socket:
    """Without a setting it is on last time's port if that is free, so that old links work."""
    earlier = read_service(workspace)
    if not options.reports_port and earlier and not earlier.is_own_server:
        with suppress(UserError):
            return listen(options.host, earlier.reports_port)
    return listen(options.host, options.reports_port)
