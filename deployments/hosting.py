"""What `serve` listens on: its own Prefect server with the reports, or the reports alone."""

import logging
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from prefect.settings import get_current_settings

from newsbayes.deployments.addresses import (
    LOOPBACK,
    bypass_proxies,
    listen,
    readers_origin,
)
from newsbayes.deployments.background import in_background
from newsbayes.deployments.client import connected, given_password
from newsbayes.deployments.report_site import ROUTE, with_reports
from newsbayes.deployments.server import Server
from newsbayes.errors import UserError
from newsbayes.i18n import _
from newsbayes.settings.service import ServerOptions
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.service import (
    drop_password,
    own_password,
    password_file,
    read_service,
    serving,
)

logger = logging.getLogger(__name__)


@dataclass
class Hosting:
    options: ServerOptions
    reports: Path
    reports_port: int
    password: str = field(repr=False)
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
        self.server = Server.lasting(
            self.options.host, self.options.port, self.reports, self.password
        )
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
        listen(options.host, options.port).close()
    workspace.create()
    with serving(workspace), ExitStack() as stack:
        password = _password(workspace, given_password(for_client=is_joining))
        if is_joining:  # the server is another's, so we serve the reports alone
            listener = stack.enter_context(_listener(workspace, options))
            stack.enter_context(in_background(with_reports(workspace.reports, password), listener))
            yield Hosting(options, workspace.reports, listener.getsockname()[1], password)
        else:
            host = Hosting(options, workspace.reports, options.port, password)
            stack.callback(host.stop)
            url = host.restart().api_url
            bypass_proxies(urlsplit(url).hostname or LOOPBACK)
            stack.enter_context(connected(url, password))
            yield host


def _password(workspace: Workspace, given: str | None) -> str:
    """Whoever reaches a Prefect server can run code, and every local account reaches loopback."""
    if given:
        drop_password(workspace)
        return given
    password = own_password(workspace)
    message = _("To sign in, use the USER:PASSWORD in {file}")
    logger.info(message.format(file=password_file(workspace)))
    return password


def _listener(workspace: Workspace, options: ServerOptions) -> socket.socket:
    """Without a setting it is on last time's port if that is free, so that old links work."""
    earlier = read_service(workspace)
    if not options.reports_port and earlier and not earlier.is_own_server:
        with suppress(UserError):
            return listen(options.host, earlier.reports_port)
    return listen(options.host, options.reports_port)
