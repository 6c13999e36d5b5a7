"""What a plan's model predicts for articles that suggested no remedy. Nothing is published."""

import numpy as np
import polars as pl

from newsbayes.evaluation.diagnosis import FIRST_TRIAL_FOLD
from newsbayes.features.sketches import groups_after, sketch_column
from newsbayes.features.terms import batches
from newsbayes.models.model import Model
from newsbayes.settings import Settings
from newsbayes.steps.estimate import Candidate
from newsbayes.steps.evaluate import labelled_rows
from newsbayes.steps.label import GivenRows
from newsbayes.steps.plan import Plan
from newsbayes.steps.sample import training_index
from newsbayes.store import tables
from newsbayes.store.versions import OUT_OF_FOLD
from newsbayes.text.tokens import segment


def on_trial_folds(plan: Plan, settings: Settings) -> pl.DataFrame:
    """`key`, `label` and `predicted`, out of fold. A version that is stored is not fitted again."""
    folder = plan.workspace.models / plan.version
    if folder.exists():
        rows = tables.read(folder / OUT_OF_FOLD)
    else:
        judged = Candidate(plan, workers=settings.worker_count()).judged
        predicted = pl.Series(judged.classes).gather(judged.predicted)
        rows = judged.table.with_columns(predicted=predicted)
    rows = rows.filter(pl.col("fold") >= FIRST_TRIAL_FOLD)
    return rows.select("label", "predicted", key="article_id")


def on_files(plan: Plan, settings: Settings, given: GivenRows) -> pl.DataFrame:
    """The same for the given rows, but for copies of training articles."""
    folder = plan.workspace.models / plan.version
    if folder.exists():
        model = Model.load(folder)
    else:
        model = Candidate(plan, workers=settings.worker_count()).model
    numbered = GivenRows(given.table.with_row_index("key"), given.cells, given.faults)
    rows = labelled_rows(numbered, model, settings.labels.map, settings.limits.classes)
    trained = training_index(plan)["sketch"].to_numpy()
    sketches, predicted = [], []
    for batch in batches(rows):
        tokens = segment(batch["text"].to_list(), model.card.text)
        sketches.append(sketch_column(tokens).to_numpy())
        predicted.append(model.table(model.classify(tokens))["predicted"])
    is_copy = groups_after(trained, np.vstack(sketches)) < 0
    return rows.select("key", "label", predicted=pl.concat(predicted)).filter(~is_copy)


def predict_unseen(plan: Plan, settings: Settings, given: GivenRows | None) -> pl.DataFrame:
    return on_files(plan, settings, given) if given else on_trial_folds(plan, settings)
