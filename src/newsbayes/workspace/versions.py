"""The files of a model version: its arrays, and the tables that it keeps beside them."""

from pathlib import Path

import polars as pl

from newsbayes.errors import DamagedFileError
from newsbayes.features.labels import OTHERS
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store import checksums, parquet

VOCABULARY = "vocabulary.parquet"  # view, term, df, count, key
TRAINING = "training.parquet"  # article_id, label, file_id, sketch, other_labels
# article_id, fold, label, predicted, confidence, likeliest; with several classes also likely
OUT_OF_FOLD = "out_of_fold.parquet"
TABLES = (VOCABULARY, TRAINING, OUT_OF_FOLD)


def read_training(workspace: Workspace, version: str) -> pl.DataFrame:
    """The labels that the version was trained on."""
    path = workspace.model_folder(version) / TRAINING
    rows = parquet.scan([path], pl.Schema()).drop("sketch").collect()
    return (
        rows
        if OTHERS in rows
        else rows.with_columns(pl.lit(None, pl.List(pl.String)).alias(OTHERS))
    )


def read_out_of_fold(workspace: Workspace, version: str) -> pl.DataFrame:
    rows = parquet.read(workspace.model_folder(version) / OUT_OF_FOLD)
    return rows if "likeliest" in rows else rows.with_columns(likeliest="predicted")


def read_sketches(folder: Path) -> pl.Series:
    """Those of the articles that the model in this folder was trained on."""
    return parquet.read(folder / TRAINING, ["sketch"])["sketch"]


def unreadable_file(workspace: Workspace, version: str) -> Path | None:
    """The first of the version's files that is missing or damaged."""
    folder = workspace.model_folder(version)
    try:
        for path, checksum in checksums.listed(folder).items():
            checksums.verified(path, checksum)
        for name in TABLES:
            parquet.verified(folder / name)
    except DamagedFileError as error:
        return error.path
    return None
