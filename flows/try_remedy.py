"""a model's settings, and a snippet over them -> a model each -> unseen articles -> gain"""

from pathlib import Path

from prefect import flow
from pydantic import NonNegativeInt

from newsbayes.evaluation.gain import measure_gain
from newsbayes.formats.records.options import ReadOptions
from newsbayes.orchestration.ending import FLOW, Ending, reported
from newsbayes.orchestration.task_runner import workers_for
from newsbayes.reports.summaries.trial_summary import narrate_trial
from newsbayes.settings import load_settings
from newsbayes.study.remedy import (
    check_differs,
    file_to_train_with,
    is_stored,
    remedied_model,
    trial_settings,
    without_suggesting,
)
from newsbayes.tasks import training as tasks
from newsbayes.tasks.alert import alert
from newsbayes.tasks.study import predict, read_files
from newsbayes.training.counting.plan_counts import archive_totals
from newsbayes.training.embed import embed_unread
from newsbayes.workspace.cache.segment import to_segment
from newsbayes.workspace.folder import Workspace


@flow(name="newsbayes-try", **FLOW)
@reported
def try_remedy(
    workspace: Path,
    settings_file: Path,
    paths: list[Path] | None = None,
    read: ReadOptions | None = None,
    workers: NonNegativeInt | None = None,
) -> Ending:
    """Measure what a snippet of settings gains, and leave the store and the live model alone.

    Args:
        workspace: The workspace's folder, as an absolute path.
        settings_file: A TOML file whose settings win over those of the model whose report
            offered it, or else of the live one.
        paths: Labelled files to measure on. Without any, the folds that suggest no remedies.
        read: Columns and encoding, where the files do not make them plain.
        workers: How many processes to use.
    """
    store = Workspace.at(workspace)
    version = remedied_model(store, settings_file)
    before, after = trial_settings(store, version, settings_file)
    both = [load_settings(store.root, flags={**own, "workers": workers}) for own in (before, after)]
    given = read_files(paths, both[0], read) if paths else None
    # A night would share the totals' cache, and clear what this run is counting.
    with store.lock("train"), store.lock("study"):
        manifest = store.manifest()
        plans = [tasks.plan(store, manifest, settings) for settings in both]
        version = version or plans[0].version
        check_differs(plans[0], plans[1], version, settings_file)
        predictions = []
        for plan, settings in zip(plans, both, strict=True):
            counted = None
            if not is_stored(plan):
                with workers_for(store, settings):
                    tasks.segment.map(to_segment(plan.token_cache, plan.shards), plan.token_cache)
                    index = tasks.group(plan)
                    embed_unread(plan, index, tasks.embed.map)
                    totals = archive_totals(plan, index, tasks.count.map, tasks.merge.map)
                counted = tasks.count_sample(plan, index, totals, settings)
            made = predict(plan, settings, counted, given)
            predictions.append(without_suggesting(store, both[1], made))
    file = file_to_train_with(store, settings_file, after)
    told = {"files_failed": given.faults, "notices": given.notices} if given else {}
    result = measure_gain(*predictions).model_copy(
        update={"model_version": version, "settings": str(file), **told}
    )
    return Ending(
        result, alert("try", store, result, narrate_trial(result, store.root, settings_file))
    )
