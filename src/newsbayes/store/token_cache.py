"""Each shard's tokens, kept under a fingerprint of everything that shapes them."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Self

import polars as pl

from newsbayes import atomic
from newsbayes.features.sketches import sketch_column
from newsbayes.fingerprint import fingerprint
from newsbayes.store import tables
from newsbayes.store.workspace import Workspace
from newsbayes.text.spec import TextSpec
from newsbayes.text.tokens import segment

TOKEN_COLUMNS = ("article_id", "text", "lengths", "tags")

_LAYOUT = 1  # of the files here; a new number leaves the old ones to be cleared


@dataclass(frozen=True)
class TokenCache:
    """Two paths, so that it travels lightly: workers read the dictionary from the folder."""

    workspace: Workspace
    folder: Path

    @classmethod
    def of(cls, workspace: Workspace, spec: TextSpec) -> Self:
        name = fingerprint(_LAYOUT, spec.token_fingerprint())
        cache = cls(workspace, workspace.cache / "tokens" / name)
        if not (path := cache.folder / "spec.json").exists():
            atomic.write_text(path, spec.model_dump_json(exclude={"stop_words"}))
        return cache

    def file(self, shard: str) -> Path:
        return self.folder / f"{shard}.parquet"

    def fill(self, shard: str) -> int:
        """Segments a shard, and returns the number of its articles."""
        articles = tables.read(self.workspace.part("articles", shard))
        texts = articles.select(tables.ARTICLE_TEXT).to_series().to_list()
        tokens = sketched(segment(texts, _read_spec(self.folder)))
        tables.write(tokens.with_columns(articles["article_id"]), self.file(shard))
        return tokens.height

    def read(self, shard: str) -> pl.DataFrame:
        return tables.read(self.file(shard), TOKEN_COLUMNS)


def sketched(tokens: pl.DataFrame) -> pl.DataFrame:
    """Adds what folds are made from: `chars` and `sketch`."""
    return tokens.with_columns(sketch_column(tokens), chars=pl.col("text").str.len_chars())


@lru_cache(maxsize=2)
def _read_spec(folder: Path) -> TextSpec:
    return TextSpec.model_validate_json((folder / "spec.json").read_bytes())
