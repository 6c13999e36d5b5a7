"""A story for each new article."""

from prefect import task

from newsbayes.models.card import ModelCard
from newsbayes.tasks import TIMED
from newsbayes.workspace.cache.token_cache import TokenCache
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store.stories import assign_stories


@task(task_run_name="stories", **TIMED)
def stories(workspace: Workspace, card: ModelCard) -> int:
    return assign_stories(workspace, TokenCache.of(workspace, card.text))
