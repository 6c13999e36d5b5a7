"""present settings, and a snippet over them -> a model each -> the same unseen articles -> gain"""

from pathlib import Path

from newsbayes.errors import UserError
from newsbayes.evaluation.gain import measure_gain
from newsbayes.flows.operated import operated
from newsbayes.flows.prepare import prepare
from newsbayes.flows.run import Ending, Run
from newsbayes.ingest.options import ReadOptions
from newsbayes.reports.trial_narration import narrate_trial
from newsbayes.settings import read_toml
from newsbayes.steps.plan import Plan
from newsbayes.store.registry import read_registry
from newsbayes.store.workspace import Workspace
from newsbayes.tasks.scoring import READ
from newsbayes.tasks.study import PREDICT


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
        settings_file: A TOML file whose settings win over the workspace's.
        paths: Labelled files to measure on. Without any, the folds that suggest no remedies.
        read: Columns and encoding, where the files do not make them plain.
        workers: How many processes to use.
    """
    store = Workspace.at(workspace)
    # The report that suggested the snippet may be of `train --recipe`, and not of the settings.
    registry = read_registry(store)
    live = registry.entry(registry.live).recipe if registry.live else None
    tried = None if "recipe" in read_toml(settings_file) else live
    runs = [
        Run.of(workspace, recipe=live, workers=workers),
        Run.of(workspace, settings_file, recipe=tried, workers=workers),
    ]
    given = runs[0].do(READ, paths, runs[0].settings, read or ReadOptions()) if paths else None
    with store.lock("study"):
        manifest = store.manifest()
        plans = [Plan(store, manifest, run.settings) for run in runs]
        if plans[0].version == plans[1].version:
            raise UserError(
                f"{settings_file} gives the same model as the workspace's settings do.\n"
                "Try a snippet before you put it in newsbayes.toml."
            )
        predictions = []
        for run, plan in zip(runs, plans, strict=True):
            prepare(run, plan)
            predictions.append(run.do(PREDICT, plan, run.settings, given))
    result = measure_gain(*predictions)
    return result, narrate_trial(result, store.root, settings_file)
