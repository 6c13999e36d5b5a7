"""ingest -> segment and tag -> count -> merge -> estimate -> evaluate -> gate -> live model"""

from pathlib import Path

from newsbayes.flows.operated import operated
from newsbayes.flows.prepare import prepare_counts
from newsbayes.flows.run import Ending, Run
from newsbayes.formats.records.options import ReadOptions
from newsbayes.models.recipes import RecipeName
from newsbayes.reports.train_summary import narrate_train
from newsbayes.tasks.reading import INGEST
from newsbayes.tasks.reporting import REPORT
from newsbayes.tasks.training import ESTIMATE, GATE, PUBLISH, TIDY
from newsbayes.training.gate import lost_plan
from newsbayes.training.plan import Plan
from newsbayes.training.record import Work, record
from newsbayes.workspace.registry import live_version, read_registry


@operated("train")
def train(
    workspace: Path,
    paths: list[Path] | None = None,
    recipe: RecipeName | None = None,
    read: ReadOptions | None = None,
    settings_file: Path | None = None,
    workers: int | None = None,
    baseline: bool = False,
) -> Ending:
    """Train on every labelled article, and put the model live unless it is worse.

    Args:
        workspace: The workspace's folder, as an absolute path.
        paths: Files or folders to ingest first. Without any, the inbox.
        recipe: In place of the recipe in the settings.
        read: Columns and encoding, where the files do not make them plain.
        settings_file: A TOML file whose settings win over the workspace's.
        workers: How many processes to use.
        baseline: Also score a TF-IDF logistic regression in the report.
    """
    run = Run.of(workspace, settings_file, recipe=recipe, workers=workers)
    store, settings = run.workspace, run.settings
    store.create()
    with store.lock("train"):
        lost = lost_plan(store, settings)
        done = {lost.version: _make_model(run, lost, baseline)} if lost else {}
        # Planning is the ingest's check: files that give no model leave the store as it was.
        plans: list[Plan] = []
        ingested = run.do(
            INGEST,
            store,
            paths or [],
            settings,
            read or ReadOptions(),
            check=lambda new: plans.append(Plan.of(store, new, settings)),
        )
        plan = plans[-1]
        work = done.get(plan.version) or _make_model(run, plan, baseline)
        live_version(store)  # a night that leaves no model live has failed
        result = record(plan, settings, ingested, work)
        run.do(TIDY, plan, settings)
    result = result.model_copy(update={"seconds": run.seconds})
    return result, narrate_train(result, store.root)


def _make_model(run: Run, plan: Plan, baseline: bool) -> Work:
    store, settings = run.workspace, run.settings
    is_new = not read_registry(store).is_decided(plan.version)
    if not (is_new or baseline):
        return Work()
    counted = prepare_counts(run, plan)
    candidate = run.do(ESTIMATE, plan, settings.worker_count(), counted)
    report = run.do(REPORT, store, settings, candidate.judged, baseline)
    run.show(report.markdown)
    if is_new:
        verdict = run.do(GATE, candidate, settings.gate)
        run.do(PUBLISH, candidate, report, verdict)
    return Work(is_new, counted.segmented, counted.articles, report)
