"""The commands of unattended running."""

import logging

import typer

from newsbayes.cli.common import (
    DEFAULT_WORKSPACE,
    HostOption,
    JsonOption,
    PortOption,
    WorkspaceOption,
    emit,
)
from newsbayes.cli.launch import configure_prefect, importing
from newsbayes.errors import UserError
from newsbayes.i18n import _
from newsbayes.reports.summary import Summary
from newsbayes.settings import load_settings
from newsbayes.workspace.folder import Workspace

commands = typer.Typer()


@commands.command()
def serve(
    host: HostOption = None,
    port: PortOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Train every night and score every day, with a Prefect server, its UI and the reports."""
    from newsbayes.operations.service import report_stop

    store = Workspace.at(workspace)
    given = {name: value for name, value in (("host", host), ("port", port)) if value}
    try:
        settings = load_settings(store.root, flags={"server": given})
    except UserError as error:  # after a reboot, nobody is there to read it
        report_stop(store, str(error))
        raise
    configure_prefect()
    with importing():
        from prefect.settings import get_current_settings

        from newsbayes.deployments.service import run_service

    if given and get_current_settings().api.url:
        raise UserError(
            _(
                "PREFECT_API_URL names a server to join, and --host or --port asks for a new one.\n"
                "Leave out one of them."
            )
        )
    logging.getLogger("newsbayes").setLevel(logging.INFO)
    run_service(store, settings)


@commands.command("test-alert")
def send_test_alert(
    workspace: WorkspaceOption = DEFAULT_WORKSPACE, as_json: JsonOption = False
) -> None:
    """Send a test message to every alert URL. The status is 1 if one did not get it."""
    from newsbayes.operations.alert import send_alert

    store = Workspace.at(workspace)
    load_settings(store.root)
    headline = _("Alerts about {workspace} will arrive here.").format(workspace=store.root)
    faults = send_alert("alert", store, Summary("Test", headline))
    if not faults:
        message = _("No alert URL is set.\nList them as urls under [alerts] in {file}.")
        raise UserError(message.format(file=store.settings_file))
    delivered = [number for number, fault in enumerate(faults, start=1) if not fault]
    failed = [{"url": number, "cause": fault} for number, fault in enumerate(faults, 1) if fault]
    line = _("The test alert reached {delivered} of {total} URLs.")
    text = line.format(delivered=len(delivered), total=len(faults))
    emit(as_json, {"delivered": delivered, "failed": failed}, text)
    raise typer.Exit(1 if failed else 0)
