"""Taking an ingested file's labels out of training, and putting them back. Nothing is deleted."""

from pathlib import Path

import polars as pl

from newsbayes.errors import UserError
from newsbayes.store import tables
from newsbayes.store.tables import stored_name
from newsbayes.store.workspace import Workspace


def ingested_files(workspace: Workspace) -> pl.DataFrame:
    """The ledger, oldest first, with whether each reading is `withdrawn`."""
    manifest = workspace.manifest()
    withdrawn = pl.col("file_id").is_in(manifest.withdrawn)
    ledger = tables.ledger(workspace, manifest).with_columns(withdrawn=withdrawn)
    return ledger.sort("sequence").collect()


def set_withdrawn(workspace: Workspace, name: str, *, withdrawn: bool) -> list[str]:
    """Returns the files concerned.

    A file_id names one version of a file. A path, or the end of one, names every version of that
    file so far, or every file under that folder.
    """
    # Before the lock, whose file would be left behind in a folder that is no workspace.
    entries = _matching(ingested_files(workspace), name)
    ids = set(entries["file_id"])
    with workspace.lock("store"):
        manifest = workspace.manifest()
        listed = set(manifest.withdrawn) | ids if withdrawn else set(manifest.withdrawn) - ids
        workspace.commit(manifest.model_copy(update={"withdrawn": tuple(sorted(listed))}))
    return entries["file"].unique(maintain_order=True).to_list()


def _matching(ledger: pl.DataFrame, name: str) -> pl.DataFrame:
    file = pl.col("file")
    path = stored_name(Path(name).expanduser().resolve())
    exact = ledger.filter(
        (pl.col("file_id") == stored_name(name)) | (file == path) | file.str.starts_with(f"{path}/")
    )
    if name and exact.height:
        return exact
    by_end = ledger.filter(file.str.ends_with(f"/{stored_name(name)}"))
    files = by_end["file"].unique(maintain_order=True)
    if len(files) > 1:
        raise UserError(f"{name} could be {files[0]} or {files[1]}. Give the whole path.")
    if not len(files):
        raise UserError(f"No ingested file is called {name}. `newsbayes files` lists them.")
    return by_end
