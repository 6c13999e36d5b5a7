"""live model's settings, and a snippet over them -> a model each -> unseen articles -> gain"""

from pathlib import Path

from newsbayes.evaluation.gain import measure_gain
from newsbayes.flows.operated import operated
from newsbayes.flows.prepare import prepare_counts
from newsbayes.flows.run import Ending, Run
from newsbayes.formats.records.options import ReadOptions
from newsbayes.reports.trial_summary import narrate_trial
from newsbayes.study.remedy import check_differs, file_to_train_with, is_stored, trial_settings
from newsbayes.tasks.scoring import READ
from newsbayes.tasks.study import PREDICT
from newsbayes.training.plan import Plan
from newsbayes.workspace.folder import Workspace


@operated("try")
def try_remedy(
    workspace: Path,
    settings_file: Path,
    paths: list[Path] | None = None,
    read: ReadOptions | None = None,
    workers: int | None = None,
) -> Ending:
    """Measure what a snippet of settings gains, and leave the store and the live model alone.

    Args:
        workspace: The workspace's folder, as an absolute path.
        settings_file: A TOML file whose settings win over the live model's.
        paths: Labelled files to measure on. Without any, the folds that suggest no remedies.
        read: Columns and encoding, where the files do not make them plain.
        workers: How many processes to use.
    """
    store = Workspace.at(workspace)
    before, after = trial_settings(store, settings_file)
    runs = [Run.of(workspace, **{**flags, "workers": workers}) for flags in (before, after)]
    given = runs[0].do(READ, paths, runs[0].settings, read or ReadOptions()) if paths else None
    # A night would share the totals' cache, and clear what this run is counting.
    with store.lock("train"), store.lock("study"):
        manifest = store.manifest()
        plans = [Plan.of(store, manifest, run.settings) for run in runs]
        check_differs(plans[0], plans[1], settings_file)
        predictions = []
        for run, plan in zip(runs, plans, strict=True):
            counted = None if is_stored(plan) else prepare_counts(run, plan)
            predictions.append(run.do(PREDICT, plan, run.settings, counted, given))
    file = file_to_train_with(store, settings_file, after)
    told = {"files_failed": given.faults, "notices": given.notices} if given else {}
    result = measure_gain(*predictions).model_copy(update={"settings": str(file), **told})
    return result, narrate_trial(result, store.root, settings_file)
