"""A story for each new article."""

from prefect import task

from newsbayes.labels.catalogue import open_catalogue, with_stories
from newsbayes.labels.classes import ClassList
from newsbayes.models.card import ModelCard
from newsbayes.settings import Settings
from newsbayes.tasks import TIMED
from newsbayes.workspace.cache.token_cache import TokenCache
from newsbayes.workspace.folder import Workspace


@task(task_run_name="stories", **TIMED)
def stories(workspace: Workspace, settings: Settings, card: ModelCard) -> None:
    catalogue = open_catalogue(workspace, ClassList.of(workspace, settings))
    with_stories(catalogue, TokenCache.of(workspace, card.text))
