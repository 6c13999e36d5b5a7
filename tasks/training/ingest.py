"""A night's files into the store, with its plan, while the new shards are being segmented."""

from collections.abc import Callable, Sequence
from pathlib import Path

from prefect import task
from prefect.futures import PrefectFuture
from prefect.utilities.annotations import quote

from newsbayes.formats.records.options import ReadOptions
from newsbayes.intake import ingest as step
from newsbayes.results.ingest import IngestResult
from newsbayes.settings import Settings
from newsbayes.tasks import TIMED
from newsbayes.tasks.parse import read_all
from newsbayes.tasks.training.plan import plan
from newsbayes.tasks.training.segment import segment
from newsbayes.training.plan import Plan
from newsbayes.workspace.cache.token_cache import TokenCache
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store.manifest import Manifest, Shard
from newsbayes.workspace.text_settings import text_spec


@task(task_run_name="ingest", **TIMED)
def ingest(
    workspace: Workspace, paths: Sequence[Path], settings: Settings, read: ReadOptions | None
) -> tuple[IngestResult, Plan, dict[Shard, PrefectFuture[int]]]:
    """The plan is made before the commit, so files that give no model are not stored."""
    tokens = TokenCache.of(workspace, text_spec(workspace, settings.text))
    plans: list[Plan] = []
    begun: dict[Shard, PrefectFuture[int]] = {}

    def make_plan(manifest: Manifest) -> None:
        plans.append(plan(workspace, quote(manifest), settings))  # type: ignore[call-overload]

    def begin(shard: Shard) -> Callable[[], None]:
        if tokens.has(shard.name):  # as after a study of the same files
            return lambda: None
        begun[shard] = segment.submit(shard, tokens)
        return begun[shard].wait

    flags = read or ReadOptions()
    ingested = step.ingest(
        workspace, paths, settings, flags, check=make_plan, read_all=read_all, on_labelled=begin
    )
    return ingested, plans[0], begun
