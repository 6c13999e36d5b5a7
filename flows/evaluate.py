"""labelled files -> live model -> error report"""

from pathlib import Path

from prefect import flow
from pydantic import NonNegativeInt

from newsbayes.formats.records.options import ReadOptions
from newsbayes.orchestration.ending import FLOW, Ending, reported
from newsbayes.orchestration.task_runner import workers_for
from newsbayes.reports.summaries.score_summary import narrate_evaluate
from newsbayes.settings import load_settings
from newsbayes.tasks.alert import alert
from newsbayes.tasks.scoring.evaluate import evaluate as evaluate_task
from newsbayes.workspace.folder import Workspace


@flow(name="newsbayes-evaluate", **FLOW)
@reported
def evaluate(
    workspace: Path,
    paths: list[Path],
    read: ReadOptions | None = None,
    workers: NonNegativeInt | None = None,
    baseline: bool = False,
) -> Ending:
    """Hold the live model against every row of labelled files, which are not stored.

    Args:
        workspace: The workspace's folder, as an absolute path.
        paths: Labelled files or folders.
        read: Columns and encoding, where the files do not make them plain.
        workers: How many processes to use.
        baseline: Also score a TF-IDF logistic regression in the report.
    """
    store = Workspace.at(workspace)
    settings = load_settings(store.root, flags={"workers": workers})
    with workers_for(store, settings):
        result, page = evaluate_task(store, settings, paths, read, baseline)
    summary = alert("evaluate", store, result, narrate_evaluate(result, store.root))
    return Ending(result, summary, page)
