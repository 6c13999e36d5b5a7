"""The live model against labelled files."""

from collections.abc import Sequence
from pathlib import Path

from prefect import task

from newsbayes.formats.records.options import ReadOptions
from newsbayes.operations import given_files
from newsbayes.results.score import EvaluateResult
from newsbayes.settings import Settings
from newsbayes.tasks import TASK
from newsbayes.tasks.scoring.score_piece import score_piece
from newsbayes.workspace.folder import Workspace


@task(task_run_name="evaluate", **TASK)
def evaluate(
    workspace: Workspace,
    settings: Settings,
    paths: Sequence[Path],
    read: ReadOptions | None,
    baseline: bool,
) -> tuple[EvaluateResult, str]:
    """The result, and the report in Markdown."""
    return given_files.evaluate(
        workspace,
        settings,
        lambda *arguments: score_piece.map(*arguments).result(),
        paths,
        read,
        baseline,
    )
