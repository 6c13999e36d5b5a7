"""Predictions for some rows of given files."""

from pathlib import Path

from prefect import task

from newsbayes.scoring.predict import Labelled, Piece, label
from newsbayes.tasks import TASK


@task(name="score", task_run_name="score part {piece.number}: {piece.texts.height:,} rows", **TASK)
def score_piece(piece: Piece, model_folder: Path) -> Labelled:
    return label(piece, model_folder)
