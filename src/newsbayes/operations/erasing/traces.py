"""Where an article's text gets to outside the tables: caches, models, reports and workbooks."""

import json
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import polars as pl

from newsbayes import atomic
from newsbayes.errors import DamagedFileError
from newsbayes.labels.draws import workbooks
from newsbayes.operations.erasing.quotations import Quotations
from newsbayes.operations.removal import is_among
from newsbayes.workspace.cache.token_cache import forget_shards
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store import parquet, tables
from newsbayes.workspace.store.manifest import Manifest
from newsbayes.workspace.store.writing import scratch

_PICTURES = (".png", ".npy")
_DAMAGE = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, DamagedFileError)


def quoting_reports(workspace: Workspace, quotations: Quotations) -> list[Path]:
    """The folders under reports/ in which any file quotes the texts."""
    return [
        folder
        for folder in sorted(workspace.reports.glob("*/*/"))
        if any(quotations.found_in(map(_text_of, filter(Path.is_file, folder.rglob("*")))))
    ]


def review_files(workspace: Workspace, ids: pl.Series) -> list[Path]:
    """The review files that we wrote and that hold any of these articles."""
    found = {*workspace.review.glob("*"), *workbooks(workspace)}
    return [
        path
        for path in sorted(filter(Path.is_file, found))
        if len(ids) and pl.Series([_text_of(path)]).str.contains_any(ids.to_list()).item()
    ]


def is_editable(workspace: Workspace, review_file: Path) -> bool:
    """Whether its rows can and may be removed. Nothing in the inbox is ours."""
    is_in_inbox = review_file.resolve().is_relative_to(workspace.inbox.resolve())
    is_workbook = review_file.suffix.lower() == ".xlsx" and zipfile.is_zipfile(review_file)
    return is_workbook and not is_in_inbox


def erase_from_models(
    workspace: Workspace, ids: pl.Series, texts: pl.Series, quotations: Quotations
) -> None:
    """Takes the articles out of the tables of all models, and of what was set aside.

    `texts` are normalised. The arrays hold only hashes and weights, and stay as they are.
    """
    for path, table in _loose_tables(workspace):
        if table is None:
            continue
        if not (cleared := _cleared(table, ids, texts, quotations)).equals(table):
            parquet.write(cleared, path)


def damaged_tables(workspace: Workspace) -> list[Path]:
    """The files that `erase_from_models` cannot read, and so leaves as they are."""
    return [path for path, table in _loose_tables(workspace) if table is None]


def erase_from_caches(workspace: Workspace, manifest: Manifest, ids: pl.Series) -> None:
    """Deletes all but the other shards' tokens, and the drafts that killed runs left anywhere."""
    touched = tables.article_shards(workspace, manifest).filter(is_among(ids))["shard"]
    cached = {path.stem for path in workspace.cache.glob("tokens/*/*")}
    forget_shards(workspace, cached - (set(manifest.names("articles")) - set(touched)))
    for top in set(workspace.root.glob("*")) - {workspace.inbox, scratch(workspace)}:
        for path in [top, *top.rglob(f"{atomic.UNFINISHED}*")]:
            if path.name.startswith(atomic.UNFINISHED):
                atomic.remove(path)


def erase_from_desk(workspace: Workspace, ids: pl.Series) -> None:
    """The articles' answers, turns and draws. The desk's index goes with the caches."""
    where = "article_id IN (SELECT value FROM json_each(?))"
    with workspace.database(write=True) as database:
        for table in ("answers", "turns", "desk_draws"):
            database.delete(table, where, json.dumps(ids.to_list()))


def _loose_tables(workspace: Workspace) -> Iterator[tuple[Path, pl.DataFrame | None]]:
    for folder in (*workspace.model_folders(), workspace.set_aside):
        for path in sorted(filter(Path.is_file, folder.rglob("*.parquet"))):
            table = None
            with suppress(*_DAMAGE):
                is_aside = folder == workspace.set_aside  # what is there may have no checksum
                table = pl.read_parquet(path.read_bytes()) if is_aside else parquet.read(path)
            yield path, table


def _cleared(
    table: pl.DataFrame, ids: pl.Series, texts: pl.Series, quotations: Quotations
) -> pl.DataFrame:
    if "article_id" in table.columns:
        return table.filter(~is_among(ids))
    if "excerpt" in table.columns:
        quotes = pl.Series(quotations.found_in(table["excerpt"]), dtype=pl.Boolean)
        return table.with_columns(pl.when(~quotes).then("excerpt"))
    if {"term", "df"} <= set(table.columns):
        return _without_own_terms(table, texts)
    return table


def _without_own_terms(vocabulary: pl.DataFrame, texts: pl.Series) -> pl.DataFrame:
    """The vocabulary without the spelling of terms that only these texts had, such as a name."""
    # A pair of words may skip punctuation, so each word is looked for alone.
    words = pl.col("term").str.split(" ")
    rare = vocabulary.filter(pl.col("df") <= len(texts)).select(words.explode()).to_series()
    if not (wanted := sorted(set(rare) - {None, ""})):
        return vocabulary
    found = texts.str.extract_many(wanted, overlapping=True).list.unique()
    counts = dict(found.explode().drop_nulls().value_counts().iter_rows())
    holding = pl.element().replace_strict(counts, default=0, return_dtype=pl.Int64)
    is_others_too = words.list.eval(holding).list.min() < pl.col("df")
    return vocabulary.with_columns(pl.when(is_others_too).then("term"))


def _text_of(path: Path) -> str:
    """All the text in a file. A damaged table or archive is taken as plain bytes."""
    if path.suffix in _PICTURES:
        return ""
    with suppress(*_DAMAGE, zipfile.BadZipFile):
        if path.suffix == ".parquet":
            return pl.read_parquet(path.read_bytes()).select(pl.exclude(pl.Binary)).write_ndjson()
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                return b"".join(map(archive.read, archive.namelist())).decode(errors="replace")
    return path.read_bytes().decode(errors="replace")
