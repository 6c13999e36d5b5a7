"""The tables that a model version keeps beside its arrays."""

import polars as pl

from newsbayes.store import tables
from newsbayes.store.workspace import Workspace

VOCABULARY = "vocabulary.parquet"  # view, term, df, count, key
TRAINING = "training.parquet"  # article_id, label, file_id, sketch
OUT_OF_FOLD = "out_of_fold.parquet"  # article_id, fold, label, predicted, confidence


def read_training(workspace: Workspace, version: str) -> pl.DataFrame:
    """The labels that the version was trained on."""
    path = workspace.model_folder(version) / TRAINING
    return tables.read(path, ["article_id", "label", "file_id"])


def read_out_of_fold(workspace: Workspace, version: str) -> pl.DataFrame:
    return tables.read(workspace.model_folder(version) / OUT_OF_FOLD)
