"""read -> segment and tag -> split and count -> try settings -> compare classifiers -> report"""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from newsbayes.flows.operated import operated
from newsbayes.flows.pool import Pool
from newsbayes.flows.run import Ending, Run
from newsbayes.formats.records.options import ReadOptions
from newsbayes.reports.study_summary import narrate_study
from newsbayes.results.study import StudyResult
from newsbayes.study.plan import plan_study, scratch_store
from newsbayes.tasks.reading import INGEST
from newsbayes.tasks.shards import SEGMENT
from newsbayes.tasks.study import COMPARE, REPORT_STUDY, SPLIT, TRY
from newsbayes.training.plan import Plan
from newsbayes.workspace.cache.segment import to_segment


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
    run = Run.of(workspace, workers=workers)
    home, settings = run.workspace, run.settings
    home.create()
    with home.lock("study"), scratch_store(home) if paths else nullcontext(home) as store:
        plans: list[Plan] = []
        ingested = run.do(
            replace(INGEST, name="read"),
            store,
            paths or [],
            settings,
            read or ReadOptions(),
            check=lambda new: plans.append(plan_study(home, store, new, settings)),
        )
        plan = plans[-1]
        shards = to_segment(plan.token_cache, plan.shards)
        with Pool(run, plan.text.engine, sum(shard.chars for shard in shards)) as pool:
            segmented = sum(pool.map(SEGMENT, shards, cache=plan.token_cache))
        splits = run.do(SPLIT, plan)
    trials = run.do(TRY, splits, settings.worker_count())
    found = run.do(COMPARE, splits, trials, plan.recipe, settings.worker_count())
    report = run.do(REPORT_STUDY, home, found, paths or [], read or ReadOptions())
    run.show(report.markdown)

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
        notices=ingested.notices,
        settings=str(report.settings),
        command=report.command,
        report=str(report.page),
        seconds=run.seconds,
    )
    return result, narrate_study(result)
