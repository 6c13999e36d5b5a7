"""Reading what a manifest lists of the stored tables."""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from newsbayes.fingerprint import fingerprint
from newsbayes.workspace.cache.lookup import matching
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


def articles(workspace: Workspace, manifest: Manifest, **wanted: pl.Series) -> pl.LazyFrame:
    shards = workspace.parts(manifest, "articles")
    files, is_wanted = matching(workspace, shards, wanted, key="article_id")
    return scan(files, ARTICLES).filter(is_wanted)


def article_shards(
    workspace: Workspace,
    manifest: Manifest,
    among: pl.Series | None = None,
    *,
    also: Sequence[str] = (),
) -> pl.DataFrame:
    """Each article_id, or some, and the name of its `shard`, without reading any text."""
    wanted = {} if among is None else {"article_id": among}
    files, is_wanted = matching(
        workspace, workspace.parts(manifest, "articles"), wanted, "article_id"
    )
    counts = {shard.name: shard.articles for shard in manifest.articles}
    sizes = np.array([counts[file.stem] for file in files], np.int64)
    names = pl.Series("shard", [file.stem for file in files], dtype=pl.String)
    ids = scan(files, ARTICLES).select("article_id", *also).collect()
    return ids.with_columns(names.gather(np.repeat(np.arange(len(sizes)), sizes))).filter(is_wanted)


def stored(
    workspace: Workspace, manifest: Manifest, table: Table, **wanted: pl.Series
) -> pl.LazyFrame:
    """All its records or, found by their index, those with a wanted value in any such column."""
    files, is_wanted = matching(workspace, workspace.parts(manifest, table), wanted)
    return scan(files, SCHEMAS[table]).filter(is_wanted)


def scan_parts(workspace: Workspace, table: Table, names: Sequence[str]) -> pl.LazyFrame:
    return scan([workspace.part(table, name) for name in names], SCHEMAS[table])


def labels(workspace: Workspace, manifest: Manifest, **wanted: pl.Series) -> pl.LazyFrame:
    """The label events, withdrawn or not: those of the batches, then the editors' answers."""
    given = _answers(workspace, manifest, wanted.get("article_id") if len(wanted) == 1 else None)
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
    events = stored(workspace, manifest, "labels", **wanted).filter(~pl.col("is_repeat"))
    _files, is_wanted = matching(workspace, [], wanted)
    events = pl.concat([events, pl.LazyFrame(answers, LABELS).filter(is_wanted)])
    return events.with_columns(whole_path(workspace, "file"))


def _answers(
    workspace: Workspace, manifest: Manifest, among: pl.Series | None
) -> Iterator[dict[str, Any]]:
    """Those that are not undone. A few articles' are found by the database's index."""
    where, values = "id > ? AND id <= ? AND NOT is_undone", []
    if among is not None and len(among) < manifest.last_answer:
        where += " AND article_id IN (SELECT value FROM json_each(?))"
        values.append(json.dumps(among.to_list()))
    for start in range(0, manifest.last_answer, _ANSWERS_AT_ONCE):
        end = min(start + _ANSWERS_AT_ONCE, manifest.last_answer)
        with workspace.database() as database:
            found = database.rows("answers", where, start, end, *values)
        yield from found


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
