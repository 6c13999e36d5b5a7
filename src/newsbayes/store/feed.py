"""feed/*.parquet: the journal of what the feed has said about each row."""

from pathlib import Path

from newsbayes.store.workspace import Workspace


def journal_files(workspace: Workspace) -> list[Path]:
    """Oldest first."""
    return sorted((workspace.root / "feed").glob("[0-9]*-*.parquet"))
