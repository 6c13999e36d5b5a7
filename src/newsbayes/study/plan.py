"""Which articles a study reads: the workspace's own, or those of files that it does not keep."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import polars as pl

from newsbayes import atomic
from newsbayes.errors import UserError
from newsbayes.models.recipes import Targets
from newsbayes.settings import Settings
from newsbayes.steps.plan import Plan
from newsbayes.steps.sample import sample_tokens, training_index
from newsbayes.store.text_settings import text_spec
from newsbayes.store.token_cache import TokenCache
from newsbayes.store.workspace import Manifest, Workspace

MIN_ARTICLES = 50


@contextmanager
def scratch_store(workspace: Workspace) -> Iterator[Workspace]:
    """An empty store that lasts for the block. The caller holds the "study" lock.

    It lies in the workspace, which is the one folder that a cluster's workers are known to see.
    """
    store = Workspace(workspace.cache / "study")
    atomic.remove(store.root)
    try:
        yield store
    finally:
        atomic.remove(store.root)


class StudyPlan(Plan):
    """The labelled articles of `store`, with the word lists and the token cache of `workspace`.

    Shards are named for their articles. So a later `train` on the files of a scratch store finds
    their tokens, and clears them away if it has no such shards.
    """

    def __init__(
        self, workspace: Workspace, store: Workspace, manifest: Manifest, settings: Settings
    ) -> None:
        self._home = workspace
        text = settings.text.model_copy(update={"dictionary": None, "stop_words": None})
        # Targets may name classes that the studied files lack, and play no part here.
        plain = {"recipe": "bayes", "targets": Targets(), "text": text}
        super().__init__(store, manifest, settings.model_copy(update=plain))
        self.text = text_spec(workspace, settings.text)
        if self.labels.height < MIN_ARTICLES:
            raise UserError(
                f"A study needs at least {MIN_ARTICLES} labelled articles, and there are "
                f"{self.labels.height}.\nGive it more; settings begin to differ at some thousands."
            )

    def tokens(self) -> TokenCache:
        return replace(TokenCache.of(self._home, self.text), workspace=self.workspace)

    def sample(self) -> pl.DataFrame:
        """The tokens of the sample that `train` would draw, with `label`, `group` and `fold`."""
        return sample_tokens(self.tokens(), training_index(self))


def plan_study(
    workspace: Workspace, store: Workspace, manifest: Manifest, settings: Settings
) -> StudyPlan:
    return StudyPlan(workspace, store, manifest, settings)
