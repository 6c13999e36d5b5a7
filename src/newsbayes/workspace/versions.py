"""The files of a model version: its arrays, and the tables that it keeps beside them."""

from pathlib import Path

import numpy as np
import polars as pl

from newsbayes.models.card import ModelCard
from newsbayes.workspace import tables
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.registry import open_card

CARD = "model.json"
VOCABULARY = "vocabulary.parquet"  # view, term, df, count, key
TRAINING = "training.parquet"  # article_id, label, file_id, sketch
OUT_OF_FOLD = "out_of_fold.parquet"  # article_id, fold, label, predicted, confidence
TABLES = (VOCABULARY, TRAINING, OUT_OF_FOLD)


def read_training(workspace: Workspace, version: str) -> pl.DataFrame:
    """The labels that the version was trained on."""
    path = workspace.model_folder(version) / TRAINING
    return tables.read(path, ["article_id", "label", "file_id"])


def read_out_of_fold(workspace: Workspace, version: str) -> pl.DataFrame:
    return tables.read(workspace.model_folder(version) / OUT_OF_FOLD)


def read_sketches(folder: Path) -> pl.Series:
    """Those of the articles that the model in this folder was trained on."""
    return tables.read(folder / TRAINING, ["sketch"])["sketch"]


def array_shapes(folder: Path, card: ModelCard) -> dict[Path, tuple[int, ...]]:
    return {
        folder / f"{entry.view.name}.{name}.npy": (entry.terms, *columns)
        for entry in card.views
        for name, columns in (("keys", ()), ("idf", ()), ("weights", (len(card.classes),)))
    }


def unreadable_file(workspace: Workspace, version: str) -> Path | None:
    """The first of the version's files that does not open. Only heads and ends are read."""
    folder = workspace.model_folder(version)
    path = folder / CARD
    try:
        for path, shape in array_shapes(folder, open_card(workspace, version)).items():
            if np.load(path, mmap_mode="r", allow_pickle=False).shape != shape:
                return path
        for name in TABLES:
            path = folder / name
            tables.scan([path], pl.Schema()).collect_schema()
    except Exception:  # `check` tells damage from other causes
        return path
    return None
