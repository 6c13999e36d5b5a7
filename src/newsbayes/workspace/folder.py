"""One folder that holds everything: where each part lives, and who may write to it."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from filelock import FileLock, Timeout

from newsbayes import atomic
from newsbayes.errors import DamagedFileError, UserError
from newsbayes.fingerprint import fingerprint
from newsbayes.i18n import _
from newsbayes.workspace.migrations import DATABASE, FORMAT_VERSION, migrate
from newsbayes.workspace.migrations.schema import STAMP, new_database, write_stamp
from newsbayes.workspace.store.database import Database, transaction
from newsbayes.workspace.store.manifest import TABLES, Manifest, Table, read_manifest

logger = logging.getLogger(__name__)

# Runs take turns by these, in this order. "store" is for whoever writes parts of the tables.
Lock = Literal[
    "serve", "train", "study", "score", "delivery", "feed", "stories", "desk", "store", "catalogue"
]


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
    def review(self) -> Path:
        return self.root / "review"

    @property
    def feed(self) -> Path:
        return self.root / "feed"

    @property
    def stories(self) -> Path:
        return self.root / "stories"

    @property
    def locks(self) -> Path:
        return self.root / ".locks"

    @property
    def set_aside(self) -> Path:
        """Where files go that were found among ours and that nothing lists."""
        return self.root / "set-aside"

    @property
    def manifest_file(self) -> Path:
        """What marks the folder as a workspace, and gives its format."""
        return self.root / STAMP

    @property
    def database_file(self) -> Path:
        return self.root / DATABASE

    @property
    def settings_file(self) -> Path:
        return self.root / "newsbayes.toml"

    def model_folder(self, version: str) -> Path:
        return self.models / version

    def model_folders(self) -> list[Path]:
        """Every version on disk, whether or not the registry lists it."""
        return sorted(self.models.glob("*-" + "[0-9a-f]" * 10))

    def new_probe_file(self) -> Path:
        """A fresh name, by which another machine can show that it sees this very folder."""
        return self.locks / f"cluster-{os.urandom(8).hex()}"

    def inside(self, relative: str | Path) -> Path:
        return self.root / relative

    def relative(self, path: Path) -> str:
        """The form in which a path inside the workspace is stored, so that it can be moved."""
        return path.relative_to(self.root).as_posix()

    def part(self, table: Table, name: str) -> Path:
        return self.root / table / f"{name}.parquet"

    def parts(self, manifest: Manifest, *tables: Table) -> list[Path]:
        """The files that the manifest lists of these tables, by default of all."""
        return [self.part(t, name) for t in tables or TABLES for name in manifest.names(t)]

    @property
    def groups_file(self) -> Path:
        """What fits no class. It quotes headlines."""
        return self.cache / "groups.parquet"

    def require(self) -> None:
        """Refuses a folder that is no workspace, such as a mistyped path."""
        if not self.manifest_file.exists():
            message = _(
                "{path} is not a workspace: it has no manifest.json. Name another --workspace."
            )
            raise UserError(message.format(path=self.root))

    def create(self) -> None:
        """Adds what is missing of an empty workspace, and changes nothing that is there."""
        from newsbayes.workspace.settings_template import settings_template

        self._claim()
        try:
            self.inbox.mkdir(parents=True, exist_ok=True)
        except (FileExistsError, NotADirectoryError, PermissionError) as error:
            raise UserError(
                _("{path} cannot be a workspace: {cause}. Choose another --workspace.").format(
                    path=self.root, cause=error.strerror
                )
            ) from None
        if not self.manifest_file.exists():
            with self.lock("store"):
                if not self.settings_file.exists():
                    atomic.write_text(self.settings_file, settings_template())
                if not self.database_file.exists():
                    with new_database(self.database_file):
                        pass
                write_stamp(self.root, FORMAT_VERSION)

    @contextmanager
    def database(self, *, write: bool = False) -> Iterator[Database]:
        """A transaction, after any migration. A folder that is no workspace reads as empty."""
        migrate(self.root)
        if self.database_file.exists():
            with transaction(self.database_file, write=write) as database:
                yield database
        elif self.manifest_file.exists():
            raise DamagedFileError(self.database_file)
        else:
            with new_database(None) as database:
                yield database

    def manifest(self) -> Manifest:
        with self.database() as database:
            return read_manifest(database)

    @contextmanager
    def lock(self, name: Lock) -> Iterator[None]:
        """Waits its turn. The lock dies with its process, so a crash leaves none behind."""
        migrate(self.root)  # which takes locks of its own
        with ExitStack() as stack:
            try:
                stack.enter_context(self._lock(name).acquire(blocking=False))
            except Timeout:
                logger.info(
                    _("Waiting for another run, which holds the {name} lock.").format(name=name)
                )
                stack.enter_context(self._lock(name).acquire())
            yield

    @contextmanager
    def lock_if_free(self, *names: Lock) -> Iterator[bool]:
        """Yields whether all these locks could be had at once."""
        migrate(self.root)
        with ExitStack() as stack:
            held = False
            with suppress(Timeout):
                for name in names:
                    stack.enter_context(self._lock(name).acquire(blocking=False))
                held = True
            yield held

    def _lock(self, name: Lock) -> FileLock:
        return FileLock(self.locks / name)

    def _claim(self) -> None:
        """Refuses a folder that has other people's files where ours would go."""
        ours = (*TABLES, "cache", "models", "reports")
        taken = [name for name in ours if any((self.root / name).glob("*"))]
        if taken and not (self.manifest_file.exists() or self.database_file.exists()):
            raise UserError(
                _(
                    "{path} has a folder {folder}/ but no workspace.db, so it is not a "
                    "workspace.\nChoose an empty --workspace, or restore it from a backup."
                ).format(path=self.root, folder=taken[0])
            )
