"""A workspace's reports/ over HTTP: read-only, and behind the Prefect server's password."""

import hmac
from base64 import b64encode
from pathlib import Path

from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

ROUTE = "/reports"

_HEADERS = {
    # The pages quote crawled text. The sandbox keeps them from the API, which shares their origin.
    "Content-Security-Policy": "sandbox allow-scripts allow-downloads allow-modals allow-popups",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "private, no-cache",
}
_CHALLENGE = {"WWW-Authenticate": 'Basic realm="newsbayes", charset="UTF-8"'}


def with_reports(folder: Path, password: str | None, otherwise: ASGIApp | None = None) -> ASGIApp:
    """An application that serves the folder under /reports, and leaves the rest to another."""
    files = Starlette(routes=[Mount(ROUTE, StaticFiles(directory=folder, html=True))])
    expected = b"Basic " + b64encode((password or "").encode())

    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        if scope["type"] != "http" or not f"{scope['path']}/".startswith(f"{ROUTE}/"):
            await (otherwise or files)(scope, receive, send)
        elif password and not hmac.compare_digest(_authorization(scope), expected):
            await PlainTextResponse("Unauthorized", 401, _CHALLENGE)(scope, receive, send)
        else:
            await files(scope, receive, send_guarded)

    return application


def _authorization(scope: Scope) -> bytes:
    return Headers(scope=scope).get("authorization", "").encode("latin-1")
