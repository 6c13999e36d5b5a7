"""A turn at changing the store: what is checked before it, and what is cleared away after it."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from newsbayes import atomic
from newsbayes.errors import DamagedFileError
from newsbayes.i18n import _
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store.manifest import TABLES, Manifest, write_manifest

logger = logging.getLogger(__name__)

_DRAFT_SECONDS = 86_400
_PART = "[0-9a-f]" * 16 + ".parquet"


@contextmanager
def writing(workspace: Workspace) -> Iterator[Manifest]:
    """Holds the "store" lock and yields the manifest. Parts that are not committed go again.

    The scratch folder exists for as long as the turn lasts. So if it is found, the parts that no
    manifest lists are a killed run's and can be deleted; if not, they are unknown and are kept.
    """
    with workspace.lock("store"):
        manifest = workspace.manifest()
        for path in workspace.parts(manifest):
            if not path.exists():
                raise DamagedFileError(path)
        if scratch(workspace).exists():
            _sweep(workspace, manifest)
        for path in _unlisted(workspace, manifest):
            set_aside(workspace, path)
        scratch(workspace).mkdir()
        try:
            yield manifest
        finally:
            _sweep(workspace, workspace.manifest())


def scratch(workspace: Workspace) -> Path:
    """A folder for the temporary files of whoever is `writing`."""
    return workspace.root / f"{atomic.UNFINISHED}store"


def commit(workspace: Workspace, before: Manifest, after: Manifest) -> None:
    """The one step that makes new parts count, for whoever is `writing`."""
    with workspace.database(write=True) as database:
        write_manifest(database, before, after)


def set_aside(workspace: Workspace, path: Path) -> None:
    """Moves a file or folder that nothing lists out of the way, for a person to judge."""
    target = workspace.set_aside / f"{datetime.now(UTC):%Y%m%d-%H%M%S}" / workspace.relative(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    path.replace(target)
    message = _("Nothing lists {file}, so it was moved to {target}.")
    logger.warning(message.format(file=path, target=target))


def _unlisted(workspace: Workspace, manifest: Manifest) -> set[Path]:
    """Only names of our own making: a user's file that strayed here stays where it is."""
    found = {path for table in TABLES for path in (workspace.root / table).glob(_PART)}
    return found - set(workspace.parts(manifest))


def _sweep(workspace: Workspace, manifest: Manifest) -> None:
    drafts = [p for table in TABLES for p in workspace.root.glob(f"{table}/{atomic.UNFINISHED}*")]
    # Other runs write files in the root under locks of their own, so only old drafts are dead.
    for path in workspace.root.glob(f"{atomic.UNFINISHED}*"):
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime > _DRAFT_SECONDS:
                drafts.append(path)
    unlisted = _unlisted(workspace, manifest)
    # A shard may have been segmented before it was committed.
    names = {path.name for path in unlisted if path.parent.name == "articles"}
    tokens = [t for name in names for t in workspace.cache.glob(f"tokens/*/{name}")]
    for path in (*tokens, *unlisted, *drafts, scratch(workspace)):
        atomic.remove(path)
