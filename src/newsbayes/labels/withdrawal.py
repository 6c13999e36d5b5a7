"""A person's decisions about batches that were read: withdrawn, restored or authoritative."""

from collections.abc import Collection, Sequence
from itertools import chain
from pathlib import Path

import polars as pl

from newsbayes.errors import UserError
from newsbayes.formats.files import discover
from newsbayes.i18n import _
from newsbayes.labels.answers import set_answers_withdrawn
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.news_paths import inbox_files
from newsbayes.workspace.store import tables
from newsbayes.workspace.store.known_files import KnownFiles
from newsbayes.workspace.store.manifest import Manifest, mark
from newsbayes.workspace.store.tables import stored_name, whole_name

_PAIR = ["key", "label"]


def ingested_files(workspace: Workspace) -> pl.DataFrame:
    """The batches, oldest first."""
    return tables.ledger(workspace, workspace.manifest()).collect()


def set_withdrawn(workspace: Workspace, *names: str, withdrawn: bool) -> list[str]:
    """The files concerned, once their labels are out of training or back in it.

    A file_id names one batch. A path, or the end of one, names all that the file has held so far,
    or every file under that folder. A copy names the batches whose labels it repeats.
    editor://NAME names an editor's answers.
    """
    manifest, found = workspace.manifest(), set[int]()
    editors = [name for name in names if name.startswith(tables.EDITOR)]
    for name in (name for name in names if name not in editors):
        named = _named(workspace, manifest, name)
        named |= _originals(workspace, manifest, named)
        is_id = any(batch.file_id == name for batch in manifest.batches)
        found |= named if is_id else named | _earlier_versions(workspace, manifest, named)
    ids = {batch.file_id for batch in manifest.batches if batch.sequence in found}
    found = {batch.sequence for batch in manifest.batches if batch.file_id in ids}
    days = [set_answers_withdrawn(workspace, name, withdrawn=withdrawn) for name in editors]
    return [*_decide(workspace, manifest, found, "withdrawn", withdrawn), *chain(*days)]


def set_authoritative(workspace: Workspace, *names: str, authoritative: bool) -> list[str]:
    """The files concerned, once their labels overrule earlier ones, or no longer do."""
    manifest, found = workspace.manifest(), set(named_batches(workspace, names)["sequence"])
    if not authoritative:  # or an earlier version, under an earlier name, would overrule this one
        found |= _earlier_versions(workspace, manifest, found)
    return _decide(workspace, manifest, found, "authoritative", authoritative)


def named_batches(workspace: Workspace, names: Sequence[str]) -> pl.DataFrame:
    """The batches that these paths, folders, sources or file_ids name."""
    manifest = workspace.manifest()
    found = [sequence for name in names for sequence in _named(workspace, manifest, name)]
    return tables.ledger(workspace, manifest).filter(pl.col("sequence").is_in(found)).collect()


def _decide(
    workspace: Workspace, manifest: Manifest, sequences: set[int], flag: str, value: bool
) -> list[str]:
    with workspace.database(write=True) as database:
        mark(database, sequences, flag, value)
    files = (batch.file for batch in manifest.batches if batch.sequence in sequences)
    return [whole_name(workspace, file) for file in dict.fromkeys(files)]


def _named(workspace: Workspace, manifest: Manifest, name: str) -> set[int]:
    given = stored_name(name)
    if by_id := {batch.sequence for batch in manifest.batches if batch.file_id == given}:
        return by_id
    known, held = KnownFiles(workspace), dict[str, set[int]]()
    for batch in manifest.batches:
        held.setdefault(whole_name(workspace, batch.file), set()).add(batch.sequence)
    for file in known.by_name.values():
        held.setdefault(whole_name(workspace, file.name), set()).update(file.batches)
    path = given.rstrip("/") if "://" in name else stored_name(Path(name).expanduser().resolve())
    files = [file for file in held if name and (file == path or file.startswith(f"{path}/"))]
    if not files and len(files := [file for file in held if file.endswith(f"/{given}")]) > 1:
        message = _("{name} could be {first} or {second}. Give the whole path.")
        raise UserError(message.format(name=name, first=files[0], second=files[1]))
    found = [held[file] for file in files]
    if name and not found:  # it may have been renamed or copied since the last ingest
        if (place := Path(name).expanduser()).exists():
            paths = [file.path for file in discover([place])]
        else:
            paths = [file for file in inbox_files(workspace) if str(file).endswith(f"/{name}")]
        found = list(known.batches_in(paths).values())
    if not any(found):
        message = _("No ingested file is called {name}. `newsbayes files` lists them.")
        raise UserError(message.format(name=name))
    return set.union(*found)


def _originals(workspace: Workspace, manifest: Manifest, named: set[int]) -> set[int]:
    """The batches that those of these which brought no label of their own repeat in full."""
    labels = tables.stored(workspace, manifest, "labels").drop_nulls("label")
    copies = labels.filter(_is_in(named)).filter(pl.col("is_repeat").all().over("sequence"))
    said = copies.group_by(_PAIR).agg(copied_at=pl.col("sequence").max())
    events = labels.filter(~pl.col("is_repeat")).join(said, on=_PAIR, how="left")
    is_said = (pl.col("sequence") < pl.col("copied_at")).fill_null(False)
    is_latest = pl.col("sequence") == pl.when(is_said).then("sequence").max().over(_PAIR)
    batches = events.with_columns(is_said=is_said, is_latest=is_latest).group_by("sequence")
    whole = batches.agg(pl.col("is_said").all() & pl.col("is_latest").any()).filter("is_said")
    return set(whole.collect()["sequence"])


def _earlier_versions(workspace: Workspace, manifest: Manifest, named: set[int]) -> set[int]:
    """The batches that these took the place of, under any name, and that share a row with them."""
    found = set(named)
    for batch in reversed(manifest.batches):
        if batch.sequence in found:
            found.update(batch.previous)
    labels = tables.stored(workspace, manifest, "labels")
    shared = labels.filter(_is_in(found)).join(labels.filter(_is_in(named)), on="key", how="semi")
    return set(shared.select(pl.col("sequence").unique()).collect().to_series())


def _is_in(sequences: Collection[int]) -> pl.Expr:
    return pl.col("sequence").is_in(list(sequences))
