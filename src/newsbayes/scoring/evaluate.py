"""Hold the live model's predictions for given files against their labels."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from newsbayes.errors import UserError
from newsbayes.evaluation.judged import Judged
from newsbayes.features.labels import label_counts, label_lists, with_labels
from newsbayes.features.sketches import groups_after, sketch_column
from newsbayes.i18n import _
from newsbayes.labels.classes import ClassList
from newsbayes.models.model import Model
from newsbayes.models.thresholds import Decisions
from newsbayes.reports.wording import series
from newsbayes.scoring.predict import GivenRows, Labelled
from newsbayes.settings import Settings
from newsbayes.text.class_names import children_of, respell
from newsbayes.workspace.versions import read_sketches


def labelled_rows(given: GivenRows, model: Model, settings: Settings) -> pl.DataFrame:
    """The usable rows that have a label, which is spelled as the model spells it."""
    rows = given.table.filter(pl.col("reason").is_null()).drop_nulls("label")
    classes = ClassList.beside(model.card.classes, settings)
    events = rows.select("label", "labels", "file", kind=pl.lit("source"))
    found = classes.classify(events).drop("label").rename({"class": "label"})
    # Labels outside the list are left out, unless they are all there is: the error then names them.
    if not found["label"].count():
        found = classes.classify_each(events.drop("labels")).select(label="unknown")
    known = [*model.classes, *children_of(model.classes)]
    names = respell(label_counts(found), known)
    labels = label_lists(found).list.eval(pl.element().replace(names))
    rows = with_labels(rows.drop("labels"), labels).drop_nulls("label")
    if not rows.height:
        raise UserError(
            _(
                "No row has a label to evaluate against.\n"
                "Say where the labels are with --label-column or --label-from."
            )
        )
    labels = rows["label"].unique().sort()
    if len(labels) > settings.limits.classes or not labels.is_in(known).any():
        raise UserError(
            _(
                "The labels ({labels} …) are not the model's classes ({classes} …).\nName the "
                "right column with --label-column, or translate them with map under [labels]."
            ).format(labels=series(labels.head(5).str.head(20)), classes=series(model.classes[:5]))
        )
    return rows


def judge(model: Model, folder: Path, rows: pl.DataFrame, parts: Sequence[Labelled]) -> Judged:
    """The rows beside the model's decisions, with copies of its training articles marked."""
    if fault := next(filter(None, (part.encoder_fault for part in parts)), None):
        raise UserError(fault)  # the counts' score would pass for the model's
    tokens = pl.concat(part.tokens for part in parts)
    trained = read_sketches(folder).to_numpy()
    groups = groups_after(trained, sketch_column(tokens).to_numpy())
    others = pl.col("label").unique().sort().over("article_id", mapping_strategy="join")
    table = (
        rows.drop("text")
        .hstack(tokens)
        .with_columns(is_copy=groups < 0, group=groups, fold=pl.lit(0, pl.Int64))
        .with_columns(
            group=pl.col("article_id").min().over("group"),
            rivals=others.list.set_difference(pl.concat_list("label")),
        )
    )
    decisions = Decisions.stack([part.decisions for part in parts])
    return Judged("evaluate", model.card, table, decisions, lambda fold, rows: model.linear)
