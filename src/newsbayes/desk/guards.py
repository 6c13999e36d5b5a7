"""What every request must pass, and the headers that every response gets."""

import socket
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.middleware.base import RequestResponseEndpoint

from newsbayes.desk.pages import policy, refusal
from newsbayes.errors import DamagedFileError, UserError, describe_failure
from newsbayes.i18n import _
from newsbayes.labels.desk.editors import signed_in
from newsbayes.settings.service import DeskOptions
from newsbayes.workspace.folder import Workspace

SIGN_IN, REPORTS = "/sign-in", "/reports"

_LARGEST_BODY = 100_000
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
# The reports have scripts of their own, and quote crawled text. Here they cannot act as the editor.
_REPORTS_POLICY = (
    "sandbox allow-scripts allow-downloads allow-modals allow-popups; default-src 'none'; "
    "img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'; frame-ancestors 'none'"
)


def cookie_name(workspace: Workspace) -> str:
    """A browser keeps one set of cookies for all ports, and so for all desks of a machine."""
    return f"newsbayes-{workspace.slug}"


class Guard:
    def __init__(self, workspace: Workspace, options: DeskOptions) -> None:
        self.workspace = workspace
        self.public = urlsplit((options.public_url or "").lower())
        self.is_everywhere = options.host in ("0.0.0.0", "::")
        names = [socket.gethostname(), socket.getfqdn()] if self.is_everywhere else [options.host]
        self.hosts = {"localhost", "127.0.0.1", "::1", *map(str.lower, names)}
        self.hosts |= {self.public.hostname} if self.public.hostname else set()

    async def __call__(self, request: Request, proceed: RequestResponseEndpoint) -> Response:
        try:
            response = await run_in_threadpool(self._refusal, request) or await proceed(request)
        except (UserError, OSError) as error:
            # The page sends an answer again after a 503, which helps once a fault is mended.
            is_fault = isinstance(error, DamagedFileError | OSError)
            response = refusal(request, 503 if is_fault else 409, describe_failure(error))
        is_report = request.scope["path"].startswith(f"{REPORTS}/") and response.status_code == 200
        response.headers.update(_HEADERS)
        response.headers["Content-Security-Policy"] = _REPORTS_POLICY if is_report else policy()
        return response

    def _refusal(self, request: Request) -> Response | None:
        if not self._is_our_host(request.headers.get("host", "")):
            message = _(
                "The desk does not know this address. Its operator can set public_url under [desk]."
            )
            return refusal(request, 400, message)
        if self._is_from_elsewhere(request):
            return refusal(request, 403, _("The desk takes no requests from other sites."))
        if request.scope["path"] == SIGN_IN:
            return None
        session = request.cookies.get(cookie_name(self.workspace))
        if not (editor := session and signed_in(self.workspace, session)):
            message = _("You are not signed in. Ask the desk's operator for a sign-in link.")
            return refusal(request, 401, message)
        size = int(request.headers.get("content-length", _LARGEST_BODY + 1))
        if request.method == "POST" and size > _LARGEST_BODY:
            return refusal(request, 413, _("The desk cannot read this request."))
        request.state.editor = editor
        return None

    def _is_our_host(self, header: str) -> bool:
        """A foreign name may be another site's, which its owner has pointed at this machine."""
        with suppress(ValueError):
            host = urlsplit(f"//{header}").hostname or ""
            return host in self.hosts or (self.is_everywhere and bool(ip_address(host)))
        return False

    def _is_from_elsewhere(self, request: Request) -> bool:
        """Another site may link to a page, and nothing else. Another port is another site."""
        headers = request.headers
        is_foreign = headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
        if request.method in ("GET", "HEAD"):
            return is_foreign and headers.get("sec-fetch-dest") != "document"
        ours = {f"{scheme}://{headers['host'].lower()}" for scheme in ("http", "https")}
        ours |= {self.public.geturl().rstrip("/")} - {""}
        return is_foreign or headers.get("origin") not in ours
