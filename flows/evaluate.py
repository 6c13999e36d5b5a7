"""labelled files -> live model -> error report"""

from pathlib import Path

from newsbayes.flows.run import Ending, Run, operated
from newsbayes.flows.score_files import label_texts
from newsbayes.ingest.options import ReadOptions
from newsbayes.models.registry import open_model
from newsbayes.reports.narration import narrate_evaluate
from newsbayes.results import EvaluateResult
from newsbayes.scoring.evaluation import judge, labelled_rows
from newsbayes.tasks.reading import read_files
from newsbayes.tasks.reporting import write_report


@operated("evaluate")
def evaluate(
    workspace: Path,
    paths: list[Path],
    read: ReadOptions | None = None,
    workers: int | None = None,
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
    run = Run(workspace, workers=workers)
    store, settings = run.workspace, run.settings
    model = open_model(store)
    given = read_files(paths, settings, read)
    rows = labelled_rows(given, model, settings.labels.map, settings.limits.classes)
    judged = judge(model, store.models / model.version, rows, label_texts(run, model, rows))
    report = write_report(store, settings, judged, baseline)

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
