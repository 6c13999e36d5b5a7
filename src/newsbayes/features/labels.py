"""The labels of a table of articles, and their places among the classes.

`label` is an article's main label. Where any article has more, `other_labels` lists them, and is
null in the rows that have one.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes.text.class_names import class_key, parents_of

OTHERS = "other_labels"
_BETWEEN = "\0"  # which no label holds

Pairs = tuple[NDArray[np.int64], NDArray[np.int64]]
"""Rows, and a class for each."""


def with_classes(table: pl.DataFrame, classes: Sequence[str]) -> pl.DataFrame:
    """The table with its labels' places: `class`, and `other_classes` if it has other labels."""

    def place(name: pl.Expr) -> pl.Expr:
        return name.cast(pl.Enum(classes)).to_physical().cast(pl.Int64)

    table = table.with_columns(place(pl.col("label")).alias("class"))
    if not has_several(table):
        return table
    return table.with_columns(other_classes=pl.col(OTHERS).list.eval(place(pl.element())))


def has_several(table: pl.DataFrame) -> bool:
    return OTHERS in table and table[OTHERS].count() > 0


def other_classes(table: pl.DataFrame) -> Pairs | None:
    """Each class that a row of `with_classes` has besides its main one, if any has."""
    if not has_several(table):
        return None
    pairs = table.select("other_classes").with_row_index().drop_nulls().explode("other_classes")
    return pairs["index"].cast(pl.Int64).to_numpy(), pairs["other_classes"].to_numpy()


def members(table: pl.DataFrame, classes: Sequence[str]) -> NDArray[np.bool_]:
    """(n_articles, n_classes) True for each of an article's labels."""
    table = with_classes(table.select(pl.col("label", f"^{OTHERS}$")), classes)
    matrix = np.zeros((table.height, len(classes)), np.bool_)
    matrix[np.arange(table.height), table["class"].to_numpy()] = True
    if others := other_classes(table):
        matrix[others] = True
    return matrix


def label_counts(table: pl.DataFrame) -> dict[str, int]:
    """How many articles have each label, as their main one or not, in the order of the labels."""
    labels = table["label"]
    if has_several(table):
        labels = pl.concat([labels, table[OTHERS].drop_nulls().explode().rename("label")])
    return dict(labels.drop_nulls().value_counts().sort("label").iter_rows())


def label_lists(table: pl.DataFrame) -> pl.Series:
    """`labels`: all of each row's, the main one first."""
    return joined(table)["label"].str.split(_BETWEEN).rename("labels")


def with_labels(table: pl.DataFrame, labels: pl.Series) -> pl.DataFrame:
    """The table with `label` and `other_labels` from these lists, less their nulls and repeats."""
    labels = labels.list.drop_nulls().list.unique(maintain_order=True)
    others = pl.when(labels.list.len() > 1).then(labels.list.slice(1))
    return table.with_columns(others.alias(OTHERS), label=labels.list.first())


def keeping(table: pl.DataFrame, classes: Sequence[str]) -> pl.DataFrame:
    """The table with only these labels. Where the main one goes, the next takes its place."""
    if not has_several(table):
        return table.with_columns(pl.when(pl.col("label").is_in(classes)).then("label"))
    return with_labels(table, label_lists(table).list.filter(pl.element().is_in(classes)))


def telling(labels: pl.Series, none: str) -> pl.Series:
    """These lists, without `none` beside a class, or a parent beside its child."""
    names = labels.explode(empty_as_null=False).drop_nulls().unique()
    if nones := [name for name in names if class_key(name) == class_key(none)]:
        real = labels.list.filter(~pl.element().is_in(nones))
        labels = pl.select(pl.when(real.list.len() > 0).then(real).otherwise(labels)).to_series()
    return most_specific(labels)


def most_specific(labels: pl.Series) -> pl.Series:
    """These lists, without a label that is the parent of another in its list."""
    parents = parent_names(labels.explode(empty_as_null=False).drop_nulls())
    if not parents:
        return labels
    lists = labels.list.drop_nulls().rename("label").to_frame().with_row_index("row")
    each = lists.explode("label", empty_as_null=True)
    implied = each.select("row", pl.col("label").replace_strict(parents, default=None))
    kept = each.join(implied, on=["row", "label"], how="anti", maintain_order="left")
    return kept.group_by("row", maintain_order=True).agg(pl.col("label").drop_nulls())["label"]


def agrees(table: pl.DataFrame, column: str) -> pl.Series:
    """Whether the class in this column is among each row's labels, or is a child of one."""
    predicted, labels = table[column], label_lists(table)
    known = pl.concat([predicted, labels.explode(empty_as_null=False)]).drop_nulls()
    parent = predicted.replace(parent_names(known))
    return pl.select(
        pl.lit(labels).list.contains(predicted) | pl.lit(labels).list.contains(parent)
    ).to_series()


def parent_names(names: pl.Series) -> dict[str, str]:
    """Of those that have one."""
    return {name: top for name, top in parents_of(names.unique().sort()).items() if name != top}


def joined(table: pl.DataFrame) -> pl.DataFrame:
    """The table with all of a row's labels as one `label`, by which rows can be compared."""
    if not has_several(table):
        return table
    parts = pl.col("label"), pl.col(OTHERS).list.join(_BETWEEN)
    whole = pl.concat_str(parts, separator=_BETWEEN, ignore_nulls=True)
    return table.with_columns(pl.when(parts[0].is_not_null()).then(whole)).drop(OTHERS)


def parted(table: pl.DataFrame) -> pl.DataFrame:
    """The reverse of `joined`."""
    if not table["label"].str.contains(_BETWEEN, literal=True).any():
        return table
    return with_labels(table, table["label"].str.split(_BETWEEN))
