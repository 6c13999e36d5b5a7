"""Format 2's label records as events, such that the same label counts for every article.

There the latest review or authoritative label won, and else the majority of the files, with ties
broken by a hash. A rewritten file replaced its own labels.
"""

from collections.abc import Mapping

import polars as pl

from newsbayes.fingerprint import fingerprint
from newsbayes.text.class_names import class_key, class_names

# Of ledger entries. When the same bytes are read again, the earlier reading was a misreading.
IS_LATEST = pl.col("sequence") == pl.col("sequence").max().over("source", "content")


def as_events(
    labels: pl.DataFrame, ledger: pl.DataFrame, rows: pl.DataFrame, mapping: Mapping[str, str]
) -> pl.DataFrame:
    """`rows` has the `key` of each row, with its `source`, `article_id` and `position`."""
    records = labels.join(_readings(ledger), on="sequence", maintain_order="left").with_row_index()
    for on in (["source", "article_id", "position"], ["source", "article_id"], ["article_id"]):
        keys = rows.unique(on, keep="last").select(*on, **{f"key{len(on)}": "key"})
        records = records.join(keys, on=on, how="left", maintain_order="left")
    of_row = pl.coalesce("key3", "key2", "key1", pl.lit("row:") + pl.col("article_id"))
    records = records.with_columns(key=pl.when(kind="review").then("article_id").otherwise(of_row))

    of_line = ("article_id", "source", "line")
    current = (
        records.filter(~pl.col("withdrawn"))
        .filter(pl.col("row_id").is_null() | pl.col("row_id").is_last_distinct())
        .filter(pl.col("origin") == pl.col("origin").max().over(of_line))
        .drop_nulls("label")
    )
    names = class_names(dict(current["label"].value_counts().iter_rows()), mapping)
    current = current.with_columns(
        name=pl.col("label").replace_strict(names, return_dtype=pl.String)
    )
    won = current.join(_winners(current), on=["article_id", "name"], nulls_equal=True)["index"]

    row = pl.coalesce("row_id", "key")
    is_current = pl.col("index").is_in(current["index"].implode())
    rewrites = pl.col("origin") > pl.col("origin").min().over(of_line)
    first_current = pl.when(is_current).then("sequence").min().over(row)
    # Another file's label of the same row must outlast a rewriting, as it did.
    is_harmless = pl.col("withdrawn") | (first_current >= pl.col("sequence")).fill_null(True)
    records = records.with_columns(
        replaces=pl.col("row_id").is_not_null() | (rewrites & is_harmless)
    )
    has_label = pl.col("label").is_not_null()
    stands = pl.col("replaces") & ~pl.col("withdrawn") & (is_current | ~has_label)
    replaced_at = pl.when(stands).then("sequence").max().over(row, "source")
    is_dead = ~is_current & ~pl.col("withdrawn") & (pl.col("sequence") >= replaced_at.fill_null(0))
    return (
        records.with_columns(is_repeat=is_dead & has_label)
        .filter(has_label | pl.col("replaces"))
        .with_columns(
            is_outvoted=pl.col("is_repeat") | (is_current & ~pl.col("index").is_in(won.implode())),
            labels=pl.when(has_label).then(pl.concat_list("label")),
        )
    )


def _readings(ledger: pl.DataFrame) -> pl.DataFrame:
    """A file with its appended lines was a `voter`, and its versions up to a rotation a `line`."""
    was_rotated = (pl.col("file") != pl.col("source")).last().over("version")
    ends_line = (was_rotated & pl.col("version").is_last_distinct()).cast(pl.Int64)
    # When a later reading of the same bytes was withdrawn, the one before it counted again.
    standing = pl.when(~pl.col("withdrawn")).then("sequence").max().over("source", "content")
    of_file = ("source", "line", "origin", "voter")
    return (
        ledger.with_columns(
            voter=pl.col("file_id").first().over("origin"),
            first_read=pl.col("sequence").min().over("source", "content"),
        )
        .with_columns(version=pl.col("first_read").min().over("origin"))
        .sort("version", "sequence")
        .with_columns(ends_line=ends_line)
        .with_columns(line=pl.col("ends_line").cum_sum().over("source") - pl.col("ends_line"))
        .filter(pl.col("is_latest") | (pl.col("sequence") == standing))
        .select(*of_file, "sequence", "first_read", "authoritative", "withdrawn")
    )


def _winners(current: pl.DataFrame) -> pl.DataFrame:
    """Each `article_id`, and the `name` of its class."""
    overrules = (pl.col("kind") != "source") | pl.col("authoritative")
    votes = current.filter(overrules | pl.col("name").is_not_null()).sort("first_read", "position")
    standing = pl.col("voter").n_unique().over("article_id", "name")
    votes = votes.with_columns(
        standing=pl.when(overrules).then(pl.int_range(pl.len())).otherwise(standing)
    )
    best = votes.filter(overrules == overrules.any().over("article_id"))
    best = best.filter(pl.col("standing") == pl.col("standing").max().over("article_id"))
    best = best.select("article_id", "name").unique()
    lots = [fingerprint(article, class_key(name or "")) for article, name in best.iter_rows()]
    return best.sort(pl.Series(lots, dtype=pl.String)).unique("article_id", keep="first")
