"""A trial of settings: what their model predicts for articles that suggested no remedy."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import tomlkit

from newsbayes import atomic
from newsbayes.errors import UserError
from newsbayes.evaluation.diagnosis import FIRST_TRIAL_FOLD
from newsbayes.features.labels import agrees
from newsbayes.features.sketches import groups_after, sketch_column
from newsbayes.features.terms import batches
from newsbayes.i18n import _
from newsbayes.models.model import Model
from newsbayes.reports.errors.error_files import DRAWN_FROM, REMEDY_FOR
from newsbayes.scoring.evaluate import labelled_rows
from newsbayes.scoring.predict import GivenRows
from newsbayes.settings import Settings, load_settings, read_toml
from newsbayes.settings.overrides import merged, overrides
from newsbayes.text.tokens import segment
from newsbayes.training.counting.plan_counts import Counted
from newsbayes.training.estimate import estimate
from newsbayes.training.in_force import model_settings
from newsbayes.training.plan import Plan
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.registry import read_registry
from newsbayes.workspace.report_folders import new_report_folder
from newsbayes.workspace.versions import read_out_of_fold, read_sketches


def remedied_model(workspace: Workspace, snippet: Path) -> str | None:
    """The version whose report offered the snippet, or else the live one, if there is any."""
    load_settings(workspace.root, snippet=snippet)  # a slip is told with the snippet's name
    named = re.search(rf"^{REMEDY_FOR}(\w+-\w+)$", snippet.read_text("utf-8-sig"), re.MULTILINE)
    registry = read_registry(workspace)
    if not named or not registry.versions:
        return registry.live
    if all(entry.version != named[1] for entry in registry.versions):
        message = _(
            "{file} is a remedy for {version}, which this workspace does not keep.\n"
            "To try it on the live model, delete the line that names {version}."
        )
        raise UserError(message.format(file=snippet, version=named[1]))
    return named[1]


def trial_settings(
    workspace: Workspace, version: str | None, snippet: Path
) -> tuple[dict[str, Any], dict[str, Any]]:
    """What the version lays over the workspace's settings, and the same under the snippet."""
    usual = load_settings(workspace.root)
    own = overrides(model_settings(workspace, version), usual) if version else {}
    return own, merged(own, read_toml(snippet))


def check_differs(before: Plan, after: Plan, version: str, snippet: Path) -> None:
    if before.version == after.version:
        raise UserError(
            _(
                "{file} gives the same model as the settings of {version} do.\n"
                "Try a snippet before you put it in newsbayes.toml."
            ).format(file=snippet, version=version)
        )


def file_to_train_with(workspace: Workspace, snippet: Path, tried: Mapping[str, Any]) -> Path:
    """The snippet or, if it lacks some of the settings that were tried, a new file with all."""
    if tried == read_toml(snippet):
        return snippet
    file = new_report_folder(workspace, "try", snippet.stem[:40]) / "settings.toml"
    atomic.write_text(file, tomlkit.dumps(tried))
    return file


def is_stored(plan: Plan) -> bool:
    """Whether the plan's model exists already, so that it need not be fitted."""
    return plan.workspace.model_folder(plan.version).exists()


def predict_unseen(
    plan: Plan, settings: Settings, counted: Counted | None, given: GivenRows | None
) -> pl.DataFrame:
    """`key`, `article_id`, `label` and `predicted` of the given rows, or of the trial's folds."""
    folder = plan.workspace.model_folder(plan.version)
    candidate = None if is_stored(plan) else estimate(plan, settings.worker_count(), counted)
    if given and candidate:
        return _on_files(candidate.model, candidate.index["sketch"], settings, given)
    if given:
        return _on_files(Model.load(folder), read_sketches(folder), settings, given)
    if candidate:
        judged = candidate.judged
        rows = judged.table.with_columns(predicted=pl.Series(judged.classes)[judged.predicted])
    else:
        rows = read_out_of_fold(plan.workspace, plan.version)
    rows = rows.filter(pl.col("fold") >= FIRST_TRIAL_FOLD)
    return rows.select("article_id", "label", "predicted", key="article_id")


def without_suggesting(workspace: Workspace, tried: Settings, rows: pl.DataFrame) -> pl.DataFrame:
    """The rows, less the articles that a report drew the tried dictionary from."""
    if tried.text.dictionary is None:
        return rows
    file = (workspace.root / tried.text.dictionary.expanduser()).with_name(DRAWN_FROM)
    if not file.is_file():
        return rows
    return rows.join(pl.read_parquet(file, glob=False), on="article_id", how="anti")


def _on_files(
    model: Model, trained: pl.Series, settings: Settings, given: GivenRows
) -> pl.DataFrame:
    """The predictions for the given rows that copy none of the articles with these sketches."""
    numbered = GivenRows(given.table.with_row_index("key"), given.faults)
    rows = labelled_rows(numbered, model, settings)
    sketches, predicted = [], []
    for batch in batches(rows):
        tokens = segment(batch["text"].to_list(), model.card.text)
        sketches.append(sketch_column(tokens).to_numpy())
        predicted.append(model.table(model.classify(tokens))["predicted"])
    is_copy = groups_after(trained.to_numpy(), np.vstack(sketches)) < 0
    rows = rows.with_columns(predicted=pl.concat(predicted))
    credited = pl.when(agrees(rows, "predicted")).then("label").otherwise("predicted")
    return rows.select("key", "article_id", "label", predicted=credited).filter(~is_copy)
