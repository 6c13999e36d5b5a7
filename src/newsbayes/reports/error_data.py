"""The error report's data, as files beside the page. Their names and columns are public."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

import numpy as np
import polars as pl

from newsbayes.evaluation.causes import CAUSES, DOUBTFUL, UNEXPLAINED
from newsbayes.evaluation.diagnosis import Diagnosis
from newsbayes.evaluation.scorecard import Scorecard

_ARTICLE = ("article_id", "file", "position", "label", "predicted", "confidence", "excerpt")


def write_data(diagnosis: Diagnosis, baselines: Mapping[str, Scorecard], folder: Path) -> None:
    fresh = diagnosis.without_copies()
    metrics = {
        "model_version": diagnosis.judged.card.version,
        "articles": diagnosis.scores.articles,
        "ece": diagnosis.scores.ece,
        **asdict(diagnosis.scorecard),
        "without_copies": fresh and _overall(fresh),
        "baselines": {name.replace(" ", "_"): _overall(card) for name, card in baselines.items()},
        "targets": [asdict(outcome) for outcome in diagnosis.targets],
        "causes": {c.key: diagnosis.cause_counts[c.key] for c in (*CAUSES, UNEXPLAINED)},
    }
    text = json.dumps(metrics, ensure_ascii=False, indent=1)
    (folder / "metrics.json").write_text(text, encoding="utf-8")

    names, (true, predicted) = pl.Series(diagnosis.judged.classes), np.nonzero(diagnosis.matrix)
    cells = {
        "label": names.gather(true),
        "predicted": names.gather(predicted),
        "articles": diagnosis.matrix[true, predicted],
    }
    tables = {
        "confusion": pl.DataFrame(cells),
        "errors": diagnosis.errors.select(*_ARTICLE, "causes"),
        "doubtful": diagnosis.blamed_on(DOUBTFUL).select(_ARTICLE),
        "conflicts": diagnosis.conflicts.select(*_ARTICLE, "group", "copies", "other_labels"),
        "precision_recall": diagnosis.precision_recall,
        "reliability": diagnosis.reliability,
        "acceptance": diagnosis.acceptance,
    }
    for name, table in tables.items():
        table.write_parquet(folder / f"{name}.parquet")


def _overall(card: Scorecard) -> dict[str, object]:
    return {"accuracy": asdict(card.accuracy), "macro_f1": asdict(card.macro.f1)}
