"""read -> plan -> segment -> split and count -> try settings -> compare classifiers -> report"""

from contextlib import nullcontext
from pathlib import Path

from prefect import flow
from pydantic import NonNegativeInt

from newsbayes.formats.records.options import ReadOptions
from newsbayes.orchestration.ending import FLOW, Ending, reported
from newsbayes.orchestration.task_runner import workers_for
from newsbayes.reports.summaries.study_summary import narrate_study
from newsbayes.results.study import StudyResult
from newsbayes.settings import load_settings
from newsbayes.study.plan import scratch_store
from newsbayes.tasks import study as tasks
from newsbayes.tasks.alert import alert
from newsbayes.tasks.ingest import ingest
from newsbayes.tasks.training import segment
from newsbayes.training.plan import Plan
from newsbayes.workspace.cache.segment import to_segment
from newsbayes.workspace.folder import Workspace


@flow(name="newsbayes-study", **FLOW)
@reported
def study(
    workspace: Path,
    paths: list[Path] | None = None,
    read: ReadOptions | None = None,
    workers: NonNegativeInt | None = None,
) -> Ending:
    """Repeat the paper's experiments and compare classifiers. The live model never changes.

    Args:
        workspace: The workspace's folder, as an absolute path.
        paths: Files or folders to study alone, without storing them. Without any, the inbox is
            ingested and the workspace's labelled articles are studied.
        read: Columns and encoding, where the files do not make them plain.
        workers: How many processes to use.
    """
    home = Workspace.at(workspace)
    settings = load_settings(home.root, flags={"workers": workers})
    home.create()
    with home.lock("study"), scratch_store(home) if paths else nullcontext(home) as store:
        plans: list[Plan] = []
        with workers_for(home, settings):
            ingested = ingest.with_options(name="read", task_run_name="read")(
                store,
                paths or [],
                settings,
                read,
                check=lambda new: plans.append(tasks.plan(home, store, new, settings)),
            )
            plan = plans[-1]
            shards = to_segment(plan.token_cache, plan.shards)
            segmented = segment.map(shards, plan.token_cache).result()
        splits = tasks.split(plan)
    trials = tasks.try_settings(splits, settings)
    found = tasks.compare(splits, trials, plan.recipe, settings)
    report = tasks.report(home, found, paths or [], read)

    winner = found.final_of("paper")
    result = StudyResult(
        best=found.best,
        accuracy=winner.accuracy,
        accuracy_interval=winner.accuracy_interval,
        macro_f1=winner.macro_f1,
        classifiers=found.final,
        articles=found.articles,
        segmented=sum(segmented),
        files_failed=ingested.files_failed,
        notices=ingested.notices,
        settings=str(report.settings),
        command=report.command,
        report=str(report.page),
    )
    return Ending(result, alert("study", home, result, narrate_study(result)), report.markdown)
