"""From every label ever recorded to the one that counts for each article."""

from collections.abc import Mapping

import polars as pl

from newsbayes.fingerprint import fingerprint
from newsbayes.text.class_names import class_key, class_names
from newsbayes.workspace import tables
from newsbayes.workspace.folder import Manifest, Workspace


def effective_labels(
    workspace: Workspace,
    manifest: Manifest,
    mapping: Mapping[str, str],
    *,
    among: pl.Series | None = None,
) -> pl.DataFrame:
    """The label that counts for each labelled article, in the order of `article_id`.

    The latest label from a review or an authoritative file wins. Without one the majority of the
    files does, with ties broken by a fixed hash. Beside the `label` are the `kind` ("source",
    "review" or "authoritative"), `file`, `file_id`, `position` and `sequence` of the latest row
    that gave it, and the labels that it outvoted, as `rivals`.
    """
    current = _current_labels(workspace, manifest, among)
    names = class_names(dict(current["label"].value_counts().iter_rows()), mapping)
    votes = (
        current.with_columns(pl.col("label").replace_strict(names, return_dtype=pl.String))
        .with_columns(overrules=pl.col("kind") != "source")
        # A review whose label the mapping drops still overrules the files.
        .filter(pl.col("overrules") | pl.col("label").is_not_null())
        .with_columns(rivals=pl.lit([], pl.List(pl.String)))
    )
    repeated = pl.col("article_id").is_duplicated()
    settled = pl.concat([votes.filter(~repeated), _settle(votes.filter(repeated))])
    return settled.drop_nulls("label").drop("overrules", "voter").sort("article_id")


def recorded_labels(workspace: Workspace, manifest: Manifest) -> set[str]:
    """Every label's spelling that was ever read, whether or not it still counts."""
    labels = tables.stored(workspace, manifest, "labels").select(pl.col("label").unique())
    return set(labels.drop_nulls().collect().to_series())


def _current_labels(
    workspace: Workspace, manifest: Manifest, among: pl.Series | None
) -> pl.DataFrame:
    """What each file says now, oldest first. A file and what was appended to it are one `voter`."""
    # A rewritten file replaces the labels of the versions in its `line`. A rotation ends the line.
    was_rotated = (pl.col("file") != pl.col("source")).last().over("version")
    ends_line = (was_rotated & pl.col("version").is_last_distinct()).cast(pl.Int64)
    readings = (
        tables.stored_ledger(workspace, manifest)
        .sort("sequence")
        .with_columns(
            voter=pl.col("file_id").first().over("origin"),
            # Reading a file again does not make its labels newer than a later review.
            first_read=pl.col("sequence").min().over("source", "content"),
            is_authoritative=pl.col("source").is_in(manifest.authoritative),
        )
        .with_columns(version=pl.col("first_read").min().over("origin"))
        .sort("version", "sequence")
        .with_columns(ends_line=ends_line)
        .with_columns(line=pl.col("ends_line").cum_sum().over("source") - pl.col("ends_line"))
        .filter(~pl.col("file_id").is_in(manifest.withdrawn))
        .filter(tables.IS_LATEST_READING)
        .select("sequence", "source", "line", "origin", "voter", "first_read", "is_authoritative")
    )
    records, is_wanted = tables.labels(workspace, manifest), pl.lit(True)
    if among is not None:
        is_wanted = pl.col("article_id").is_in(among.implode())
        # A database's row may have changed its text, and so its article, along with its label.
        keys = records.filter(is_wanted).select("row_id").drop_nulls().collect(engine="streaming")
        is_related = is_wanted | pl.col("row_id").is_in(keys.to_series().implode())
        records = records.filter(is_related).collect(engine="streaming").lazy()
    rows = (
        records.join(readings, on="sequence", maintain_order="left")
        .filter(pl.col("row_id").is_null() | pl.col("row_id").is_last_distinct())
        .filter(is_wanted)
    )
    is_declared = pl.col("is_authoritative") & (pl.col("kind") == "source")
    return (
        rows.filter(pl.col("origin") == pl.col("origin").max().over("article_id", "source", "line"))
        .drop_nulls("label")
        .sort("first_read", "position")
        .unique(["article_id", "voter", "label"], keep="last", maintain_order=True)
        .with_columns(kind=pl.when(is_declared).then(pl.lit("authoritative")).otherwise("kind"))
        .select("article_id", "label", "file", "position", "kind", "file_id", "sequence", "voter")
        .collect()
    )


def _settle(votes: pl.DataFrame) -> pl.DataFrame:
    """One row an article, where `votes` has several in the order of their reading."""
    votes = votes.with_row_index("order").with_columns(
        standing=pl.when("overrules")
        .then("order")
        .otherwise(pl.col("voter").n_unique().over("article_id", "label"))
    )
    best = votes.filter(pl.col("overrules") == pl.col("overrules").any().over("article_id"))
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
        .with_columns(rivals=pl.when("overrules").then("rivals").otherwise(beaten))
        .drop("order", "standing", "given")
    )
