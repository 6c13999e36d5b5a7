"""Why a model is weak or an audit failed: its labels, foreign subjects, or too few labels."""

import numpy as np
import polars as pl

from newsbayes.results.train import Weakness
from newsbayes.text.class_names import class_key

# With this many labels, a class that is a subject reaches at least this F1. Fewer show nothing.
_LABELS, _LEAST_F1 = (30, 300), (0.35, 0.6)
_NAMED = 5


def weakness(out_of_fold: pl.DataFrame, judged: pl.DataFrame, none: str) -> Weakness | None:
    """The cause of most errors in `judged`, if it has any.

    Both tables have `label` and `predicted`. An article is foreign when its label is `none`, or no
    class of the model. A class's labels do not follow from the text when it has many, and is still
    not learned out of fold.
    """
    errors = judged.filter(pl.col("label") != pl.col("predicted"))
    if errors.is_empty():
        return None
    known = {*out_of_fold["label"], *judged["predicted"]}
    real = [name for name in known if class_key(name) != class_key(none)]
    unlearned = [name for name in _unlearned(out_of_fold) if name in real]
    is_foreign = ~errors["label"].is_in(real)
    is_unlearned = ~is_foreign & (
        errors["label"].is_in(unlearned) | errors["predicted"].is_in(unlearned)
    )
    counts = {
        "few_labels": int((~is_foreign & ~is_unlearned).sum()),
        "foreign": int(is_foreign.sum()),
        "labels": int(is_unlearned.sum()),
    }
    cause = max(counts, key=counts.__getitem__)
    missed = errors.filter(~is_foreign & ~is_unlearned).group_by("label").len()
    classes = {
        "few_labels": missed.sort("len", "label", descending=[True, False])["label"].to_list(),
        "labels": unlearned,
    }
    named = classes.get(cause, [])[:_NAMED]
    return Weakness(cause=cause, errors=errors.height, explained=counts[cause], classes=named)


def _unlearned(out_of_fold: pl.DataFrame) -> list[str]:
    """The classes that have labels enough and a low F1 all the same, largest first."""
    right = (pl.col("label") == pl.col("predicted")).sum()
    taken = out_of_fold.group_by(label="predicted").agg(taken=pl.len())
    classes = (
        out_of_fold.group_by(name="label")
        .agg(right=right, size=pl.len())
        .join(taken, left_on="name", right_on="label", how="left")
        .filter(pl.col("size") >= _LABELS[0])
        .sort("size", "name", descending=[True, False])
    )
    f1 = 2 * classes["right"] / (classes["size"] + classes["taken"].fill_null(0))
    least = np.interp(np.log(classes["size"].to_numpy()), np.log(_LABELS), _LEAST_F1)
    return classes["name"].filter(f1.to_numpy() < least).to_list()
