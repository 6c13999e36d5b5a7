"""`score --output` and `evaluate`. Their flows call these, and so do commands with no server."""

from collections.abc import Callable, Sequence
from pathlib import Path

from newsbayes.formats.records.options import ReadOptions
from newsbayes.results.score import EvaluateResult, ScoreResult
from newsbayes.scoring.output import check_output, write_output
from newsbayes.scoring.predict import Labelled, Piece, evaluation_result, pieces, read_given
from newsbayes.settings import Settings
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.registry import open_model

LabelAll = Callable[[Sequence[Piece], Path], Sequence[Labelled]]
"""Maps `label` over the pieces, with the model in that folder."""


def score_files(
    workspace: Workspace,
    settings: Settings,
    label_all: LabelAll,
    paths: Sequence[Path],
    output: Path,
    read: ReadOptions | None = None,
) -> ScoreResult:
    """given files -> live model -> one output file"""
    model = open_model(workspace)
    check_output(workspace, settings, output, paths)
    folder, flags = workspace.model_folder(model.version), read or ReadOptions()
    return write_output(
        model, lambda parts: label_all(parts, folder), paths, settings, flags, output
    )


def evaluate(
    workspace: Workspace,
    settings: Settings,
    label_all: LabelAll,
    paths: Sequence[Path],
    read: ReadOptions | None = None,
    baseline: bool = False,
) -> tuple[EvaluateResult, str]:
    """labelled files -> live model -> the result, and the error report in Markdown"""
    # Not at the top, where `score --output` would wait for the charts' libraries.
    from newsbayes.scoring.evaluate import judge, labelled_rows
    from newsbayes.training.report import report

    model = open_model(workspace)
    folder = workspace.model_folder(model.version)
    given = read_given(paths, settings, read or ReadOptions())
    rows = labelled_rows(given, model, settings)
    judged = judge(model, folder, rows, label_all(pieces(rows), folder))
    written = report(workspace, settings, judged, baseline)
    return evaluation_result(given, judged, str(written.page), written.findings), written.markdown
