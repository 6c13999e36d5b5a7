"""Prefect's client as we use it: pointed at a server, and asking whether one is there."""

import ssl
from contextlib import AbstractContextManager
from typing import Any
from urllib.parse import urlsplit

from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.settings import (
    PREFECT_API_AUTH_STRING,
    PREFECT_API_URL,
    PREFECT_CLIENT_MAX_RETRIES,
    get_current_settings,
    temporary_settings,
)

_ANSWER_SECONDS = 20


def connected(api_url: str, password: str | None) -> AbstractContextManager[object]:
    """Inside, Prefect's settings point at this server, and so do those of the runs we start."""
    updates: dict[Any, str] = {PREFECT_API_URL: api_url}
    return temporary_settings(updates | ({PREFECT_API_AUTH_STRING: password} if password else {}))


def given_password(*, for_client: bool = False) -> str | None:
    """The one that the user has set for a server. For a client, its own comes first."""
    settings = get_current_settings()
    secret = (for_client and settings.api.auth_string) or settings.server.api.auth_string
    return secret.get_secret_value() if secret else None


def is_answering() -> bool:
    """Whether the server of Prefect's settings is up."""
    return probe_client().api_healthcheck() is None


def probe_client() -> SyncPrefectClient:
    """A new client. Never having been connected, it takes a refused connection as final."""
    options: dict[str, Any] = {"timeout": _ANSWER_SECONDS}
    if shown_url().startswith("http:"):  # loading the certificates would cost more than asking
        options["verify"] = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    return get_client(httpx_settings=options, sync_client=True)


def without_retries() -> AbstractContextManager[object]:
    """Inside, no request is tried again, so that a server that hangs is noticed soon."""
    return temporary_settings({PREFECT_CLIENT_MAX_RETRIES: 0})


def shown_url() -> str:
    """The API's address in Prefect's settings, without a password that it may hold."""
    parts = urlsplit(get_current_settings().api.url or "")
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
