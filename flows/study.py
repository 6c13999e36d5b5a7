"""read -> segment and tag -> split and count -> try settings -> compare classifiers -> report"""

from contextlib import nullcontext
from pathlib import Path

from newsbayes.flows.pool import Pool
from newsbayes.flows.run import Ending, Run, operated
from newsbayes.ingest.options import ReadOptions
from newsbayes.reports.study_summary import narrate_study
from newsbayes.study.plan import StudyPlan, scratch_store
from newsbayes.study.results import StudyResult
from newsbayes.tasks.reading import ingest_files
from newsbayes.tasks.shards import segment_shard
from newsbayes.tasks.study import compare_classifiers, report_study, split_sample, try_settings


@operated("study")
def study(
    workspace: Path,
    paths: list[Path] | None = None,
    read: ReadOptions | None = None,
    workers: int | None = None,
) -> Ending:
    """Repeat the paper's experiments and compare classifiers. The live model never changes.

    Args:
        workspace: The workspace's folder, as an absolute path.
        paths: Files or folders to study alone, without storing them. Without any, the inbox is
            ingested and the workspace's labelled articles are studied.
        read: Columns and encoding, where the files do not make them plain.
        workers: How many processes to use.
    """
    run = Run(workspace, workers=workers)
    home, settings = run.workspace, run.settings
    home.create()
    with home.lock("study"), scratch_store(home) if paths else nullcontext(home) as store:
        plans: list[StudyPlan] = []
        with run.stage("read"):
            ingested = ingest_files(
                store,
                paths,
                settings,
                read,
                lambda new: plans.append(StudyPlan(home, store, new, settings)),
            )
        plan = plans[-1]
        shards = plan.to_segment()
        with (
            run.stage("segment", "Segmenting and tagging new articles."),
            Pool(home, settings, plan.text.engine, sum(shard.chars for shard in shards)) as pool,
        ):
            segmented = sum(pool.map(segment_shard, shards, cache=plan.tokens()))
        with run.stage("count", "Counting terms."):
            splits = split_sample(plan)
    with run.stage("try"):
        trials = try_settings(splits, settings.worker_count())
    with run.stage("compare", "Comparing the classifiers on the final fold."):
        found = compare_classifiers(splits, trials, plan.recipe, settings.worker_count())
    with run.stage("report"):
        report = report_study(home, found)

    winner = found.final_of("paper")
    result = StudyResult(
        best=found.best,
        accuracy=winner.accuracy,
        accuracy_interval=winner.accuracy_interval,
        macro_f1=winner.macro_f1,
        classifiers=found.final,
        articles=found.articles,
        segmented=segmented,
        files_failed=ingested.files_failed,
        settings=str(report.settings),
        report=str(report.page),
        seconds=run.seconds,
    )
    return result, narrate_study(result, home.root, paths or [])
