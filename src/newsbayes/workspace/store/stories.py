"""stories/: each article's story, and the marks by which its reprints are found. It holds no text.

A story is an article and its reprints. The files list the articles in the order of their arrival.
"""

from collections.abc import Collection, Iterator
from pathlib import Path

import polars as pl

from newsbayes.features.sketches import sketch_column
from newsbayes.features.stories import (
    MARKS,
    band_values,
    key_values,
    originals,
    related,
    story_marks,
)
from newsbayes.fingerprint import fingerprint
from newsbayes.text.normalise import normalise
from newsbayes.workspace.cache.lookup import hashed, holding, matching
from newsbayes.workspace.cache.token_cache import TokenCache
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store import parquet, tables

_INDEX = pl.Schema({"article_id": pl.String(), "story_id": pl.String(), **MARKS})
_FILE_ROWS = 50_000  # the last file takes new articles until it has this many


def story_files(workspace: Workspace) -> list[Path]:
    """Oldest first."""
    return sorted(workspace.stories.glob("[0-9]" * 8 + ".parquet"))


def stories(workspace: Workspace, **wanted: pl.Series) -> pl.DataFrame:
    """The `article_id` and `story_id` of the articles that `assign_stories` has seen.

    It takes no lock and reads no text.
    """
    files, is_wanted = matching(workspace, story_files(workspace), wanted, key="article_id")
    return parquet.scan(files, _INDEX).filter(is_wanted).select("article_id", "story_id").collect()


def assign_stories(
    workspace: Workspace, cache: TokenCache | None = None, shards: Collection[str] | None = None
) -> int:
    """Gives a story to each article without one, of these shards or of all, and counts them.

    With a cache, what segmenting has worked out is not worked out again.
    """
    with workspace.lock("stories"):
        manifest = workspace.manifest()
        chosen = tuple(s for s in manifest.articles if shards is None or s.name in shards)
        articles = tables.article_shards(
            workspace, manifest.model_copy(update={"articles": chosen})
        )
        known = stories(workspace, article_id=articles["article_id"])
        new = articles.join(known, on="article_id", how="anti", maintain_order="left")
        for marks in _marked(workspace, new, cache):
            _append(workspace, marks)
    return new.height


def _marked(
    workspace: Workspace, new: pl.DataFrame, cache: TokenCache | None
) -> Iterator[pl.DataFrame]:
    """The articles' ids and marks, in lots of about a file's size."""
    lot: list[pl.DataFrame] = []
    for (shard,), ids in new.group_by("shard", maintain_order=True):
        is_new = pl.col("article_id").is_in(ids["article_id"].implode())
        if cache and (held := cache.load(shard, ["article_id", "text", "sketch"])) is not None:
            table = held.filter(is_new)
        else:
            stored = tables.scan_parts(workspace, "articles", [shard]).filter(is_new)
            table = stored.select("article_id", tables.ARTICLE_TEXT).collect()
            table = table.with_columns(pl.Series("text", list(map(normalise, table["text"]))))
            table = table.with_columns(sketch_column(table))
        lot.append(table.select("article_id").hstack(story_marks(table)))
        if sum(map(len, lot)) >= _FILE_ROWS:
            yield pl.concat(lot)
            lot = []
    if lot:
        yield pl.concat(lot)


def _append(workspace: Workspace, new: pl.DataFrame) -> None:
    files = story_files(workspace)
    by_key = holding(workspace, files, "keys", hashed(key_values(new)))
    by_band = holding(workspace, files, "bands", hashed(band_values(new)))
    near = (
        related(parquet.scan([file], _INDEX), new, by_sketch=file in by_band)
        for file in sorted({*by_key, *by_band})
    )
    known = pl.concat([_INDEX.to_frame(), *near], how="diagonal")
    own = pl.Series("story_id", [fingerprint("story", article) for article in new["article_id"]])
    both = pl.concat([known, new.with_columns(own).select(_INDEX.names())])
    found = both["story_id"].gather(originals(both, known.height))
    added = both.with_columns(found).tail(new.height)
    number = int(files[-1].stem) + 1 if files else 0
    if files and (last := parquet.read(files[-1])).height < _FILE_ROWS:
        added, number = pl.concat([last, added]), number - 1
    parquet.write(added, workspace.stories / f"{number:08}.parquet")
