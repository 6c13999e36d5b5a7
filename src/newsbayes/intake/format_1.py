"""What format 1 lacks: some columns of the labels and the ledger, and the table of rows."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from newsbayes.fingerprint import fingerprint, row_key
from newsbayes.intake.digests import digest, stamp_of
from newsbayes.intake.outcomes import RowNumbers
from newsbayes.intake.parts import ledger_entries
from newsbayes.intake.readings import Reading
from newsbayes.intake.staging import BATCH_ROWS, Staging
from newsbayes.workspace import tables
from newsbayes.workspace.folder import FORMAT_VERSION, Manifest, Workspace
from newsbayes.workspace.writing import scratch


def with_new_columns(workspace: Workspace, before: Manifest) -> Manifest:
    """The manifest with new parts of the labels and the ledger, which have every column."""
    labels = []
    for name in before.labels:
        labels.append(fingerprint("format 2", name))
        part = tables.scan_parts(workspace, "labels", [name])
        tables.write(part.collect(), workspace.part("labels", labels[-1]))
    # Format 1 wrote a time past 2262 in a wider type, after which its parts could not be joined.
    stamp = (pl.col("modified_ns").cast(pl.Int128) % 2**63).cast(pl.Int64)
    parts = [tables.read(path).with_columns(stamp) for path in workspace.parts(before, "ledger")]
    ledger = pl.concat([pl.DataFrame(schema=tables.LEDGER), *parts], how="diagonal_relaxed")
    ledger = ledger.with_columns(source="file", origin="sequence", reader_version=1)
    manifest = before.model_copy(update={"labels": tuple(labels)})
    return _with_ledger(workspace, manifest, ledger)


@contextmanager
def file_as_it_was(workspace: Workspace, reading: Reading) -> Iterator[Path | None]:
    """A file with the bytes of this reading, or None if they are gone."""
    path, size_bytes = workspace.inside(reading.file), reading.size_bytes
    stamp = stamp_of(path)
    if stamp == (size_bytes, reading.modified_ns):
        yield path
    elif not stamp or digest(path, 0, size_bytes).content != reading.content:
        yield None
    elif stamp.size_bytes == size_bytes:
        yield path
    else:
        # The names of the file and its folder may give the label.
        copy = scratch(workspace) / "grown" / path.parent.name / path.name
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
        os.truncate(copy, size_bytes)
        yield copy
        copy.unlink()


def with_rows(
    workspace: Workspace, manifest: Manifest, staging: Staging, recovered: Sequence[Reading]
) -> Manifest:
    """The manifest of format 2: the staged rows, and a bare row for each article without one."""
    stored = tables.articles(workspace, manifest).select("article_id").collect().to_series()
    names: list[str] = []
    covered, numbers = [stored.clear()], RowNumbers()

    def write(rows: pl.DataFrame) -> None:
        if rows.height:
            names.append(fingerprint("format 2", len(names)))
            tables.write(rows.select(tables.ROWS.names()), workspace.part("rows", names[-1]))

    ordered = stored.sort()
    for batch in staging.batches():
        rows = batch.drop_nulls("row_id")
        rows = rows.with_columns(row_id=numbers.row_ids(rows["row_id"]))
        if len(ordered):
            places = ordered.search_sorted(rows["article_id"]).clip(upper_bound=len(ordered) - 1)
            rows = rows.filter(ordered.gather(places) == rows["article_id"])
            covered.append(rows["article_id"])
            write(rows)
    found = [reading.sequence for reading in recovered]
    for rows in _bare_rows(workspace, manifest, pl.concat(covered), found).iter_slices(BATCH_ROWS):
        write(rows)
    ledger = tables.stored(workspace, manifest, "ledger").collect()
    bookmarks = ledger_entries(recovered).select("sequence", "bookmark", "checksum")
    manifest = _with_ledger(workspace, manifest, ledger.update(bookmarks, on="sequence"))
    return manifest.model_copy(update={"rows": tuple(names), "format_version": FORMAT_VERSION})


def _bare_rows(
    workspace: Workspace, manifest: Manifest, covered: pl.Series, recovered: Sequence[int]
) -> pl.DataFrame:
    """Rows without columns of their own, for the articles whose files are gone.

    An article's first label names the reading that brought it. Without one, that follows from the
    order in which its run added articles.
    """
    ledger = tables.stored(workspace, manifest, "ledger").sort("sequence")
    ledger = ledger.with_columns(latest=pl.col("sequence").max().over("source", "content"))
    shares = ledger.filter(pl.col("added") > 0).select(
        "ingested_at",
        counted="sequence",
        nth=(pl.col("added").cum_sum() - pl.col("added")).over("ingested_at"),
    )
    labels = tables.stored(workspace, manifest, "labels").filter(kind="source")
    labels = labels.sort("sequence", "position").unique("article_id", keep="first")
    has_own_label = pl.col("recorded_at") == pl.col("ingested_at")
    bare = (
        tables.articles(workspace, manifest)
        .drop("title", "body")
        .with_columns(nth=pl.int_range(pl.len()).over("ingested_at"))
        .filter(~pl.col("article_id").is_in(covered.implode()))
        .sort("nth")
        .join_asof(shares.sort("nth"), on="nth", by="ingested_at", check_sortedness=False)
        .join(labels.drop("row_id"), on="article_id", how="left")
        .with_columns(
            pl.when(has_own_label).then(pl.col("sequence", "member", "position", "label"))
        )
        .with_columns(sequence=pl.coalesce("sequence", "counted"))
        .join(ledger.select("sequence", "latest", "source"), on="sequence")
        # What a replaced reading made of a file was a misreading, and the right rows are staged.
        .filter((pl.col("sequence") == pl.col("latest")) | ~pl.col("latest").is_in(recovered))
        .sort("latest", "nth")
        .collect()
    )
    known_by = bare.select("source", "member", "source_id", "url", "published_at", "article_id")
    keys = [
        row_key(source, member, source_id or url or published_at, article)
        for source, member, source_id, url, published_at, article in known_by.iter_rows()
    ]
    return bare.with_columns(
        row_id=pl.Series(keys, dtype=pl.String),
        sequence="latest",
        cells=pl.lit("{}"),
        title_cell=pl.lit(None, pl.String),
        body_cell=pl.lit(None, pl.String),
    )


def _with_ledger(workspace: Workspace, manifest: Manifest, ledger: pl.DataFrame) -> Manifest:
    if ledger.is_empty():
        return manifest
    name = fingerprint("format 2", manifest.ledger)
    ledger = ledger.sort("sequence").select(tables.LEDGER.names()).cast(tables.LEDGER)
    tables.write(ledger, workspace.part("ledger", name))
    return manifest.model_copy(update={"ledger": (name,)})
