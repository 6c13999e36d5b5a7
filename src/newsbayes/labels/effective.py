"""From every label event to the one that counts for each article."""

import polars as pl

from newsbayes.features.labels import OTHERS, parent_names
from newsbayes.labels.classes import ClassList
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store import tables
from newsbayes.workspace.store.manifest import Manifest
from newsbayes.workspace.store.rows import rows

_COLUMNS = ("article_id", "label", "file", "position", "kind", "file_id", "sequence", "editor")


def effective_labels(
    workspace: Workspace,
    manifest: Manifest,
    classes: ClassList,
    *,
    among: pl.Series | None = None,
) -> pl.DataFrame:
    """The label that counts for each labelled article, in the order of `article_id`.

    It is the latest that a person or an authoritative file gave, or else the latest from a source.
    A source that names only the parent leaves standing a child that a source gave before.
    Beside the `label` are the `other_labels` that came with it; that event's `kind` ("source",
    "review" or "authoritative"), `file`, `file_id`, `position`, `sequence` and `editor`; and the
    other sources' labels that it beat, as `rivals`.
    """
    events = classes.classify(standing_events(workspace, manifest, among))
    overrules = pl.col("kind") != "source"
    events = (
        events.with_columns(label="class")
        # A person's label that is no class still overrules the files.
        .filter(overrules | pl.col("label").is_not_null())
        .sort("article_id", maintain_order=True)
    )
    # Most articles have one label, and only the others' events need to be ranked.
    ids = pl.col("article_id")
    is_alone = ids.ne_missing(ids.shift()) & ids.ne_missing(ids.shift(-1))
    order = (ids, overrules, ~pl.col("is_outvoted"), "sequence", "position")
    contested = events.filter(~is_alone).sort(order, maintain_order=True)
    winners = contested.filter(ids.ne_missing(ids.shift(-1)))
    parents = parent_names(contested["label"].drop_nulls())
    bare = winners.filter(~overrules, pl.col(OTHERS).is_null()).select(ids, parent="label")
    finer = (
        contested.with_columns(parent=_parent("label", parents))
        .join(bare, on=["article_id", "parent"], how="semi", maintain_order="left")
        .drop("parent")
    )
    winners = (
        pl.concat([winners, finer]).unique("article_id", keep="last", maintain_order=True).sort(ids)
    )
    won = winners.filter(~overrules).select("article_id", won="label", also=OTHERS)
    rivals = (
        contested.join(won, on="article_id")
        .filter(
            pl.col("label") != pl.col("won"),
            pl.col("label").ne_missing(_parent("won", parents)),
            ~pl.col("label").is_in(pl.col("also")).fill_null(False),
        )
        .group_by("article_id")
        .agg(rivals=pl.col("label").unique().sort())
    )
    winners = winners.join(rivals, on="article_id", how="left", maintain_order="left")
    alone = events.filter(is_alone).with_columns(rivals=pl.lit(None, pl.List(pl.String)))
    found = alone.merge_sorted(winners, "article_id").drop_nulls("label")
    found = found.select(*_COLUMNS, OTHERS, "rivals")
    return found.with_columns(pl.col("rivals").fill_null([]))


def _parent(column: str, parents: dict[str, str]) -> pl.Expr:
    return pl.col(column).replace_strict(parents, default=None, return_dtype=pl.String)


def recorded_labels(workspace: Workspace, manifest: Manifest) -> set[str]:
    """Every label's spelling that was ever read, whether or not it still counts."""
    labels = tables.labels(workspace, manifest).select(pl.col("label").unique())
    return set(labels.drop_nulls().collect().to_series())


def standing_events(
    workspace: Workspace, manifest: Manifest, among: pl.Series | None = None
) -> pl.DataFrame:
    """The labels that are not withdrawn, and that no later event has taken back."""
    wanted = {} if among is None else {"article_id": among}
    if among is not None:
        # A database's row may have changed its text, and so its article, along with its label.
        ids = tables.stored(workspace, manifest, "labels", **wanted).select("row_id").drop_nulls()
        if len(row_ids := ids.collect(engine="streaming").to_series()):
            wanted["row_id"] = row_ids
    events = tables.labels(workspace, manifest, **wanted)
    if trusted := [batch.sequence for batch in manifest.batches if batch.authoritative]:
        is_trusted = pl.col("sequence").is_in(trusted)
        # An authoritative file also speaks where it only repeats another, once.
        said = tables.stored(workspace, manifest, "labels", **wanted).filter(is_trusted)
        is_first = pl.struct("key", "label").is_first_distinct()
        repeats = said.filter(is_first & pl.col("is_repeat") & ~pl.col("is_outvoted"))
        events = pl.concat([events, repeats.with_columns(tables.whole_path(workspace, "file"))])
        is_trusted &= pl.col("kind") == "source"
        events = events.with_columns(
            kind=pl.when(is_trusted).then(pl.lit("authoritative")).otherwise("kind")
        )
    is_wanted = pl.lit(True) if among is None else pl.col("article_id").is_in(among.implode())
    # A source's correction takes back nothing that an authoritative file said.
    row = pl.coalesce("row_id", "key")
    replaced_at = pl.when("replaces").then("sequence").max()
    replaced_at = (
        pl.when(pl.col("kind") == "authoritative")
        .then(replaced_at.over(row, "kind"))
        .otherwise(replaced_at.over(row))
    )
    return (
        events.filter(~pl.col("file_id").is_in(manifest.withdrawn))
        .filter(pl.col("sequence") >= replaced_at.fill_null(0))
        .filter(is_wanted, pl.col("label").is_not_null())
        .select(*_COLUMNS, "is_outvoted", pl.when(pl.col("labels").list.len() > 1).then("labels"))
        .collect()
    )


def unlabelled(
    workspace: Workspace, manifest: Manifest, articles: pl.DataFrame, labels: pl.DataFrame
) -> pl.LazyFrame:
    """The articles that have none of these effective labels, and are not withdrawn."""
    found = articles.lazy().join(labels.lazy(), on="article_id", how="anti")
    if not manifest.withdrawn:
        return found
    is_withdrawn = pl.col("file_id").is_in(manifest.withdrawn).all().over("article_id")
    return found.join(rows(workspace, manifest).filter(is_withdrawn), on="article_id", how="anti")
