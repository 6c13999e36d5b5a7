"""ingest -> segment and tag -> count -> merge -> estimate -> evaluate -> gate -> live model"""

from pathlib import Path

from newsbayes.flows.operated import operated
from newsbayes.flows.prepare import prepare
from newsbayes.flows.run import Ending, Run
from newsbayes.ingest.options import ReadOptions
from newsbayes.models.recipes import RecipeName
from newsbayes.reports.train_summary import narrate_train
from newsbayes.results.train import TrainResult
from newsbayes.steps.plan import Plan
from newsbayes.store.registry import note_repeat, read_registry
from newsbayes.tasks.reading import INGEST
from newsbayes.tasks.reporting import REPORT
from newsbayes.tasks.training import ESTIMATE, GATE, PUBLISH, TIDY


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
        # Planning is the ingest's check: files that give no model leave the store as it was.
        plans: list[Plan] = []
        ingested = run.do(
            INGEST,
            store,
            paths or [],
            settings,
            read or ReadOptions(),
            check=lambda new: plans.append(Plan(store, new, settings)),
        )
        plan = plans[-1]
        is_new = not read_registry(store).is_decided(plan.version)
        segmented, counted, report, verdict = 0, 0, None, None
        if is_new or baseline:
            segmented, counted = prepare(run, plan)
            candidate = run.do(ESTIMATE, plan, settings.worker_count())
            report = run.do(REPORT, store, settings, candidate.judged, baseline)
            run.show("train-report", "Error report", report.markdown)
        if is_new and report:
            verdict = run.do(GATE, candidate, settings.gate)
            run.do(PUBLISH, candidate, report.page, verdict.reasons if verdict else ())
        else:
            note_repeat(store, plan.version)
        run.do(TIDY, plan, settings)
        registry = read_registry(store)

    entry = registry.entry(plan.version)
    promoted = is_new and not entry.held_back
    result = TrainResult(
        state="Promoted" if promoted else "Held back" if is_new else "Nothing new",
        model_version=plan.version,
        promoted=promoted,
        live_version=registry.live or plan.version,
        segmented=segmented,
        counted=counted,
        articles=entry.articles,
        accuracy=entry.accuracy,
        macro_f1=entry.macro_f1,
        report=str(report.page if report else store.root / entry.report),
        findings=report.findings if report else (),
        gate=verdict,
        ingest=ingested,
        seconds=run.seconds,
    )
    return result, narrate_train(result, store.root)
