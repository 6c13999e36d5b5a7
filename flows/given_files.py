"""The order of the two runs that label given files. They need no server, and no Prefect."""

from pathlib import Path

import polars as pl

from newsbayes.export.files import write_table
from newsbayes.flows.pool import Pool
from newsbayes.flows.run import Ending, Run
from newsbayes.ingest.options import ReadOptions
from newsbayes.models.model import Model
from newsbayes.reports.score_summary import narrate_evaluate, narrate_score
from newsbayes.results.score import EvaluateResult, ScoreResult
from newsbayes.steps.evaluate import judge, labelled_rows
from newsbayes.steps.label import Labelled, check_output, output_table, pieces
from newsbayes.store.registry import open_model
from newsbayes.tasks.reporting import REPORT
from newsbayes.tasks.scoring import LABEL, READ


def evaluate(
    workspace: Path,
    paths: list[Path],
    read: ReadOptions | None = None,
    workers: int | None = None,
    baseline: bool = False,
) -> Ending:
    run = Run.of(workspace, workers=workers)
    store, settings = run.workspace, run.settings
    model = open_model(store)
    given = run.do(READ, paths, settings, read or ReadOptions())
    rows = labelled_rows(given, model, settings.labels.map, settings.limits.classes)
    judged = judge(model, store.models / model.version, rows, label_texts(run, model, rows))
    report = run.do(REPORT, store, settings, judged, baseline)
    run.show("evaluate-report", "Error report", report.markdown)

    is_copy = judged.table["is_copy"].to_numpy()
    right = (judged.true == judged.predicted)[~is_copy]
    result = EvaluateResult(
        model_version=model.version,
        **judged.scores.model_dump(),
        copies_of_training=int(is_copy.sum()),
        accuracy_without_copies=float(right.mean()) if len(right) else None,
        left_out=given.table.height - rows.height,
        files_failed=given.faults,
        report=str(report.page),
        findings=report.findings,
    )
    return result, narrate_evaluate(result, store.root)


def score_files(
    workspace: Path,
    paths: list[Path],
    output: Path,
    read: ReadOptions | None = None,
    workers: int | None = None,
) -> Ending:
    run = Run.of(workspace, workers=workers)
    model = open_model(run.workspace)
    check_output(output, paths)
    given = run.do(READ, paths, run.settings, read or ReadOptions())
    parts = label_texts(run, model, given.table.filter(pl.col("reason").is_null()))
    with run.stage("write"):
        predictions = pl.concat(model.table(part.decisions) for part in parts)
        write_table(output_table(given, predictions), output)
    result = ScoreResult(
        state="Scored",
        scored=predictions.height,
        needs_review=int(predictions["needs_review"].sum()),
        model_version=model.version,
        output=str(output),
        unlabelled=given.table.height - predictions.height,
        files_failed=given.faults,
        seconds=run.seconds,
    )
    return result, narrate_score(result, run.workspace.root)


def label_texts(run: Run, model: Model, rows: pl.DataFrame) -> list[Labelled]:
    chars = int(rows["text"].str.len_chars().cast(pl.Int64).sum())
    with Pool(run, model.card.text.engine, chars) as pool:
        return pool.map(LABEL, pieces(rows), model_folder=run.workspace.models / model.version)
