"""ingest -> segment and tag -> count -> merge -> estimate -> evaluate -> gate -> live model"""

from pathlib import Path

from newsbayes.flows.pool import Pool
from newsbayes.flows.run import Ending, Run, operated
from newsbayes.ingest.options import ReadOptions
from newsbayes.models.registry import note_repeat, read_registry
from newsbayes.recipes import RecipeName
from newsbayes.reports.narration import narrate_train
from newsbayes.results import TrainResult
from newsbayes.tasks.reading import ingest_files
from newsbayes.tasks.reporting import write_report
from newsbayes.tasks.shards import count_shard, merge_view, segment_shard
from newsbayes.tasks.training import estimate, gate, register, tidy_up
from newsbayes.training.plan import Plan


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
    run = Run(workspace, settings_file, recipe=recipe, workers=workers)
    store, settings = run.workspace, run.settings
    store.create()
    with store.lock("train"):
        # Planning is the ingest's check: files that give no model leave the store as it was.
        plans: list[Plan] = []
        with run.stage("ingest"):
            ingested = ingest_files(
                store, paths, settings, read, lambda new: plans.append(Plan(store, new, settings))
            )
        plan = plans[-1]
        is_new = not read_registry(store).is_decided(plan.version)
        segmented, counted, report, verdict = 0, 0, None, None
        if is_new or baseline:
            segmented, counted = prepare(run, plan)
            with run.stage("estimate", f"Estimating {plan.version} and scoring it out of fold."):
                candidate = estimate(plan, settings.worker_count())
            with run.stage("report", "Writing the report."):
                report = write_report(store, settings, candidate.judged, baseline)
        if is_new and report:
            with run.stage("gate"):
                verdict = gate(candidate, settings.gate)
            with run.stage("publish"):
                register(candidate, report, verdict)
        else:
            note_repeat(store, plan.version)
        with run.stage("tidy"):
            tidy_up(plan, settings)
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


def prepare(run: Run, plan: Plan) -> tuple[int, int]:
    """Brings the vocabulary up to date. Returns how many articles were segmented and counted."""
    with Pool(run.workspace, run.settings, plan.text.engine, plan.pending_chars()) as pool:
        with run.stage("segment", "Segmenting and tagging new articles."):
            segmented = pool.map(segment_shard, plan.to_segment(), cache=plan.tokens())
        with run.stage("count", "Counting terms."):
            counted = pool.map(count_shard, plan.to_count(), cache=plan.counts())
        with run.stage("merge", "Merging the vocabulary."):
            pool.map(merge_view, plan.to_merge())
    return sum(segmented), sum(counted)
