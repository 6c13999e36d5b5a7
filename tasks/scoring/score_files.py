"""Given files, with their classes, into one file."""

from collections.abc import Sequence
from pathlib import Path

from prefect import task

from newsbayes.formats.records.options import ReadOptions
from newsbayes.operations import given_files
from newsbayes.results.score import ScoreResult
from newsbayes.settings import Settings
from newsbayes.tasks import TASK
from newsbayes.tasks.scoring.score_piece import score_piece
from newsbayes.workspace.folder import Workspace


@task(task_run_name="score the given files", **TASK)
def score_files(
    workspace: Workspace,
    settings: Settings,
    paths: Sequence[Path],
    output: Path,
    read: ReadOptions | None,
) -> ScoreResult:
    return given_files.score_files(
        workspace,
        settings,
        lambda *arguments: score_piece.map(*arguments).result(),
        paths,
        output,
        read,
    )
