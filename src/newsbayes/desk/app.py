"""The desk as one application: its routes, the sign-in, the reports, and the guard before all."""

import os
import threading

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, RedirectResponse
from starlette.exceptions import HTTPException

from newsbayes.desk import answering, browsing
from newsbayes.desk.context import Desk, Visiting
from newsbayes.desk.guards import REPORTS, SIGN_IN, Guard, cookie_name
from newsbayes.desk.pages import page, refusal
from newsbayes.i18n import Message, _
from newsbayes.labels.desk import editors
from newsbayes.operations.conclude import refresh_overview
from newsbayes.settings import Settings
from newsbayes.workspace.cache.desk_index import NoIndexError
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.report_folders import overview_file

routes = APIRouter()
_writing_overview = threading.Lock()


def desk_app(workspace: Workspace, settings: Settings) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.state.desk = Desk(workspace, settings)
    app.middleware("http")(Guard(workspace, settings.desk))
    for module_routes in (routes, answering.routes, browsing.routes):
        app.include_router(module_routes)
    for kind in (HTTPException, RequestValidationError, NoIndexError):
        app.add_exception_handler(kind, _explain)
    return app


@routes.get(SIGN_IN)
def sign_in(request: Request, token: str = "") -> Response:
    desk: Desk = request.app.state.desk
    name, response = cookie_name(desk.workspace), RedirectResponse("/", 303)
    if session := editors.sign_in(desk.workspace, token):
        is_https = (desk.settings.desk.public_url or "").startswith("https:")
        life = int(editors.LIFE["session"].total_seconds())
        response.set_cookie(name, session, life, secure=is_https, httponly=True, samesite="lax")
    elif not editors.signed_in(desk.workspace, request.cookies.get(name, "")):
        message = _("This link was used already, or is too old. Ask the operator for a new one.")
        return refusal(request, 401, message)
    return response


@routes.post("/sign-out")
def sign_out(visit: Visiting, request: Request) -> Response:
    name, response = cookie_name(visit.workspace), Response(status_code=204)
    editors.sign_out(visit.workspace, request.cookies[name])
    response.delete_cookie(name)
    return response


@routes.get(REPORTS + "/{path:path}")
def report(visit: Visiting, path: str) -> Response:
    """A file under reports/. The overview is first written anew."""
    folder = visit.workspace.reports.resolve()
    file = (folder / (path.replace("\0", "") or overview_file(visit.workspace).name)).resolve()
    if file == overview_file(visit.workspace).resolve():
        with _writing_overview:
            refresh_overview(visit.workspace)
    if not (file.is_relative_to(folder) and os.path.isfile(file)):  # noqa: PTH113
        raise HTTPException(404)
    return FileResponse(file)


def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, NoIndexError):
        if request.method == "GET":
            return page("preparing.html", 503, visit=None)
        return refusal(request, 503, _("The desk is reading the articles."))
    if not isinstance(error, HTTPException):
        return refusal(request, 422, _("The desk cannot read this request."))
    is_ours = isinstance(error.detail, Message)
    return refusal(
        request, error.status_code, error.detail if is_ours else _("There is no such page.")
    )
