"""One folder that holds everything: where each part lives, and who may write to it."""

import logging
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from filelock import FileLock, Timeout
from pydantic import BaseModel, ConfigDict

from newsbayes import atomic
from newsbayes.errors import UserError
from newsbayes.fingerprint import fingerprint
from newsbayes.versioned import read_versioned

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1

# Whoever needs two takes them in this order. "store" and "registry" are held only while writing.
Lock = Literal["serve", "train", "study", "score", "store", "registry", "problems"]


class Shard(BaseModel):
    """An immutable file of articles, named for their ids."""

    model_config = ConfigDict(frozen=True)

    name: str
    articles: int
    chars: int


class Manifest(BaseModel):
    """The files that count. One that is not listed is left from a run that did not finish."""

    model_config = ConfigDict(frozen=True)

    format_version: int = FORMAT_VERSION
    articles: tuple[Shard, ...] = ()
    labels: tuple[str, ...] = ()
    ledger: tuple[str, ...] = ()
    rejected: tuple[str, ...] = ()
    withdrawn: tuple[str, ...] = ()
    """The file_id of each withdrawn file."""
    last_sequence: int = 0
    """Every reading of a file gets the next number."""


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def at(cls, path: str | Path) -> Self:
        return cls(Path(path).expanduser().resolve())

    @property
    def slug(self) -> str:
        """Tells this workspace from others on a shared Prefect server, in names and keys."""
        name = re.sub("[^a-z0-9]+", "-", self.root.name.lower()).strip("-")[:30] or "workspace"
        return f"{name}-{fingerprint(str(self.root))[:4]}"

    @property
    def inbox(self) -> Path:
        return self.root / "inbox"

    @property
    def cache(self) -> Path:
        return self.root / "cache"

    @property
    def models(self) -> Path:
        return self.root / "models"

    @property
    def predictions(self) -> Path:
        return self.root / "predictions"

    @property
    def reports(self) -> Path:
        return self.root / "reports"

    @property
    def manifest_file(self) -> Path:
        return self.root / "manifest.json"

    def part(self, table: Literal["articles", "labels", "ledger", "rejected"], name: str) -> Path:
        return self.root / table / f"{name}.parquet"

    def create(self) -> None:
        """Adds what is missing of an empty workspace, and changes nothing that is there."""
        from newsbayes.settings import SETTINGS_FILE
        from newsbayes.store.settings_template import settings_template

        self._claim()
        try:
            self.inbox.mkdir(parents=True, exist_ok=True)
        except (FileExistsError, NotADirectoryError, PermissionError) as error:
            raise UserError(
                f"{self.root} cannot be a workspace: {error.strerror}. Choose another --workspace."
            ) from None
        if not self.manifest_file.exists():
            with self.lock("store"):
                if not (self.root / SETTINGS_FILE).exists():
                    atomic.write_text(self.root / SETTINGS_FILE, settings_template())
                self.commit(self.manifest())

    def manifest(self) -> Manifest:
        if not self.manifest_file.exists():
            return Manifest()
        return read_versioned(self.manifest_file, Manifest, FORMAT_VERSION)

    def commit(self, manifest: Manifest) -> None:
        """The one step that changes the store. The caller holds the "store" lock."""
        atomic.write_text(self.manifest_file, manifest.model_dump_json(indent=1))

    @contextmanager
    def lock(self, name: Lock) -> Iterator[None]:
        """Waits its turn. The lock dies with its process, so a crash leaves none behind."""
        with ExitStack() as stack:
            try:
                stack.enter_context(self._lock(name).acquire(blocking=False))
            except Timeout:
                logger.info("Waiting for another run, which holds the %s lock.", name)
                stack.enter_context(self._lock(name).acquire())
            yield

    @contextmanager
    def lock_if_free(self, *names: Lock) -> Iterator[bool]:
        """Yields whether all these locks could be had at once."""
        with ExitStack() as stack:
            held = False
            with suppress(Timeout):
                for name in names:
                    stack.enter_context(self._lock(name).acquire(blocking=False))
                held = True
            yield held

    def _lock(self, name: Lock) -> FileLock:
        return FileLock(self.root / ".locks" / name)

    def _claim(self) -> None:
        """Housekeeping deletes what it does not know in our folders, so they must start empty."""
        ours = ("articles", "labels", "ledger", "rejected", "cache", "models", "reports")
        taken = [name for name in ours if any((self.root / name).glob("*"))]
        if taken and not self.manifest_file.exists():
            raise UserError(
                f"{self.root} has a folder {taken[0]}/ but no manifest.json, so it is not a "
                "workspace.\nChoose an empty --workspace, or restore manifest.json from a backup."
            )
