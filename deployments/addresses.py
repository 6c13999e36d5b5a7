"""Where our servers listen, and how they are reached."""

import errno
import os
import socket
from ipaddress import ip_address

from newsbayes.errors import UserError
from newsbayes.i18n import _

LOOPBACK = "127.0.0.1"

_REACHED_AT = {"0.0.0.0": LOOPBACK, "::": "::1"}


def listen(host: str, port: int) -> socket.socket:
    """A listening socket. Port 0 is any free one."""
    try:
        family, _kind, _protocol, _name, place = socket.getaddrinfo(host, port)[0]
        return socket.create_server(place, family=family)
    except (OSError, UnicodeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            message = _(
                "Port {port} is in use.\nChoose another or, if a Prefect server is there, "
                "join it by setting PREFECT_API_URL."
            )
        else:
            message = _(
                "Cannot listen on {host!r}, port {port}: {error}.\nChoose another --host or --port."
            )
        raise UserError(message.format(host=host, port=port, error=error)) from None


def is_loopback(host: str) -> bool:
    """Whether only this machine can reach a server that listens there."""
    try:
        return ip_address(socket.getaddrinfo(host, None)[0][4][0]).is_loopback
    except (OSError, UnicodeError):
        return False


def origin(listener: socket.socket) -> str:
    return local_origin(*listener.getsockname()[:2])


def local_origin(host: str, port: int) -> str:
    """The address of a server for this machine."""
    host = _REACHED_AT.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def readers_origin(host: str, port: int) -> str:
    """The address of a server for people, who may sit at another machine."""
    return local_origin(socket.getfqdn() if host in _REACHED_AT else host, port)


def bypass_proxies(*hosts: str) -> None:
    """Has this process and its children reach loopback and these hosts directly.

    Prefect's client would send even its password through a proxy that the environment names.
    """
    proxies = {name: url for name, url in os.environ.items() if name.lower().endswith("_proxy")}
    listed = proxies.get("no_proxy", proxies.get("NO_PROXY", ""))
    if proxies and listed.strip() != "*":
        direct = [*listed.split(","), "localhost", LOOPBACK, "::1", *hosts]
        joined = ",".join(dict.fromkeys(host.strip() for host in direct if host.strip()))
        os.environ.update(no_proxy=joined, NO_PROXY=joined)
    for name, url in proxies.items():
        # Desktops write socks:// for SOCKS 5, and httpx makes no client at all while it is set.
        if url.startswith("socks://"):
            os.environ[name] = url.replace("socks", "socks5", 1)
