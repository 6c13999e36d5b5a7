"""Repeats a request that Prefect's server refuses while SQLite is busy.

The server answers 503 when a transaction has read, wants to write, and finds another writer. It has
then changed nothing. Prefect's Python client tries again by itself, but its UI shows the error.
"""

import asyncio
from http import HTTPStatus

from starlette.types import ASGIApp, Message, Receive, Scope, Send

_PAUSES = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2)  # seconds


def waiting_while_busy(app: ASGIApp) -> ASGIApp:
    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        request: list[Message] = []
        for pause in _PAUSES if scope["type"] == "http" else ():
            if await _is_answered(app, dict(scope), _replaying(request, receive), send):
                return
            await asyncio.sleep(pause)
        await app(scope, _replaying(request, receive) if request else receive, send)

    return application


def _replaying(request: list[Message], receive: Receive) -> Receive:
    """Gives what earlier attempts have read of the request, and then adds to it."""
    earlier = request[::-1]

    async def replay() -> Message:
        if earlier:
            return earlier.pop()
        request.append(message := await receive())
        return message

    return replay


async def _is_answered(app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> bool:
    is_busy = False

    async def send_unless_busy(message: Message) -> None:
        nonlocal is_busy
        is_busy = is_busy or message.get("status") == HTTPStatus.SERVICE_UNAVAILABLE
        if not is_busy:
            await send(message)

    try:
        await app(scope, receive, send_unless_busy)
    except Exception:  # Starlette raises the error again, after it has answered
        if not is_busy:
            raise
    return not is_busy
