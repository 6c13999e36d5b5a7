"""What the commands share: their common options, and how they print."""

import inspect
import json
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import BaseModel, ValidationError

from newsbayes.cli.launch import configure_prefect, has_server
from newsbayes.errors import UserError
from newsbayes.formats.records.options import ReadOptions
from newsbayes.i18n import _, language_of, set_language
from newsbayes.reports.escaping import terminal_text
from newsbayes.reports.summary import Summary
from newsbayes.settings import SETTINGS_FILE
from newsbayes.settings.mistakes import describe_invalid
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.report_folders import overview_file

DEFAULT_WORKSPACE = Path("workspace")


# These only read, or see to the overview themselves, as every run does.
_LEAVE_THE_OVERVIEW = {
    *("init", "files", "explain", "list", "export", "feed", "status", "check", "erase", "prune"),
    *("demo", "ingest", "train", "score", "evaluate", "study", "try", "serve"),
}


def _enter(context: typer.Context, workspace: Path) -> Path:
    """The command speaks the workspace's language, and ends with its overview up to date."""
    set_language(language_of(workspace.expanduser() / SETTINGS_FILE))
    if context.command.name not in _LEAVE_THE_OVERVIEW:
        context.call_on_close(lambda: update_overview(Workspace.at(workspace)))
    return workspace


def update_overview(workspace: Workspace) -> None:
    """The page and, if a server is there, its artifact. A workspace that has no page gets none."""
    if not overview_file(workspace).exists():
        return
    from newsbayes.operations.conclude import refresh_overview

    with suppress(UserError, OSError):  # the command has said what is damaged, or may only read
        refresh_overview(workspace)
        if has_server(workspace):
            configure_prefect()
            from newsbayes.deployments.commands import update_overview_artifact

            update_overview_artifact(workspace)


WorkspaceOption = Annotated[
    Path,
    typer.Option(
        "--workspace",
        "-w",
        envvar="NEWSBAYES_WORKSPACE",
        help="The workspace's folder.",
        callback=_enter,
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
WorkersOption = Annotated[int | None, typer.Option(min=1, help="How many processes to use.")]
BaselineOption = Annotated[
    bool, typer.Option("--baseline", help="Also score a TF-IDF logistic regression in the report.")
]
HostOption = Annotated[str | None, typer.Option(help="The address to listen on.")]
PortOption = Annotated[
    int | None,
    typer.Option(min=1, max=65535, help="The port, in place of the one in newsbayes.toml."),
]
Paths = Annotated[list[Path] | None, typer.Argument(help="Files or folders.", show_default=False)]


def emit(as_json: bool, data: BaseModel | dict[str, Any], text: str) -> None:
    plain = data.model_dump(mode="json") if isinstance(data, BaseModel) else data
    escaped = as_json and sys.stdout.encoding != "utf-8"
    print(json.dumps(plain, ensure_ascii=escaped, default=str) if as_json else terminal_text(text))


def emit_run(as_json: bool, result: BaseModel, summary: Summary, workspace: Path) -> None:
    """Prints a run's result, or its summary with the workspace's problems and pages."""
    from newsbayes.operations.conclude import complete

    emit(as_json, result, "" if as_json else complete(Workspace.at(workspace), summary).text())


def absolute(paths: list[Path] | None) -> list[Path]:
    """Checked here too, so that a slip of the keys is answered before Prefect has started."""
    for path in paths or []:
        if not path.expanduser().exists():
            message = _("{path} does not exist. Give the path of a news file or a folder.")
            raise UserError(message.format(path=path))
    return [path.expanduser().resolve() for path in paths or []]


def with_read_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command a flag for each of the ReadOptions, and passes them to it as `read`."""
    signature = inspect.signature(command)
    flags = []
    for name, field in ReadOptions.model_fields.items():
        option = typer.Option(help=field.description, rich_help_panel="Reading files")
        kind = inspect.Parameter.KEYWORD_ONLY
        flags.append(
            inspect.Parameter(name, kind, default=None, annotation=Annotated[str | None, option])
        )

    @wraps(command)
    def wrapper(**arguments: Any) -> None:
        given = {flag.name: value for flag in flags if (value := arguments.pop(flag.name))}
        if "columns" in given:
            given["columns"] = given["columns"].replace("，", ",").split(",")
        try:
            read = ReadOptions(**given)
        except ValidationError as error:
            raise UserError(describe_invalid(error, "the command")) from None
        command(**arguments, read=read)

    own = [parameter for parameter in signature.parameters.values() if parameter.name != "read"]
    wrapper.__dict__["__signature__"] = signature.replace(parameters=[*own, *flags])
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *flags)}
    return wrapper
