"""given files -> live model -> one output file"""

from pathlib import Path

import polars as pl

from newsbayes.flows.pool import Pool
from newsbayes.flows.run import Ending, Run, operated
from newsbayes.ingest.export import write_table
from newsbayes.ingest.options import ReadOptions
from newsbayes.models.model import Model
from newsbayes.models.registry import open_model
from newsbayes.reports.narration import narrate_score
from newsbayes.results import ScoreResult
from newsbayes.scoring.files import Labelled, check_output, output_table, pieces
from newsbayes.tasks.reading import read_files
from newsbayes.tasks.shards import label_rows


@operated("score-files")
def score_files(
    workspace: Path,
    paths: list[Path],
    output: Path,
    read: ReadOptions | None = None,
    workers: int | None = None,
) -> Ending:
    """Label these files, a row for each of theirs, and store nothing in the workspace.

    Args:
        workspace: The workspace's folder, as an absolute path.
        paths: Files or folders to label.
        output: A .parquet, .csv, .jsonl or .xlsx file to write.
        read: Columns and encoding, where the files do not make them plain.
        workers: How many processes to use.
    """
    run = Run(workspace, workers=workers)
    model = open_model(run.workspace)
    check_output(output, paths)
    with run.stage("read"):
        given = read_files(paths, run.settings, read)
    with run.stage("score"):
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
    with Pool(run.workspace, run.settings, model.card.text.engine, chars) as pool:
        return pool.map(label_rows, pieces(rows), model_folder=run.workspace.models / model.version)
