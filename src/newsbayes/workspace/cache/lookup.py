"""cache/lookup/: sorted hashes of each stored file's ids, so that a look-up opens few files.

An index is named for its file's checksum. So it is never out of date, and is made on first use.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes import atomic
from newsbayes.features.stories import MARKS, band_values, key_values
from newsbayes.fingerprint import fingerprint
from newsbayes.workspace.cache.files import DamagedCache
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store import parquet

Hashes = NDArray[np.uint64]
"""Sorted, and each once."""

_INDEXED = {
    "articles": ("article_id", "source_id", "url"),
    "rows": ("article_id", "row_id", "key", "source_id", "url", "sequence"),
    "repeats": ("row_id", "sequence"),
    "labels": ("article_id", "row_id", "key", "kind", "sequence"),
    "predictions": ("article_id",),
    "prediction-history": ("article_id",),
    "stories": ("article_id", "story_id", *MARKS),
    "feed": ("article_id", "row_id"),
}
"""By a file's top folder. A story's marks are indexed as "keys" and "bands"."""


def matching(
    workspace: Workspace, files: Sequence[Path], wanted: Mapping[str, pl.Series], key: str = ""
) -> tuple[Sequence[Path], pl.Expr]:
    """The files to read and the filter for the records with a wanted value in any such column.

    Without any column, that is all of them. Of the column `key`, only a value's last record counts.
    """
    if not wanted:
        return files, pl.lit(True)
    found: set[Path] = set()
    for name, values in wanted.items():
        found.update(holding(workspace, files, name, hashed(values), last=name == key))
    tests = (pl.col(name).is_in(values.implode()) for name, values in wanted.items())
    return [file for file in files if file in found], pl.any_horizontal(tests)


def holding(
    workspace: Workspace, files: Sequence[Path], column: str, wanted: Hashes, *, last: bool = False
) -> list[Path]:
    """Those of the files that have any of these hashes in the column.

    If only the `last` of each is needed, the search goes back no further than it has to.
    """
    known, found, missing = _answers(column, hash(wanted.tobytes())), [], wanted
    for file in reversed(files):
        if not len(missing):
            break
        if (index := index_of(workspace, file).name) not in known:
            known[index] = meet(hashes(workspace, file, column), wanted)
        if known[index]:
            found.append(file)
            if last:
                missing = missing[~found_in(hashes(workspace, file, column), missing)]
    return found[::-1]


def hashes(workspace: Workspace, file: Path, column: str) -> Hashes:
    """Those of a column of one of the workspace's files."""
    path = index_of(workspace, file)
    with suppress(DamagedCache):
        return read_index(path, column)
    names = _INDEXED[workspace.relative(file).partition("/")[0]]
    table = parquet.read(file, [f"^{name}$" for name in names])  # an older file may lack one
    made = {n: hashed(table.get_column(n, default=pl.Series())) for n in names if n not in MARKS}
    if MARKS.keys() <= set(names):
        made |= {"keys": hashed(key_values(table)), "bands": hashed(band_values(table))}
    # It is not flushed, since one that a power cut tears fails its checksum.
    draft = path.with_name(f"{atomic.UNFINISHED}{os.urandom(8).hex()}")
    with suppress(OSError):  # whoever asks may only read
        path.parent.mkdir(parents=True, exist_ok=True)
        with ZipFile(draft, "w") as archive:
            for name, array in made.items():
                archive.writestr(name, array.tobytes())
        draft.replace(path)
    return made[column]


def read_index(path: Path, column: str) -> Hashes:
    """An index is a ZIP file, for the checksum that each member has."""
    try:
        with ZipFile(path) as archive:
            return np.frombuffer(archive.read(column), np.uint64)
    except (OSError, ValueError, KeyError, EOFError, RuntimeError, BadZipFile) as error:
        raise DamagedCache(path) from error


def hashed(values: pl.Series) -> Hashes:
    return united([values.drop_nulls().hash().to_numpy()] if len(values) else [])


def united(parts: Iterable[Hashes]) -> Hashes:
    every = np.concatenate([np.empty(0, np.uint64), *parts])
    every.sort()
    return every.compress(np.append(True, every[1:] != every[:-1])[: len(every)])


def is_among(values: pl.Series, wanted: Hashes) -> NDArray[np.bool_]:
    """Whether each value has one of these hashes."""
    found: NDArray[np.bool_] = values.is_not_null().to_numpy()
    return found & found_in(wanted, values.hash().to_numpy())


def found_in(known: Hashes, asked: NDArray[np.uint64]) -> NDArray[np.bool_]:
    if not len(known):
        return np.zeros(len(asked), np.bool_)
    found: NDArray[np.bool_] = known.take(known.searchsorted(asked), mode="clip") == asked
    return found


def index_of(workspace: Workspace, file: Path) -> Path:
    return _index(workspace, file, parquet.written_checksum(file))


def index_folder(workspace: Workspace) -> Path:
    return workspace.cache / "lookup"


def drop_other_indexes(workspace: Workspace, files: Iterable[Path]) -> None:
    kept = {index_of(workspace, file) for file in files}
    for path in set(index_folder(workspace).glob("*")) - kept:
        atomic.remove(path)


def meet(one: Hashes, other: Hashes) -> bool:
    return bool(found_in(*sorted((one, other), key=len, reverse=True)).any())


@lru_cache(maxsize=16)
def _answers(_column: str, _wanted: int) -> dict[str, bool]:
    """By index, whether it holds them. A command asks for the same articles several times."""
    return {}


@lru_cache(maxsize=100_000)
def _index(workspace: Workspace, file: Path, checksum: str) -> Path:
    name = fingerprint(layout(), workspace.relative(file), checksum)
    return index_folder(workspace) / f"{name}.zip"


@cache
def layout() -> str:
    """Polars does not promise the same hashes in another version."""
    return fingerprint(_INDEXED, pl.__version__, pl.Series(["新闻", "0" * 32]).hash().to_list())
