"""The command that runs unattended."""

import logging
import os
from typing import Annotated

import typer

from newsbayes.cli.common import DEFAULT_WORKSPACE, WorkspaceOption
from newsbayes.cli.launch import check_server, configure_prefect
from newsbayes.errors import UserError
from newsbayes.settings import load_settings
from newsbayes.store.workspace import Workspace

commands = typer.Typer()


@commands.command()
def serve(
    host: Annotated[str | None, typer.Option(help="In place of the setting.")] = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="In place of the setting.")
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Train every night and score every day, with a Prefect server and its UI."""
    store = Workspace.at(workspace)
    given = {name: value for name, value in (("host", host), ("port", port)) if value}
    settings = load_settings(store.root, flags={"server": given})
    configure_prefect()
    from prefect.settings import get_current_settings

    from newsbayes.deployments.service import run_service

    if given and get_current_settings().api.url:
        raise UserError(
            "PREFECT_API_URL names a server to join, and --host or --port asks for a new one.\n"
            "Leave out one of them."
        )
    check_server()
    # Set after the import, this reaches only the runs. Their logs quote crawled text, and belong
    # in the UI and not in a terminal.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    logging.getLogger("newsbayes").setLevel(logging.INFO)
    run_service(store, settings)
