"""How an ingest would read its files and sources, without storing anything."""

from collections.abc import Sequence
from pathlib import Path

from newsbayes.errors import UserError
from newsbayes.formats.files import discover
from newsbayes.formats.records.options import ReadOptions
from newsbayes.intake import sources
from newsbayes.intake.known_files import with_own_flags
from newsbayes.labels.effective import recorded_labels
from newsbayes.settings import Settings
from newsbayes.settings.sources import options_for
from newsbayes.sources.preview import Preview, preview
from newsbayes.workspace.folder import Workspace

_PREVIEWED_FILES = 20


def preview_ingest(
    workspace: Workspace, paths: Sequence[Path], settings: Settings, flags: ReadOptions
) -> tuple[list[Preview], int]:
    """The first of the paths' files, or of the inbox's and the sources, and how many there are."""
    known = recorded_labels(workspace, workspace.manifest())
    remote = [] if paths else sources.previews(workspace, settings, known)
    files = [] if remote and not workspace.inbox.exists() else discover(paths or [workspace.inbox])
    # A first corpus with a folder for each class is meant as it is read.
    if not known and len(folders := {f.folder_label for f in files if f.folder_label}) > 1:
        known = folders
    shown = []
    first = files[:_PREVIEWED_FILES]
    for file, own_flags in with_own_flags(workspace, first, flags, are_named=bool(paths)):
        options = options_for(file.path, settings.read, settings.sources, own_flags)
        shown.append(preview(file, options, settings.limits, known))
    shown += remote
    if shown and all(one.error for one in shown):
        raise UserError(shown[0].error)
    return shown, len(files) + len(remote)
