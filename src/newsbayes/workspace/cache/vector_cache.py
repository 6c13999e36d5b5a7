"""The encoder's vectors of stored articles, by `article_id`. Each new batch is one file."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import polars as pl

from newsbayes import atomic
from newsbayes.fingerprint import fingerprint
from newsbayes.models.encoder.weights import Encoder, EncoderSpec, Vectors
from newsbayes.text.spec import TextSpec
from newsbayes.workspace.cache.files import DamagedCache, read_table, write_table

VECTORS = "vectors"  # the folder in the cache

_LAYOUT = 1
_FULL_FILE = 4_000  # articles; smaller files are merged


@dataclass(frozen=True)
class CachedEncoder(Encoder):
    """An encoder that reads no stored article twice. Texts without an `article_id` are not kept."""

    folder: Path
    keeps: bool
    """Whether it adds to the cache, which only a run that holds off `erase` may do."""

    @classmethod
    def of(cls, cache: Path, spec: EncoderSpec, text: TextSpec, *, keeps: bool) -> Self:
        name = fingerprint(_LAYOUT, spec.sha256, spec.layers, spec.tokens, text.normaliser)
        return cls(spec, cache / VECTORS / name, keeps)

    def lacking(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Those of the rows whose `article_id` has no vector yet."""
        for _path, ids in _files(self.folder):
            rows = rows.filter(~pl.col("article_id").is_in(ids.implode()))
        return rows

    def add(self, tokens: pl.DataFrame) -> pl.DataFrame:
        """The `article_id` and `vector` of these articles, made anew."""
        made = tokens.select("article_id", vector=pl.Series(super().vectors(tokens).view("u2")))
        if self.keeps:
            _write(made, self.folder)
        return made

    def vectors(self, tokens: pl.DataFrame) -> Vectors:
        if "article_id" not in tokens:
            return super().vectors(tokens)
        wanted, parts = tokens.select("article_id", "text").unique("article_id"), []
        for path, ids in _files(self.folder):
            if wanted["article_id"].is_in(ids.implode()).any():
                with suppress(DamagedCache):
                    parts.append(read_table(path).join(wanted, on="article_id", how="semi"))
                    wanted = wanted.join(parts[-1], on="article_id", how="anti")
        found = pl.concat([*parts, *([self.add(wanted)] if wanted.height else [])])
        ordered = tokens.select("article_id").join(found, on="article_id", maintain_order="left")
        return ordered["vector"].to_numpy().view("f2")


def keep_vectors(cache: Path, is_kept: pl.Expr) -> None:
    """Deletes every vector but those whose `article_id` is kept, and merges the small files."""
    for folder in cache.glob(f"{VECTORS}/*/"):
        whole = {
            path
            for path, ids in _files(folder)
            if ids.to_frame().filter(is_kept).height == len(ids) >= _FULL_FILE
        }
        old, parts = set(folder.glob("*")) - whole, []
        for path in sorted(old):
            with suppress(DamagedCache):
                parts.append(read_table(path).filter(is_kept))
        merged = pl.concat(parts).unique("article_id").sort("article_id") if parts else None
        pieces = () if merged is None else merged.iter_slices(2 * _FULL_FILE)
        for path in old - {_write(piece, folder) for piece in pieces}:
            atomic.remove(path)


def drop_other_encoders(cache: Path, in_use: CachedEncoder) -> None:
    for folder in set(cache.glob(f"{VECTORS}/*")) - {in_use.folder}:
        atomic.remove(folder)


def _files(folder: Path) -> Iterator[tuple[Path, pl.Series]]:
    """Each file that can be read, with its ids."""
    for path in sorted(folder.glob("[0-9a-f]*.parquet")):
        with suppress(DamagedCache):
            yield path, read_table(path, ["article_id"])["article_id"]


def _write(table: pl.DataFrame, folder: Path) -> Path:
    path = folder / f"{fingerprint(table['article_id'].str.join().item())}.parquet"
    write_table(table, path)
    return path
