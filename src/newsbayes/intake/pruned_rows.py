"""The staged rows that retention removed before, and that do not come back."""

import polars as pl

from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store import tables
from newsbayes.workspace.store.manifest import Manifest
from newsbayes.workspace.store.packing import ROW_FORM


def pruned_rows(workspace: Workspace, manifest: Manifest, staged: pl.LazyFrame) -> pl.Series:
    """Their `index`. A row that has changed or has a label is news, and is stored again."""
    if not manifest.pruned:
        return pl.Series("index", dtype=pl.Int64)
    rows = staged.filter(pl.col("label").is_null()).drop_nulls("key")
    said = rows.select("index", "key", "row_id", ROW_FORM).collect(engine="streaming")
    known = tables.stored(workspace, manifest, "pruned").filter(
        pl.col("form").is_in(said["form"].implode())
    )
    said = said.join(known.collect(engine="streaming"), on="form", how="semi")
    # One that has come back since is a stored row like any other, and may take an earlier form.
    back = tables.stored(workspace, manifest, "rows", key=said["key"], row_id=said["row_id"])
    back_rows = back.select("key", "row_id").collect()
    return said.join(back_rows, "key", "anti").join(back_rows, "row_id", "anti")["index"]
