"""The files beside an error report: its data, whose names and columns are public, and remedies."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import tomlkit

from newsbayes.evaluation.diagnosis import Diagnosis, suggesting
from newsbayes.evaluation.remedies import Remedy
from newsbayes.evaluation.scores import Scorecard
from newsbayes.formats.review_sheet import write_review
from newsbayes.formats.writing import write_table
from newsbayes.i18n import _, mark
from newsbayes.reports.errors.findings import say
from newsbayes.reports.summary import command
from newsbayes.reports.wording import series
from newsbayes.settings.overrides import merged

REMEDY_FOR = "# model: "
"""Starts the line that names a snippet's model, which `try` then compares it with."""
DRAWN_FROM = "dictionary-drawn-from.parquet"
"""The ids of the articles that suggested the dictionary beside it, which `try` leaves out."""

_ARTICLE = ("article_id", "file", "position", "label", "predicted", "confidence", "excerpt")
_TITLES = {
    "review": mark("Review labels"),
    "samples-needed": mark("Label more articles"),
    "keep-words": mark("Keep negations"),
    "label-map": mark("Merge two classes"),
    "ngrams": mark("Count longer terms"),
    "recipe": mark("Use a stronger recipe"),
    "encoder": mark("Use a stronger model"),
    "dictionary": mark("Keep domain words whole"),
}


@dataclass(frozen=True)
class RemedyFile:
    """A remedy as the report shows it."""

    title: str
    reason: str
    file: str
    snippet: str | None = None
    command: str | None = None


@dataclass(frozen=True)
class Destination:
    """Files are written into `draft`, and named as they will be once that is `folder`."""

    workspace: Path
    folder: Path
    draft: Path
    version: str
    overrides: Mapping[str, Any]
    """What the model was trained with in place of the workspace's settings."""

    def write_settings(self, name: str, change: Mapping[str, Any]) -> str:
        """The file's text: the model's own settings, with the change."""
        text = tomlkit.dumps(merged(self.overrides, change))
        text = f"{REMEDY_FOR}{self.version}\n{text}" if change else text
        (self.draft / name).write_text(text, encoding="utf-8")
        return text


def write_metrics(metrics: Mapping[str, object], folder: Path) -> None:
    text = json.dumps(metrics, ensure_ascii=False, indent=1)
    (folder / "metrics.json").write_text(text, encoding="utf-8")


def write_examples(examples: Mapping[str, str], folder: Path) -> None:
    table = pl.DataFrame({"article_id": list(examples), "excerpt": list(examples.values())})
    table.write_parquet(folder / "examples.parquet")


def write_data(diagnosis: Diagnosis, folder: Path) -> None:
    fresh = diagnosis.without_copies
    metrics = {
        "model_version": diagnosis.judged.card.version,
        "articles": diagnosis.scores.articles,
        "ece": diagnosis.scores.ece,
        **asdict(diagnosis.scorecard),
        **diagnosis.scores.model_dump(include={"levels", "several"}),
        "without_copies": fresh and _overall(fresh),
        "baselines": {name: _overall(card) for name, card in diagnosis.baselines.items()},
        "review_share": diagnosis.review_share,
        "targets": [asdict(outcome) for outcome in diagnosis.targets],
        "causes": diagnosis.cause_counts,
    }
    write_metrics(metrics, folder)

    names, (true, predicted) = pl.Series(diagnosis.judged.classes), np.nonzero(diagnosis.matrix)
    cells = {
        "label": names.gather(true),
        "predicted": names.gather(predicted),
        "articles": diagnosis.matrix[true, predicted],
    }
    tables = {
        "confusion": pl.DataFrame(cells),
        "errors": diagnosis.errors.select(*_ARTICLE, "causes"),
        "doubtful": diagnosis.blamed_on("doubtful_label").select(_ARTICLE),
        "conflicts": diagnosis.conflicts.select(*_ARTICLE, "group", "copies", "other_labels"),
        "precision_recall": diagnosis.precision_recall,
        "reliability": diagnosis.reliability,
        "acceptance": diagnosis.acceptance,
    }
    for name, table in tables.items():
        table.write_parquet(folder / f"{name}.parquet", compression_level=1)
    by_pair = diagnosis.errors.sort("label", "predicted", maintain_order=True)
    columns = ("label", "predicted", pl.col("confidence").round(2), "excerpt", "file", "position")
    write_table(by_pair.select(*columns, "article_id"), folder / "errors.csv")


def write_remedy(remedy: Remedy, diagnosis: Diagnosis, to: Destination) -> RemedyFile:
    title, reason, change = _(_TITLES[remedy.name]), say(remedy.reason), remedy.settings
    if remedy.rows is not None and remedy.name == "review":
        _write_review(remedy.rows, diagnosis.judged.card.classes, to.draft / "review.xlsx")
        again = _train_again(to) if diagnosis.judged.kind == "train" else None
        return RemedyFile(title, reason, "review.xlsx", command=again)
    if remedy.rows is not None and remedy.name == "samples-needed":
        write_table(remedy.rows, to.draft / "samples-needed.csv")
        return RemedyFile(title, reason, "samples-needed.csv")
    if remedy.rows is not None:
        lines = remedy.rows.select(pl.concat_str(pl.all(), separator=" ", ignore_nulls=True))
        (to.draft / "dictionary.txt").write_text("\n".join([*lines.to_series(), ""]), "utf-8")
        suggesting(diagnosis.articles).select("article_id").write_parquet(to.draft / DRAWN_FROM)
        change = {"text": {"dictionary": str(to.folder / "dictionary.txt")}}
    file = f"{remedy.name}.toml"
    trial = command(to.workspace, "try", str(to.folder / file))
    return RemedyFile(title, reason, file, to.write_settings(file, change), trial)


def _write_review(rows: pl.DataFrame, classes: Sequence[str], path: Path) -> None:
    why = [
        _("A copy has the label {labels}").format(labels=series(others))
        if others
        else _("Doubtful label")
        for others in rows["other_labels"].to_list()
    ]
    table = rows.select(
        pl.col("label").alias("given"),
        pl.Series("why", why),
        pl.col("predicted").alias("suggested"),
        pl.col("confidence").round(2),
        *("excerpt", "file", "position", "article_id"),
    )
    write_review(table, classes, path)


def _train_again(to: Destination) -> str:
    words = ["train", str(to.folder / "review.xlsx")]
    if to.overrides:
        to.write_settings("trained-with.toml", {})
        words += ["--settings", str(to.folder / "trained-with.toml")]
    return command(to.workspace, *words)


def _overall(card: Scorecard) -> dict[str, object]:
    return {"accuracy": asdict(card.accuracy), "macro_f1": asdict(card.macro.f1)}
