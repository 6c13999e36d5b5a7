"""A person's decisions about files that were read: withdrawn, restored or authoritative."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import polars as pl

from newsbayes.errors import UserError
from newsbayes.formats.files import discover
from newsbayes.i18n import _
from newsbayes.intake.known_files import copies
from newsbayes.workspace import tables
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.news_paths import inbox_files
from newsbayes.workspace.tables import stored_name
from newsbayes.workspace.writing import writing


def ingested_files(workspace: Workspace) -> pl.DataFrame:
    """The ledger, oldest first, with whether each reading is `withdrawn` or `authoritative`."""
    manifest = workspace.manifest()
    trusted = [tables.whole_name(workspace, name) for name in manifest.authoritative]
    ledger = tables.ledger(workspace, manifest).with_columns(
        withdrawn=pl.col("file_id").is_in(manifest.withdrawn),
        authoritative=pl.col("source").is_in(trusted),
    )
    return ledger.sort("sequence").collect()


def set_withdrawn(workspace: Workspace, *names: str, withdrawn: bool) -> list[str]:
    """The files concerned, once their labels are out of training or back in it.

    A file_id names one reading. A path, or the end of one, names every reading of that file so
    far, or of every file under that folder. Nothing is deleted.
    """
    entries = named_readings(workspace, names)
    _decide(workspace, "withdrawn", entries["file_id"], listed=withdrawn)
    return entries["file"].unique(maintain_order=True).to_list()


def set_authoritative(workspace: Workspace, *names: str, authoritative: bool) -> list[str]:
    """The files concerned, once their labels overrule earlier ones, or no longer do."""
    entries = named_readings(workspace, names)
    sources = entries["source"].str.strip_prefix(tables.root_prefix(workspace))
    _decide(workspace, "authoritative", sources, listed=authoritative)
    return entries["file"].unique(maintain_order=True).to_list()


def named_readings(workspace: Workspace, names: Sequence[str]) -> pl.DataFrame:
    """The ledger's entries that these paths, folders, sources or file_ids name."""
    ledger = ingested_files(workspace)
    return pl.concat(_matching(workspace, ledger, name) for name in names)


def _decide(workspace: Workspace, decision: str, names: Iterable[str], *, listed: bool) -> None:
    with writing(workspace) as manifest:
        before = set(getattr(manifest, decision))
        after = before | set(names) if listed else before - set(names)
        workspace.commit(manifest.model_copy(update={decision: tuple(sorted(after))}))


def _matching(workspace: Workspace, ledger: pl.DataFrame, name: str) -> pl.DataFrame:
    file, given = pl.col("file"), stored_name(name)
    if (by_id := ledger.filter(file_id=given)).height:
        return by_id
    path = given.rstrip("/") if "://" in name else stored_name(Path(name).expanduser().resolve())
    found = ledger.filter((file == path) | file.str.starts_with(f"{path}/"))
    if not name or found.is_empty():
        found = ledger.filter(file.str.ends_with(f"/{given}"))
        files = found["file"].unique(maintain_order=True)
        if len(files) > 1:
            message = _("{name} could be {first} or {second}. Give the whole path.")
            raise UserError(message.format(name=name, first=files[0], second=files[1]))
        if name and not len(files):
            found = _by_content(workspace, ledger, name)
        if found.is_empty():
            message = _("No ingested file is called {name}. `newsbayes files` lists them.")
            raise UserError(message.format(name=name))
    # A rotated file was begun under another name.
    return ledger.filter(pl.col("origin").is_in(found["origin"].implode()))


def _by_content(workspace: Workspace, ledger: pl.DataFrame, name: str) -> pl.DataFrame:
    """The readings of a file or folder that was renamed or copied after it was read."""
    if (given := Path(name).expanduser()).exists():
        paths = [file.path for file in discover([given])]
    else:
        paths = [path for path in inbox_files(workspace) if str(path).endswith(f"/{name}")]
    origins = [origin for held in copies(ledger, paths).values() for origin in held]
    return ledger.filter(pl.col("origin").is_in(origins))
