"""A workspace's two deployments: the nightly retraining and the daily scoring."""

from datetime import datetime
from typing import Any

from prefect import Flow
from prefect.client.orchestration import get_client
from prefect.client.schemas.actions import DeploymentScheduleCreate
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.deployments.runner import RunnerDeployment
from prefect.schedules import Cron, Schedule
from prefect.server.schemas.schedules import CronSchedule
from prefect.types.entrypoint import EntrypointType

from newsbayes.errors import UserError
from newsbayes.flows.score import score
from newsbayes.flows.train import train
from newsbayes.i18n import _
from newsbayes.orchestration.history import of_workspace, overview_link
from newsbayes.settings import Settings
from newsbayes.workspace.folder import Workspace

_FLOWS: dict[str, Flow[..., Any]] = {"train": train, "score": score}
# After downtime all missed runs are due at once. One is enough, since it works from the data.
_ONE_AT_A_TIME = ConcurrencyLimitConfig(
    limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW
)


def schedules(workspace: Workspace, settings: Settings) -> dict[str, Schedule]:
    """By flow. Each has its flow's name as its slug, which tells it from those made in the UI."""
    found = {}
    for name in _FLOWS:
        cron = getattr(settings.schedule, name)
        try:
            found[name] = Cron(cron, timezone=settings.schedule.timezone, slug=name)
        except ValueError:
            message = _(
                'Invalid setting schedule.{name}: {cron!r} is not a cron line like "0 2 * * *".\n'
                "Correct it in {file} or the environment."
            )
            file = workspace.settings_file
            raise UserError(message.format(name=name, cron=cron, file=file)) from None
    return found


async def coming_times(schedule: Schedule) -> list[datetime]:
    """The next times at which the server will start a run."""
    cron = CronSchedule(cron=schedule.cron, timezone=schedule.timezone)
    return [datetime.fromisoformat(time.isoformat()) for time in await cron.get_dates(n=100)]


def deployments(
    workspace: Workspace, ours: dict[str, Schedule], reports_url: str
) -> list[RunnerDeployment]:
    """The deployments, with our schedules and those that people have added on the server."""
    with get_client(sync_client=True) as client:
        stored = client.read_deployments(deployment_filter=of_workspace(workspace))
    found, link = [], overview_link(f"{reports_url}/index.html")
    for name, flow in _FLOWS.items():
        purpose = (flow.description or "").partition("\n")[0]
        full_name = f"{name}-{workspace.slug}"
        added = [
            DeploymentScheduleCreate(
                **entry.model_dump(include={"active", "max_scheduled_runs", "parameters", "slug"}),
                schedule=entry.schedule,
            )
            for deployment in stored
            for entry in deployment.schedules
            if deployment.name == full_name and entry.slug != name
        ]
        found.append(
            RunnerDeployment.from_flow(
                flow,
                name=full_name,
                schedules=[DeploymentScheduleCreate.from_schedule(ours[name]), *added],
                parameters={"workspace": str(workspace.root)},
                description=f"{purpose}\n\n{link}",
                concurrency_limit=_ONE_AT_A_TIME,
                entrypoint_type=EntrypointType.MODULE_PATH,
            )
        )
    return found
