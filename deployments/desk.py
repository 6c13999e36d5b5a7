"""The desk's server: alone for `newsbayes desk`, or in a thread of `serve`."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager

from newsbayes.deployments.addresses import listen, readers_origin
from newsbayes.deployments.background import in_background
from newsbayes.errors import UserError
from newsbayes.i18n import _
from newsbayes.settings import Settings
from newsbayes.workspace.folder import Workspace


@contextmanager
def serving_desk(
    workspace: Workspace, settings: Settings, *, or_any_port: bool = False
) -> Iterator[str]:
    """Inside, the desk is served at the address that it yields."""
    from newsbayes.desk.app import desk_app
    from newsbayes.operations.desk.upkeep import upkeep

    options = settings.desk
    try:
        listener = listen(options.host, options.port)
    except UserError:
        message = _(
            "The desk cannot listen on {host}, port {port}, which may be in use.\n"
            "Choose another host or port under [desk]."
        ).format(host=options.host, port=options.port)
        if not or_any_port or options.model_fields_set & {"host", "port", "public_url"}:
            raise UserError(message) from None
        listener = listen(options.host, 0)
    # Or each reply's body would wait 40 ms for the browser to acknowledge its head.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    server = in_background(
        desk_app(workspace, settings),
        listener,
        access_log=False,  # it would hold the sign-in links
        server_header=False,
        timeout_graceful_shutdown=3,
    )
    with listener, upkeep(workspace):
        with workspace.database(write=True) as database:
            database.set_state("desk", readers_origin(options.host, listener.getsockname()[1]))
        with server:
            yield desk_url(workspace, settings)


def desk_url(workspace: Workspace, settings: Settings) -> str:
    """Where editors reach the desk: as the settings say, or else where it was last served."""
    options = settings.desk
    with workspace.database() as database:
        last: str | None = database.state("desk")
    return (options.public_url or last or readers_origin(options.host, options.port)).rstrip("/")
