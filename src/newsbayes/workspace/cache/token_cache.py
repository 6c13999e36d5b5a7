"""The files that hold each shard's tokens, under a fingerprint of everything that shapes them."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Self

import polars as pl

from newsbayes import atomic
from newsbayes.fingerprint import fingerprint
from newsbayes.text.spec import TextSpec
from newsbayes.workspace.cache.files import DamagedCache, read_table, write_table
from newsbayes.workspace.folder import Workspace

TOKEN_COLUMNS = ("article_id", "text", "lengths", "tags")
SAMPLE = "sample"  # in place of a shard's name: the tokens of a recent run's sample

_LAYOUT = 2  # of the files here; a new number leaves the old ones to be cleared


@dataclass(frozen=True)
class TokenCache:
    """The tokens that one text spec gives the workspace's articles."""

    workspace: Workspace
    folder: Path
    spec_json: str  # on one line: Prefect would walk through a dictionary's words at every task

    @classmethod
    def of(cls, workspace: Workspace, spec: TextSpec) -> Self:
        name = fingerprint(_LAYOUT, spec.token_fingerprint())
        path = workspace.cache / "tokens" / name
        return cls(workspace, path, spec.model_dump_json(exclude={"stop_words"}))

    @property
    def spec(self) -> TextSpec:
        return _parse_spec(self.spec_json)

    def file(self, shard: str) -> Path:
        return self.folder / f"{shard}.parquet"

    def has(self, shard: str) -> bool:
        return self.file(shard).exists()

    def load(self, shard: str, columns: Sequence[str] | None = None) -> pl.DataFrame | None:
        """A shard's table, or None if its file is missing or damaged."""
        try:
            return read_table(self.file(shard), columns)
        except DamagedCache:
            return None

    def save(self, shard: str, tokens: pl.DataFrame) -> None:
        write_table(tokens, self.file(shard))

    def join(self, shards: Sequence[str], joined: str) -> None:
        """Gives a shard that is made of these, in this order, their tokens if all have some."""
        parts = [part for shard in shards if (part := self.load(shard)) is not None]
        if len(parts) == len(shards):
            self.save(joined, pl.concat(parts))


def drop_stale_tokens(workspace: Workspace, caches: Collection[TokenCache]) -> None:
    """Deletes every token cache but these, and in these the tokens of shards that are gone."""
    shards = [SAMPLE, *(shard.name for shard in workspace.manifest().articles)]
    needed = {path for cache in caches for path in (cache.folder, *map(cache.file, shards))}
    for pattern in ("tokens/*", "tokens/*/*"):
        for path in set(workspace.cache.glob(pattern)) - needed:
            atomic.remove(path)


def keep_tokens(workspace: Workspace, shard: str, rest: str, ids: pl.Series) -> None:
    """Gives the shard that holds the rest of another's articles their tokens, in every cache."""
    for path in list(workspace.cache.glob(f"tokens/*/{shard}.parquet")):
        with suppress(DamagedCache):
            tokens = read_table(path).filter(pl.col("article_id").is_in(ids.implode()))
            write_table(tokens, path.with_stem(rest))


def forget_shards(workspace: Workspace, shards: Collection[str]) -> None:
    """Deletes all that any cache holds of these shards' articles. The next run makes up for it.

    That is their tokens, the sample, and all counts, since those are sums over many shards.
    """
    for name in (SAMPLE, *shards):
        for path in list(workspace.cache.glob(f"tokens/*/{name}.parquet")):
            atomic.remove(path)
    for path in list(workspace.cache.glob(f"tokens/*/{atomic.UNFINISHED}*")):
        atomic.remove(path)
    for path in list(workspace.cache.glob("*")):
        if path.name not in ("tokens", "vectors"):  # vectors are erased one by one
            atomic.remove(path)


@lru_cache(maxsize=2)
def _parse_spec(text: str) -> TextSpec:
    return TextSpec.model_validate_json(text)
