"""How an ingest would read its files and sources, without storing anything."""

from collections.abc import Sequence
from pathlib import Path

from newsbayes.errors import UserError
from newsbayes.formats.files import discover
from newsbayes.formats.records.options import ReadOptions
from newsbayes.intake import sources
from newsbayes.intake.arrivals import sighted
from newsbayes.labels.effective import recorded_labels
from newsbayes.settings import Settings
from newsbayes.sources.preview import Preview, previews
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store.known_files import KnownFiles


def preview_ingest(
    workspace: Workspace, paths: Sequence[Path], settings: Settings, flags: ReadOptions
) -> tuple[list[Preview], int]:
    """The first of the paths' files, or of the inbox's and the sources, and how many there are."""
    known = recorded_labels(workspace, workspace.manifest())
    remote = [] if paths else sources.previews(workspace, settings, known)
    files = [] if remote and not workspace.inbox.exists() else discover(paths or [workspace.inbox])
    seen = sighted(workspace, KnownFiles(workspace), files, settings, flags, are_named=bool(paths))
    read = ((arrival.source, arrival.options) for arrival in seen)
    shown = [*previews(read, settings.limits, known), *remote]
    if shown and all(one.error for one in shown):
        raise UserError(shown[0].error)
    return shown, len(files) + len(remote)
