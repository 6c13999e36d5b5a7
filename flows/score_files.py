"""given files -> live model -> one output file"""

from pathlib import Path

from prefect import flow
from pydantic import NonNegativeInt

from newsbayes.formats.records.options import ReadOptions
from newsbayes.orchestration.ending import FLOW, Ending, reported
from newsbayes.orchestration.task_runner import workers_for
from newsbayes.reports.summaries.score_summary import narrate_score
from newsbayes.settings import load_settings
from newsbayes.tasks.alert import alert
from newsbayes.tasks.scoring.score_files import score_files as score_files_task
from newsbayes.workspace.folder import Workspace


@flow(name="newsbayes-score-files", **FLOW)
@reported
def score_files(
    workspace: Path,
    paths: list[Path],
    output: Path,
    read: ReadOptions | None = None,
    workers: NonNegativeInt | None = None,
) -> Ending:
    """Label these files, a row for each of theirs, and store nothing in the workspace.

    Args:
        workspace: The workspace's folder, as an absolute path.
        paths: Files or folders to label.
        output: A .parquet, .csv, .jsonl or .xlsx file to write.
        read: Columns and encoding, where the files do not make them plain.
        workers: How many processes to use.
    """
    store = Workspace.at(workspace)
    settings = load_settings(store.root, flags={"workers": workers})
    with workers_for(store, settings):
        result = score_files_task(store, settings, paths, output, read)
    return Ending(result, alert("score-files", store, result, narrate_score(result, store.root)))
