"""How the day's articles differ from the training data."""

from collections.abc import Sequence
from datetime import date

from prefect import task

from newsbayes.evaluation.drift import Observed
from newsbayes.models.card import ModelCard
from newsbayes.results.score import Drift
from newsbayes.scoring.score import record_drift
from newsbayes.settings.training import DriftOptions
from newsbayes.tasks import TIMED
from newsbayes.workspace.folder import Workspace


@task(task_run_name="drift", **TIMED)
def drift(
    workspace: Workspace,
    card: ModelCard,
    observed: Sequence[Observed],
    limits: DriftOptions,
    day: date,
) -> Drift | None:
    return record_drift(workspace, card, observed, limits, day)
