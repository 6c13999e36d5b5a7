"""What `newsbayes serve` does: keep a workspace's schedules, and start each run when it is due."""

import asyncio
import logging
import signal
import socket
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain

from httpx import HTTPError, HTTPStatusError
from prefect import State
from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.runner import Runner
from prefect.schedules import Schedule
from prefect.settings import get_current_settings
from prefect.states import Crashed

from newsbayes.deployments.client import is_answering, shown_url, without_retries
from newsbayes.deployments.desk import serving_desk
from newsbayes.deployments.hosting import Hosting, hosting
from newsbayes.deployments.schedules import coming_times, deployments, schedules
from newsbayes.errors import UserError, describe_failure
from newsbayes.i18n import _
from newsbayes.operations.alert import remember_urls
from newsbayes.operations.service import report_outage, report_recovery, report_stop, unmet_times
from newsbayes.orchestration.history import (
    UNDER_WAY,
    close_crashed_run,
    of_workspace,
    show_overview,
)
from newsbayes.settings import Settings
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.service import ServiceRecord, last_change, read_service, write_service

logger = logging.getLogger(__name__)

_SILENT_LOOKS = 3


def run_service(workspace: Workspace, settings: Settings) -> None:
    """Returns after SIGTERM or Ctrl-C, which cancel the runs that are under way."""
    remember_urls(settings.alerts)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit(0))
    try:
        _host_and_run(workspace, settings)
    except Exception as error:
        report_stop(workspace, describe_failure(error))
        raise


def _host_and_run(workspace: Workspace, settings: Settings) -> None:
    ours = schedules(workspace, settings)
    with (
        hosting(workspace, settings.server) as host,
        serving_desk(workspace, settings, or_any_port=True) as desk,
    ):
        logger.info(_("The editors' desk is at {url}/").format(url=desk))
        earlier = read_service(workspace)
        record = ServiceRecord(
            machine=socket.gethostname(),
            api_url=shown_url(),
            is_own_server=host.server is not None,
            reports_url=host.reports_url,
            reports_port=host.reports_port,
            due=earlier.due if earlier else {},
        )
        service = _Service(workspace, ours, host, record)
        with suppress(SystemExit):
            service.run()
        write_service(workspace, service.record.model_copy(update={"is_stopped": True}))


@dataclass
class _Service:
    workspace: Workspace
    schedules: dict[str, Schedule]
    host: Hosting
    record: ServiceRecord
    has_served: bool = False
    shown_change: float | None = None

    def run(self) -> None:
        """One runner after another: each lasts until the server is out, or we are told to stop."""
        asyncio.run(self._note_due_times())
        while True:
            with without_retries():
                self._wait_for_server()
            runner = Runner(name=self.workspace.slug, pause_on_shutdown=False)
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, runner.handle_sigterm)
            try:
                self._prepare(runner)
            except HTTPError as error:
                _raise_if_refused(error)
                report_outage(self.workspace, shown_url())
            else:
                if asyncio.run(self._serve(runner)):
                    return
            time.sleep(_look_seconds())

    def _wait_for_server(self) -> None:
        while not self._look():
            report_outage(self.workspace, shown_url())
            if self.host.server:  # it hangs
                self.host.restart()
            time.sleep(_look_seconds())

    def _look(self) -> bool:
        """Whether the server answers. Our own is started again if it has ended."""
        if self.host.has_ended():
            report_outage(self.workspace, shown_url())
            self.host.restart()
            report_recovery(self.workspace)
        return is_answering()

    def _prepare(self, runner: Runner) -> None:
        _close_abandoned_runs(self.workspace, repeat=self.has_served)
        for deployment in deployments(self.workspace, self.schedules, self.record.reports_url):
            runner.add_deployment(deployment)
        report_recovery(self.workspace)
        self.has_served = True
        train, score = self.schedules["train"], self.schedules["score"]
        message = _(
            "Serving {workspace}: train at {train!r} and score at {score!r}, {zone} time.\n"
            "The UI is at {ui}\nThe reports are at {reports}/"
        )
        logger.info(
            message.format(
                workspace=self.workspace.root,
                train=train.cron,
                score=score.cron,
                zone=train.timezone,
                ui=shown_url().removesuffix("/api"),
                reports=self.record.reports_url,
            )
        )

    async def _serve(self, runner: Runner) -> bool:
        """Whether the runner was told to stop. An outage ends it too, and the runs under way."""
        running = asyncio.create_task(runner.start())
        with without_retries():
            watching = asyncio.create_task(self._watch())
        await asyncio.wait([running, watching], return_when=asyncio.FIRST_COMPLETED)
        is_told = runner.stopping
        if watching.done() and not is_told and not watching.exception():
            report_outage(self.workspace, shown_url())
        running.cancel()
        watching.cancel()
        end, watched = await asyncio.gather(running, watching, return_exceptions=True)
        if isinstance(end, Exception) and not is_told:
            logger.warning(_("Prefect's runner failed, and is started again."), exc_info=end)
        if isinstance(watched, Exception):
            raise watched
        return is_told

    async def _watch(self) -> None:
        """Returns once the server has been silent for some looks in a row."""
        silent = 0
        while silent < _SILENT_LOOKS:
            silent = 0 if await asyncio.to_thread(self._look) else silent + 1
            # A full disk or a damaged file is for the runs to report.
            with suppress(HTTPError, OSError, UserError):
                if any(time < datetime.now(UTC) for time in chain(*self.record.due.values())):
                    await self._note_due_times()
                if not silent and (change := last_change(self.workspace)) != self.shown_change:
                    await asyncio.to_thread(show_overview, self.workspace)
                    self.shown_change = change
            await asyncio.sleep(_look_seconds())

    async def _note_due_times(self) -> None:
        """Keeps each schedule's first missed time and its coming ones where `status` sees them."""
        now, due = datetime.now(UTC), {}
        for flow, schedule in self.schedules.items():
            missed = [time for time in unmet_times(self.workspace, self.record, flow) if time < now]
            due[flow] = [*missed[:1], *await coming_times(schedule)]
        self.record = self.record.model_copy(update={"due": due})
        if self.record != read_service(self.workspace):
            write_service(self.workspace, self.record)


def _look_seconds() -> float:
    return get_current_settings().runner.poll_frequency


def _raise_if_refused(error: HTTPError) -> None:
    """Raises what waiting does not mend."""
    if not isinstance(error, HTTPStatusError) or error.response.is_server_error:
        return
    if error.response.status_code not in (401, 403):
        raise error
    raise UserError(
        _("The Prefect server refused us.\nSet PREFECT_API_AUTH_STRING to its USER:PASSWORD.")
    ) from None


def _close_abandoned_runs(workspace: Workspace, *, repeat: bool) -> None:
    """We are this workspace's only service, so a run still under way died with the last runner."""
    if repeat:
        cause = _("The Prefect server was out of reach during this run, which now starts again.")
    else:
        cause = _("The service was killed, or the machine went down, during this run.")
    state: State[None] = Crashed(message=cause)
    with get_client(sync_client=True) as client:
        for run in client.read_flow_runs(
            deployment_filter=of_workspace(workspace),
            flow_run_filter=FlowRunFilter(state=UNDER_WAY),
        ):
            client.set_flow_run_state(run.id, state, force=True)
            close_crashed_run(client.read_flow(run.flow_id).name, run, cause)
            if repeat and run.deployment_id:
                client.create_flow_run_from_deployment(run.deployment_id, parameters=run.parameters)
