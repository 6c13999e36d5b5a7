"""Reading what a manifest lists of the stored tables."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl

from newsbayes.fingerprint import fingerprint
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store.columns import ARTICLES, LABELS, LEDGER, SCHEMAS
from newsbayes.workspace.store.manifest import Manifest, Shard, Table
from newsbayes.workspace.store.parquet import scan, write

_AFTER_ALL_ROWS = 2**48
_ANSWERS_AT_ONCE = 1_000  # in one transaction, for which a new answer would have to wait

EDITOR = "editor://"
"""With an editor's name, the `file` of the answers that they gave at the desk."""

BATCH_ROWS = 25_000
"""The most rows that an ingest writes into one part."""

# As `article_text` joins them.
ARTICLE_TEXT = pl.concat_str(
    pl.col("title").replace("", None), pl.col("body").replace("", None),
    separator="\n", ignore_nulls=True,
).alias("text")  # fmt: skip

ARTICLE_CHARS = (pl.col("title").str.len_chars() + pl.col("body").str.len_chars()).cast(pl.Int64)


def stored_name(path: object) -> str:
    """A path as text, also when its name is not UTF-8, as after unzipping a Windows archive."""
    text = str(path)
    stored = text.encode(errors="surrogateescape").decode(errors="backslashreplace")
    return text if stored == text else stored  # a message keeps its code


def root_prefix(workspace: Workspace) -> str:
    """What a stored `file` inside the workspace goes without, so that the workspace can move."""
    return f"{stored_name(workspace.root)}/"


def ledger_name(workspace: Workspace, path: Path) -> str:
    """The name under which the ledger stores a file."""
    return stored_name(path).removeprefix(root_prefix(workspace))


def whole_name(workspace: Workspace, name: str) -> str:
    """A name from the ledger as an absolute path, as `whole_path` gives it."""
    return name if name.startswith("/") or "://" in name else root_prefix(workspace) + name


def articles(workspace: Workspace, manifest: Manifest) -> pl.LazyFrame:
    return scan([workspace.part("articles", shard.name) for shard in manifest.articles], ARTICLES)


def article_shards(workspace: Workspace, manifest: Manifest) -> pl.DataFrame:
    """Each article_id and the name of its `shard`, without reading any text."""
    sizes = np.array([shard.articles for shard in manifest.articles], np.int64)
    names = pl.Series("shard", [shard.name for shard in manifest.articles], dtype=pl.String)
    ids = articles(workspace, manifest).select("article_id").collect()
    return ids.with_columns(names.gather(np.repeat(np.arange(len(sizes)), sizes)))


def stored(workspace: Workspace, manifest: Manifest, table: Table) -> pl.LazyFrame:
    return scan_parts(workspace, table, manifest.names(table))


def scan_parts(workspace: Workspace, table: Table, names: Sequence[str]) -> pl.LazyFrame:
    return scan([workspace.part(table, name) for name in names], SCHEMAS[table])


def labels(workspace: Workspace, manifest: Manifest) -> pl.LazyFrame:
    """Every label event, withdrawn or not: those of the batches, then the editors' answers."""
    given = []
    for start in range(0, manifest.last_answer, _ANSWERS_AT_ONCE):
        end = min(start + _ANSWERS_AT_ONCE, manifest.last_answer)
        with workspace.database() as database:
            given += database.rows("answers", "id > ? AND id <= ? AND NOT is_undone", start, end)
    answers = [
        {
            **answer,
            "file": EDITOR + answer["editor"],
            "label": answer["labels"][0],
            "position": _AFTER_ALL_ROWS + answer["id"],
            "kind": "review",
            "recorded_at": datetime.fromisoformat(answer["recorded_at"]),
            "key": answer["article_id"],
            **dict.fromkeys(("replaces", "is_repeat", "is_outvoted"), False),
        }
        for answer in given
    ]
    events = stored(workspace, manifest, "labels").filter(~pl.col("is_repeat"))
    events = pl.concat([events, pl.LazyFrame(answers, LABELS)])
    return events.with_columns(whole_path(workspace, "file"))


def ledger(workspace: Workspace, manifest: Manifest) -> pl.LazyFrame:
    """The batches as a table, oldest first, with absolute paths."""
    columns = {name: [getattr(batch, name) for batch in manifest.batches] for name in LEDGER}
    return pl.LazyFrame(columns, LEDGER).with_columns(
        whole_path(workspace, "file"), whole_path(workspace, "source")
    )


def whole_path(workspace: Workspace, column: str) -> pl.Expr:
    """A column of stored names as absolute paths. The URL of a source stays as it is."""
    name = pl.col(column)
    is_whole = name.str.starts_with("/") | name.str.contains("://", literal=True)
    return pl.when(is_whole).then(name).otherwise(root_prefix(workspace) + name)


def write_shard(workspace: Workspace, table: pl.DataFrame, like: Path | None = None) -> Shard:
    """A new shard of these articles, which counts once a manifest lists it."""
    shard = Shard(
        name=fingerprint(table["article_id"].str.join().item()),
        articles=table.height,
        chars=table.select(ARTICLE_CHARS.sum()).item(),
    )
    write(table.select(ARTICLES.names()), workspace.part("articles", shard.name), like=like)
    return shard
