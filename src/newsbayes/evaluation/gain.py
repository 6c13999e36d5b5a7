"""What other settings gain over the present ones, on the same articles."""

import numpy as np
import polars as pl

from newsbayes.errors import UserError
from newsbayes.evaluation.falls import Change, changes
from newsbayes.i18n import _
from newsbayes.models.intervals import Z_95
from newsbayes.results.trial import Gain, TrialResult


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
        float(np.mean(old == true)),
        float(np.mean(new == true)),
        float(differences.std() / np.sqrt(len(true))),
    )
    macro_f1 = _gain(changes(true, old, new, len(classes))[0])
    # Other settings may draw a smaller sample, so only a class that is gone whole was dropped.
    dropped = before.join(both, on="label", how="anti").height
    return TrialResult(
        state="Gain" if macro_f1.low > 0 else "Loss" if macro_f1.high < 0 else "No clear gain",
        articles=both.height,
        accuracy=_gain(accuracy),
        macro_f1=macro_f1,
        relabelled=dropped + (both["label"] != both["label_after"]).sum(),
    )


def _gain(change: Change) -> Gain:
    gain, margin = change.after - change.before, Z_95 * change.standard_error
    return Gain(before=change.before, after=change.after, low=gain - margin, high=gain + margin)
