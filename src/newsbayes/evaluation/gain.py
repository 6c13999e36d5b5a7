"""What other settings gain over the present ones, on the same articles."""

from typing import Literal, Self

import numpy as np
import polars as pl

from newsbayes.errors import UserError
from newsbayes.evaluation.falls import Change, changes
from newsbayes.i18n import _
from newsbayes.models.intervals import Z_95
from newsbayes.results import Result


class Gain(Result):
    """A score before and after. `low` and `high` are the change's paired 95% interval."""

    before: float
    after: float
    low: float
    high: float

    @classmethod
    def of(cls, change: Change) -> Self:
        gain, margin = change.after - change.before, Z_95 * change.standard_error
        return cls(before=change.before, after=change.after, low=gain - margin, high=gain + margin)


class TrialResult(Result):
    state: Literal["Gain", "No clear gain", "Loss"]
    """By macro F1, as the gate judges."""
    articles: int
    accuracy: Gain
    macro_f1: Gain
    relabelled: int
    """Articles that have another label, or none, under the new settings."""
    settings: str | None = None
    """The file for `train --settings`: the snippet, with the live model's own settings."""


def measure_gain(before: pl.DataFrame, after: pl.DataFrame) -> TrialResult:
    """The gain from one set of predictions to another. Each has `key`, `label`, `predicted`.

    Where the new settings rename or merge classes, the old predictions are renamed too, so that
    an easier task does not pass for a better model.
    """
    both = before.join(after, on="key", suffix="_after").sort("key")
    if not both.height:
        raise UserError(
            _(
                "No article is left to measure on: those that may have suggested the settings, and "
                "copies of training articles, do not count.\nGive a file of other labelled news."
            )
        )
    renamed = both.group_by("label").agg(pl.col("label_after").mode().min())
    columns = both.select(
        "label_after", pl.col("predicted").replace(dict(renamed.iter_rows())), "predicted_after"
    )
    classes = sorted(set(pl.concat(columns.get_columns()).unique()))
    true, old, new = columns.select(pl.all().cast(pl.Enum(classes)).to_physical()).to_numpy().T
    differences = (new == true).astype(np.float64) - (old == true)
    accuracy = Change(
        "Accuracy",
        float(np.mean(old == true)),
        float(np.mean(new == true)),
        float(differences.std() / np.sqrt(len(true))),
    )
    macro_f1 = Gain.of(changes(true, old, new, classes)[0])
    return TrialResult(
        state="Gain" if macro_f1.low > 0 else "Loss" if macro_f1.high < 0 else "No clear gain",
        articles=both.height,
        accuracy=Gain.of(accuracy),
        macro_f1=macro_f1,
        relabelled=before.height - (both["label"] == both["label_after"]).sum(),
    )
