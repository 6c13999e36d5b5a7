"""The order of the two runs that label given files. They need no server, and no Prefect."""

from pathlib import Path

from newsbayes.flows.pool import Pool
from newsbayes.flows.run import Ending, Run
from newsbayes.formats.records.options import ReadOptions
from newsbayes.models.model import Model
from newsbayes.reports.score_summary import narrate_evaluate, narrate_score
from newsbayes.scoring.predict import (
    Labelled,
    Piece,
    check_output,
    evaluation_result,
    pieces,
    write_output,
)
from newsbayes.tasks.scoring import LABEL, READ
from newsbayes.workspace.registry import open_model


def evaluate(
    workspace: Path,
    paths: list[Path],
    read: ReadOptions | None = None,
    workers: int | None = None,
    baseline: bool = False,
) -> Ending:
    """labelled files -> live model -> error report"""
    # Not at the top, where `score --output` would wait for the charts' libraries.
    from newsbayes.scoring.evaluate import judge, labelled_rows
    from newsbayes.tasks.reporting import REPORT

    run = Run.of(workspace, workers=workers)
    store, settings = run.workspace, run.settings
    model = open_model(store)
    given = run.do(READ, paths, settings, read or ReadOptions())
    rows = labelled_rows(given, model, settings.labels.map, settings.limits.classes)
    parts = _label(run, model, pieces(rows))
    judged = judge(model, store.model_folder(model.version), rows, parts)
    report = run.do(REPORT, store, settings, judged, baseline)
    run.show(report.markdown)
    result = evaluation_result(given, judged, str(report.page), report.findings)
    return result, narrate_evaluate(result, store.root)


def score_files(
    workspace: Path,
    paths: list[Path],
    output: Path,
    read: ReadOptions | None = None,
    workers: int | None = None,
) -> Ending:
    """given files -> live model -> one output file"""
    run = Run.of(workspace, workers=workers)
    model = open_model(run.workspace)
    check_output(run.workspace, run.settings, output, paths)
    given = run.do(READ, paths, run.settings, read or ReadOptions())
    parts = _label(run, model, pieces(given.usable))
    with run.stage("write"):
        written = write_output(given, model, parts, output)
    result = written.model_copy(update={"seconds": run.seconds})
    return result, narrate_score(result, run.workspace.root)


def _label(run: Run, model: Model, parts: list[Piece]) -> list[Labelled]:
    with Pool(run, model.card.text.engine, sum(part.chars for part in parts)) as pool:
        return pool.map(LABEL, parts, model_folder=run.workspace.model_folder(model.version))
