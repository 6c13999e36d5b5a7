"""Which articles a study reads: the workspace's own, or those of files that it does not keep."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from newsbayes import atomic
from newsbayes.errors import UserError
from newsbayes.i18n import _
from newsbayes.models.encoder.options import EncoderOptions
from newsbayes.models.recipes import Targets
from newsbayes.settings import Settings
from newsbayes.training.plan import Plan
from newsbayes.workspace.cache.token_cache import TokenCache
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store.manifest import Manifest
from newsbayes.workspace.text_settings import text_spec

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


def plan_study(
    workspace: Workspace, store: Workspace, manifest: Manifest, settings: Settings
) -> Plan:
    """The labelled articles of `store`, with the word lists and the token cache of `workspace`.

    Shards are named for their articles. So a later `train` on the files of a scratch store finds
    their tokens, and clears them away if it has no such shards.
    """
    text = settings.text.model_copy(update={"dictionary": None, "stop_words": None})
    # Targets and listed classes may be ones that the studied files lack, and play no part here.
    plain = {"recipe": "bayes", "targets": Targets(), "text": text, "classes": {}}
    plain["encoder"] = EncoderOptions()
    plan = Plan.of(store, manifest, settings.model_copy(update=plain))
    if plan.labels.height < MIN_ARTICLES:
        raise UserError(
            _(
                "A study needs at least {least} labelled articles, and there are {found}.\n"
                "Give it more; settings begin to differ at some thousands."
            ).format(least=MIN_ARTICLES, found=plan.labels.height)
        )
    spec = text_spec(workspace, settings.text)
    cache = replace(TokenCache.of(workspace, spec), workspace=store)
    return replace(plan, text=spec, token_cache=cache, pool=plan.pool.clear())
