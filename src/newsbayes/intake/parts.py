"""The parts that one ingest adds to the tables, written from its staged rows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime

import polars as pl

from newsbayes.fingerprint import fingerprint
from newsbayes.intake.outcomes import Outcomes, RowNumbers
from newsbayes.intake.readings import Reading
from newsbayes.intake.staging import Staging
from newsbayes.workspace import tables
from newsbayes.workspace.folder import Manifest, Shard, Table, Workspace

OUTCOMES = ("added", "updated", "duplicates", "rejected")

_KEY_CHARS = 24
_DELIVERED = ("article_id", "source_id", "url", "published_at", "label", "cells")


@dataclass
class Intake:
    """What an ingest stored. The counts are by a reading's sequence and an outcome or reason."""

    manifest: Manifest
    counts: Counter[tuple[int, str]] = field(default_factory=Counter)
    reasons: Counter[tuple[int, str]] = field(default_factory=Counter)
    relabels: list[pl.DataFrame] = field(default_factory=list)
    """The article_id, label and sequence of rows that gave an earlier article another label."""

    def total(self, outcome: str) -> int:
        return sum(count for (_, name), count in self.counts.items() if name == outcome)


def store_staged(
    workspace: Workspace, before: Manifest, staging: Staging, readings: Sequence[Reading]
) -> Intake:
    """What was stored of the staged rows. It counts once its manifest is committed."""
    intake = Intake(before)
    if not readings:
        return intake
    last_sequence = max(reading.sequence for reading in readings)
    entries = ledger_entries(readings).with_columns(ingested_at=datetime.now(UTC))
    shards: list[Shard] = []
    parts: dict[Table, list[str]] = {"rows": [], "labels": [], "rejected": [], "ledger": []}

    def write(table: Table, name: str, rows: pl.DataFrame) -> None:
        if rows.height:
            tables.write(rows.select(tables.SCHEMAS[table].names()), workspace.part(table, name))
            parts[table].append(name)

    for number, batch in enumerate(_judged(workspace, before, staging, entries)):
        name = fingerprint(last_sequence, number)
        is_good = pl.col("outcome") != "rejected"
        good, bad = batch.filter(is_good), batch.filter(~is_good)
        if (new := good.filter(outcome="added")).height:
            shards.append(tables.write_shard(workspace, new))
        write("rows", name, good.filter(~pl.col("is_review"), ~pl.col("is_unchanged")))
        write("labels", name, _labels(good))
        write("rejected", name, bad.with_columns(rejected_at="ingested_at"))
        labelled = good.drop_nulls("label").with_columns(outcome=pl.lit("labelled"))
        intake.counts += _counts(batch, "outcome") + _counts(labelled, "outcome")
        intake.reasons += _counts(bad, "reason")
        relabels = good.filter("was_stored", ~pl.col("is_review"), outcome="updated")
        intake.relabels.append(relabels.select("article_id", "label", "sequence"))

    counts = [
        pl.Series(outcome, [intake.counts[reading.sequence, outcome] for reading in readings])
        for outcome in (*OUTCOMES, "labelled")
    ]
    ledger = entries.with_columns(counts).with_columns(rows_read=pl.sum_horizontal(OUTCOMES))
    write("ledger", fingerprint(last_sequence), ledger)
    listed: dict[str, object] = {
        table: (*before.names(table), *names) for table, names in parts.items()
    }
    intake.manifest = before.model_copy(
        update={**listed, "articles": (*before.articles, *shards), "last_sequence": last_sequence}
    )
    return intake


def ledger_entries(readings: Sequence[Reading]) -> pl.DataFrame:
    schema = {column.name: tables.LEDGER[column.name] for column in fields(Reading)}
    columns = {name: [getattr(reading, name) for reading in readings] for name in schema}
    return pl.DataFrame(columns, schema=schema)


def _judged(
    workspace: Workspace, before: Manifest, staging: Staging, entries: pl.DataFrame
) -> Iterator[pl.DataFrame]:
    """The staged batches, each row with its reading, its `outcome` and its final `row_id`.

    A row `is_known` if one with its id is stored, and `is_unchanged` if that one is the same.
    """
    columns = ("sequence", "source", "content", "origin")
    ledger = tables.stored_ledger(workspace, before).select(columns).collect()
    readings = entries.select(
        *("sequence", "file", "file_id", "ingested_at"),
        read_before=pl.col("source").is_in(ledger["source"].implode()),
        continues=pl.col("origin") <= before.last_sequence,
    )
    standing = pl.concat([ledger, entries.select(columns)]).filter(tables.IS_LATEST_READING)
    stored = _stored_rows(workspace, before, standing, staging, readings.filter("read_before"))
    repeats = stored.group_by(row_id=pl.col("row_id").str.head(_KEY_CHARS)).len("earlier")
    outcomes, numbers = Outcomes.against(workspace, before), RowNumbers()
    for staged in staging.batches():
        batch = outcomes.of(staged).join(readings, on="sequence", maintain_order="left")
        batch = batch.join(repeats, on="row_id", how="left", maintain_order="left")
        follows = pl.col("continues") & ~pl.col("is_keyed")
        earlier = batch.select(pl.when(follows).then("earlier").fill_null(0)).to_series()
        numbered = numbers.row_ids(batch["row_id"], earlier)
        # A keyed row that comes twice in one ingest is a change, whatever was stored before.
        is_first = ~pl.col("is_keyed") | (numbered == pl.col("row_id"))
        batch = batch.with_columns(
            row_id=pl.when("is_keyed").then("row_id").otherwise(numbered), is_first=is_first
        ).join(stored, on="row_id", how="left", maintain_order="left")
        yield batch.with_columns(
            is_known=pl.col("digest").is_not_null() | ~pl.col("is_first"),
            is_unchanged=pl.col("is_first") & pl.col("digest").eq_missing(_digest()),
        )


def _stored_rows(
    workspace: Workspace,
    before: Manifest,
    standing: pl.DataFrame,
    staging: Staging,
    returning: pl.DataFrame,
) -> pl.DataFrame:
    """The `row_id` and `digest` of the stored rows that share a key with a staged one."""
    if returning.is_empty():
        return pl.DataFrame(schema={"row_id": pl.String, "digest": pl.UInt64})
    staged = staging.scan().filter(pl.col("sequence").is_in(returning["sequence"].implode()))
    keys = staged.select("row_id").collect().to_series()
    return (
        tables.stored(workspace, before, "rows")
        .filter(pl.col("row_id").str.head(_KEY_CHARS).is_in(keys.implode()))
        .filter(pl.col("sequence").is_in(standing["sequence"].implode()))
        .select("row_id", digest=_digest())
        .collect(engine="streaming")
        .unique("row_id", keep="last")
    )


def _digest() -> pl.Expr:
    """A hash of what a row says. It is never stored, so it may change between versions."""
    return pl.struct(_DELIVERED).hash()


def _labels(good: pl.DataFrame) -> pl.DataFrame:
    """The records for labels/. One without a label takes back what its file or row said before."""
    has_label = pl.col("label").is_not_null()
    of_keyed = ~pl.col("is_unchanged") & (has_label | pl.col("is_known"))
    of_file = has_label | (pl.col("read_before") & ~pl.col("continues"))
    # Appended to a rewritten file, a row may also take back a label of the version before.
    of_file |= pl.col("continues") & pl.col("was_stored")
    return good.filter(pl.when("is_keyed").then(of_keyed).otherwise(of_file)).with_columns(
        kind=pl.when("is_review").then(pl.lit("review")).otherwise(pl.lit("source")),
        recorded_at="ingested_at",
        row_id=pl.when("is_keyed").then("row_id"),
    )


def _counts(batch: pl.DataFrame, column: str) -> Counter[tuple[int, str]]:
    groups = batch.group_by("sequence", column, maintain_order=True).len().iter_rows()
    return Counter({(sequence, value): count for sequence, value, count in groups})
