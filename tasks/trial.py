"""The task that gives one side of a trial of settings its predictions."""

import polars as pl

from newsbayes.evaluation.trial import on_files, on_trial_folds
from newsbayes.scoring.files import GivenRows
from newsbayes.settings import Settings
from newsbayes.tasks.step import step
from newsbayes.training.plan import Plan


@step("predict", "predict with {plan.version}")
def predict_unseen(plan: Plan, settings: Settings, given: GivenRows | None) -> pl.DataFrame:
    return on_files(plan, settings, given) if given else on_trial_folds(plan, settings)
