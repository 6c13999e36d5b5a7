"""The parts that one ingest adds to the tables, written from its staged rows."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import partial

import polars as pl

from newsbayes.features.keys import ID_NUMBER
from newsbayes.fingerprint import fingerprint
from newsbayes.i18n import _
from newsbayes.intake.new_labels import classes_of, new_labels
from newsbayes.intake.new_rows import DIGEST, file_rows, keyed_rows
from newsbayes.intake.outcomes import outcomes
from newsbayes.intake.pruned_rows import pruned_rows
from newsbayes.intake.readings import Reading, previous_table, readings_table
from newsbayes.intake.staging import Staging
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store import parquet, tables
from newsbayes.workspace.store.columns import conformed
from newsbayes.workspace.store.manifest import Manifest, Shard, Table
from newsbayes.workspace.store.rows import held_by

COUNTS = ("rows_read", "added", "updated", "duplicates", "rejected", "labelled")


@dataclass
class Intake:
    """What an ingest stored. It counts once its manifest is committed."""

    manifest: Manifest
    reasons: Counter[tuple[int, str]] = field(default_factory=Counter)
    """The rejected rows, by their batch and reason."""
    stale: dict[int, int] = field(default_factory=dict)

    def add(self, workspace: Workspace, table: Table, rows: pl.DataFrame) -> None:
        """Writes the rows as one more part of the table."""
        if rows.height:
            names = self.manifest.names(table)
            name = fingerprint(self.manifest.last_sequence, len(names))
            parquet.write(conformed(rows, table), workspace.part(table, name))
            self.update(**{table: (*names, name)})

    def update(self, **changes: object) -> None:
        self.manifest = self.manifest.model_copy(update=changes)


def store_staged(
    workspace: Workspace,
    before: Manifest,
    staging: Staging,
    readings: Sequence[Reading],
    databases: Collection[str],
    on_labelled: Callable[[Shard], None],
) -> Intake:
    intake = Intake(before)
    if not readings:
        return intake
    new = [batch for reading in readings for batch in reading.batches]
    intake.update(batches=(*before.batches, *new))
    about = pl.DataFrame(
        [(batch.sequence, batch.file, batch.file_id) for batch in new],
        ["sequence", "file", "file_id"],
        orient="row",
    ).with_columns(
        **dict.fromkeys(("ingested_at", "recorded_at", "rejected_at"), new[0].ingested_at)
    )
    verdicts, intake.stale = _verdicts(workspace, before, staging, readings, databases)
    unknown = pl.lit(_("not in this workspace: no stored article has this article_id"))
    counts = Counter[tuple[int, str]]()
    for staged in staging.batches():
        own = verdicts.filter(
            pl.col("index").is_between(staged["index"].min(), staged["index"].max())
        )
        rows = staged.rename({"row_id": "keyed"}).join(own, "index", "left", maintain_order="left")
        rows = rows.with_columns(pl.col("outcome").fill_null("rejected"))
        rows = rows.join(about, on="sequence", maintain_order="left")
        good, bad = rows.filter(pl.col("outcome") != "rejected"), rows.filter(outcome="rejected")
        if (added := good.filter(outcome="added")).height:
            shard = tables.write_shard(workspace, added)
            intake.update(articles=(*intake.manifest.articles, shard))
            if added["label"].count():
                on_labelled(shard)
        intake.add(workspace, "rows", good.filter("is_changed"))
        intake.add(workspace, "repeats", good.filter(~pl.col("is_changed")))
        labels = good.drop_nulls("replaces").with_columns(
            kind=pl.when("is_review").then(pl.lit("review")).otherwise(pl.lit("source")),
            row_id=pl.when(pl.col("keyed").is_not_null()).then("row_id"),
            is_outvoted=False,
        )
        intake.add(workspace, "labels", labels)
        bad = bad.with_columns(pl.col("reason").fill_null(unknown))
        intake.add(workspace, "rejected", bad)
        for table, name in ((rows, "rows_read"), (good.drop_nulls("label"), "labelled")):
            counts += _counts(table.with_columns(outcome=pl.lit(name)), "outcome")
        counts += _counts(rows, "outcome")
        intake.reasons += _counts(bad, "reason")

    replacing = [reading for reading in readings if reading.how in ("replaced", "again")]
    replaced = {sequence for reading in replacing for sequence in reading.previous}
    olds = (
        b.model_copy(update={"replaced": True}) if b.sequence in replaced else b
        for b in before.batches
    )
    new = [b.model_copy(update={name: counts[b.sequence, name] for name in COUNTS}) for b in new]
    withdrawn = (*before.withdrawn, *(batch.file_id for batch in new if batch.withdrawn))
    intake.update(batches=(*olds, *new), withdrawn=withdrawn)
    if replacing:
        taken_back = _taken_back(workspace, intake.manifest, replacing).join(about, on="sequence")
        intake.add(workspace, "labels", taken_back)
    return intake


def _verdicts(
    workspace: Workspace,
    before: Manifest,
    staging: Staging,
    readings: Sequence[Reading],
    databases: Collection[str],
) -> tuple[pl.DataFrame, dict[int, int]]:
    """By its `index`, what each staged row does to the articles, the rows and the labels."""
    is_keyed = pl.col("row_id").is_not_null()
    pruned = pruned_rows(workspace, before, staging.scan())
    said = (
        staging.scan()
        .drop_nulls("key")
        .filter(~pl.col("index").is_in(pruned.implode()))
        .select(
            *("index", "sequence", "row_id", "key", "member", "label", "labels", "is_review"),
            pl.when(is_keyed).then(pl.col("source_id", "article_id")),
            article=ID_NUMBER,
            hashed=pl.col("article_id").hash(),
            digest=DIGEST,
            is_named=pl.coalesce("source_id", "url").is_not_null() & ~pl.col("is_review"),
        )
        .sort("index")
        .collect(engine="streaming")
    )
    said = said.with_columns(classes_of(said["labels"]), main=classes_of(said["label"]))
    said = said.drop("label", "labels")
    said = said.join(readings_table(readings), on="sequence", maintain_order="left")
    stored = partial(tables.stored, workspace, before, "labels")
    of_files = said.filter(~is_keyed)
    previous = previous_table(readings).join(of_files, on="reading", how="semi")
    labels = new_labels(of_files, stored, previous)
    of_files = of_files.filter(~pl.col("is_review"))
    rows = file_rows(workspace, before, of_files, labels, databases)
    rows = rows.join(labels.records, on="index", how="full", coalesce=True)
    # One more row with the same text and label, such as an appended line, has a label of its own.
    found = [rows.with_columns(pl.col("is_repeat") & ~pl.col("is_new").fill_null(False))]
    if (keyed := said.filter(is_keyed)).height:
        found.append(
            keyed_rows(workspace, before, keyed, databases)
            .with_columns(is_repeat=~pl.col("relabels"), replaces=pl.when("relabels").then(True))
            .drop("relabels")
        )
    verdicts = said.select("index", "article", "main", "is_review").join(
        pl.concat(found, how="diagonal"), on="index", how="left", maintain_order="left"
    )
    verdicts = verdicts.with_columns(pl.col("is_repeat").fill_null(True))
    verdicts = verdicts.with_columns(outcomes(workspace, before, verdicts, said["hashed"]))
    known = pruned.to_frame().select("index", outcome=pl.lit("duplicates"))
    verdicts = pl.concat([verdicts.drop("article", "main", "is_review"), known], how="diagonal")
    return verdicts, labels.stale


def _taken_back(workspace: Workspace, after: Manifest, readings: Sequence[Reading]) -> pl.DataFrame:
    """Events that take back the labels of the rows which only replaced batches held."""
    standing = held_by(workspace, after, [b.sequence for b in after.batches if not b.replaced])
    keys = tables.stored(workspace, after, "rows").join(standing, on="row_id", how="semi")
    # An event of a withdrawn batch would take nothing back.
    heirs = {
        reading.number: min(reading.batches, key=lambda batch: batch.withdrawn).sequence
        for reading in readings
    }
    return (
        tables.stored(workspace, after, "labels")
        .filter(kind="source")
        .drop_nulls("label")
        .join(previous_table(readings).lazy(), on="sequence")
        .join(keys, on="key", how="anti")
        .select("article_id", "key", "kind", sequence=pl.col("reading").replace_strict(heirs))
        .unique()
        .sort("sequence", "key")
        .with_columns(replaces=True, is_repeat=False, is_outvoted=False)
        .collect()
    )


def _counts(rows: pl.DataFrame, column: str) -> Counter[tuple[int, str]]:
    groups = rows.group_by("sequence", column, maintain_order=True).len().iter_rows()
    return Counter({(sequence, value): count for sequence, value, count in groups})
