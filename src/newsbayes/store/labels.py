"""From every label ever recorded to the one that counts for each article."""

from collections.abc import Mapping

import polars as pl

from newsbayes.fingerprint import fingerprint
from newsbayes.store import tables
from newsbayes.store.workspace import Manifest, Workspace
from newsbayes.text.class_names import class_key, class_names


def effective_labels(
    workspace: Workspace,
    manifest: Manifest,
    mapping: Mapping[str, str],
    *,
    among: pl.Series | None = None,
) -> pl.DataFrame:
    """The latest review; without one, the majority of files, with ties broken by a fixed hash.

    A row a labelled article, by article_id: its `label`; the `kind`, `file`, `file_id`,
    `position` and `sequence` of the latest row that gave it; and the labels it beat, as `rivals`.
    """
    counts = ~pl.col("file_id").is_in(manifest.withdrawn)
    # The same bytes read again with other columns make other articles; the first were a misreading.
    readings = tables.ledger(workspace, manifest).filter(counts)
    readings = readings.group_by("file", "content").agg(pl.col("sequence").max())
    rows = tables.labels(workspace, manifest).join(readings, on="sequence", how="semi")
    if among is not None:
        rows = rows.filter(pl.col("article_id").is_in(among.implode()))
    current = (
        rows.filter(pl.col("sequence") == pl.col("sequence").max().over("article_id", "file"))
        .drop_nulls("label")
        .drop("recorded_at", "member")
        .sort("sequence", "position")
        .unique(["article_id", "file_id", "label"], keep="last", maintain_order=True)
        .collect()
    )
    names = class_names(dict(current["label"].value_counts().iter_rows()), mapping)
    votes = (
        current.with_columns(pl.col("label").replace_strict(names, return_dtype=pl.String))
        .with_columns(is_review=pl.col("kind") == "review")
        # A review whose label the mapping drops still overrules the files.
        .filter(pl.col("is_review") | pl.col("label").is_not_null())
        .with_columns(rivals=pl.lit([], pl.List(pl.String)))
    )
    repeated = pl.col("article_id").is_duplicated()
    settled = pl.concat([votes.filter(~repeated), _settle(votes.filter(repeated))])
    return settled.drop_nulls("label").drop("is_review").sort("article_id")


def _settle(votes: pl.DataFrame) -> pl.DataFrame:
    """One row an article, where `votes` has several in the order of their reading."""
    votes = votes.with_row_index("order").with_columns(
        standing=pl.when("is_review")
        .then("order")
        .otherwise(pl.col("file_id").n_unique().over("article_id", "label"))
    )
    best = votes.filter(pl.col("is_review") == pl.col("is_review").any().over("article_id"))
    best = best.filter(pl.col("standing") == pl.col("standing").max().over("article_id"))
    best = best.unique(["article_id", "label"], keep="last")
    lots = [
        fingerprint(article, class_key(label or ""))
        for article, label in best.select("article_id", "label").iter_rows()
    ]
    winners = best.sort(pl.Series(lots, dtype=pl.String)).unique("article_id", keep="first")
    given = votes.group_by("article_id").agg(given=pl.col("label").drop_nulls().unique().sort())
    beaten = pl.col("given").list.set_difference(pl.concat_list("label")).list.sort()
    return (
        winners.join(given, on="article_id")
        .with_columns(rivals=pl.when("is_review").then("rivals").otherwise(beaten))
        .drop("order", "standing", "given")
    )
