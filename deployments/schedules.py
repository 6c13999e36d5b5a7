"""A workspace's two deployments: the nightly retraining and the daily scoring."""

from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.deployments.runner import RunnerDeployment
from prefect.schedules import Cron
from prefect.types.entrypoint import EntrypointType

from newsbayes.errors import UserError
from newsbayes.flows.score import score
from newsbayes.flows.train import train
from newsbayes.settings import SETTINGS_FILE
from newsbayes.settings.service import Schedule
from newsbayes.store.workspace import Workspace

# After downtime all missed runs are due at once. One is enough, since it works from the data.
_ONE_AT_A_TIME = ConcurrencyLimitConfig(
    limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW
)


def deployments(workspace: Workspace, schedule: Schedule) -> list[RunnerDeployment]:
    found = []
    for name, flow, cron in (("train", train, schedule.train), ("score", score, schedule.score)):
        try:
            # With a slug, a restart updates the schedule in place and does not replace it.
            when = Cron(cron, timezone=schedule.timezone, slug=name)
        except ValueError:
            raise UserError(
                f'Invalid setting schedule.{name}: {cron!r} is not a cron line like "0 2 * * *".\n'
                f"Correct it in {workspace.root / SETTINGS_FILE} or the environment."
            ) from None
        found.append(
            RunnerDeployment.from_flow(
                flow,
                name=f"{name}-{workspace.slug}",
                schedule=when,
                parameters={"workspace": str(workspace.root)},
                description=(flow.description or "").partition("\n")[0],
                concurrency_limit=_ONE_AT_A_TIME,
                entrypoint_type=EntrypointType.MODULE_PATH,
            )
        )
    return found
