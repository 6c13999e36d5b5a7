"""One folder that holds everything: where each part lives, and who may write to it."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self, get_args

from filelock import FileLock, Timeout
from pydantic import BaseModel, ConfigDict

from newsbayes import atomic
from newsbayes.errors import UserError
from newsbayes.fingerprint import fingerprint
from newsbayes.i18n import _
from newsbayes.versioned import read_versioned

logger = logging.getLogger(__name__)

FORMAT_VERSION = 2

# Whoever needs two takes them in this order. "store" and "registry" are held only while writing.
Lock = Literal["serve", "train", "study", "score", "feed", "store", "registry", "problems"]

Table = Literal["articles", "rows", "labels", "ledger", "rejected", "erased"]
TABLES: tuple[Table, ...] = get_args(Table)


class Shard(BaseModel):
    """An immutable file of articles, named for their ids."""

    model_config = ConfigDict(frozen=True)

    name: str
    articles: int
    chars: int


class Manifest(BaseModel):
    """The parts of each table that count, and what people have decided about the files read."""

    model_config = ConfigDict(frozen=True)

    format_version: int = FORMAT_VERSION
    revision: int = 0
    """Every commit gets the next number."""
    articles: tuple[Shard, ...] = ()
    rows: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    ledger: tuple[str, ...] = ()
    rejected: tuple[str, ...] = ()
    erased: tuple[str, ...] = ()
    withdrawn: tuple[str, ...] = ()
    """The file_id of each withdrawn reading."""
    authoritative: tuple[str, ...] = ()
    """The files and sources whose labels overrule earlier ones, as the ledger stores them."""
    cursors: dict[str, str] = {}
    """How far each database or bucket has been read."""
    last_sequence: int = 0
    """Every reading of a file gets the next number."""

    def names(self, table: Table) -> tuple[str, ...]:
        """The names of a table's parts."""
        if table == "articles":
            return tuple(shard.name for shard in self.articles)
        names: tuple[str, ...] = getattr(self, table)
        return names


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
    def locks(self) -> Path:
        return self.root / ".locks"

    @property
    def set_aside(self) -> Path:
        """Where files go that were found among ours and that nothing lists."""
        return self.root / "set-aside"

    @property
    def manifest_file(self) -> Path:
        return self.root / "manifest.json"

    @property
    def manifest_copy(self) -> Path:
        """The latest manifest again, which shows when an older one has been put in its place."""
        return self.root / "manifest.latest.json"

    @property
    def registry_file(self) -> Path:
        return self.models / "registry.json"

    @property
    def problems_file(self) -> Path:
        return self.root / "problems.json"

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

    def require(self) -> None:
        """Refuses a folder that is no workspace, such as a mistyped path."""
        if not self.manifest_file.exists():
            message = _(
                "{path} is not a workspace: it has no manifest.json. Name another --workspace."
            )
            raise UserError(message.format(path=self.root))

    def create(self) -> None:
        """Adds what is missing of an empty workspace, and changes nothing that is there."""
        from newsbayes.workspace.registry import editing_registry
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
                self.commit(self.manifest())
        # From now on, models without a registry are a mismatch, and not a killed first night.
        if not self.registry_file.exists() and not self.model_folders():
            with editing_registry(self):
                pass

    def manifest(self) -> Manifest:
        if not self.manifest_file.exists():
            return Manifest()
        return read_versioned(self.manifest_file, Manifest, FORMAT_VERSION)

    def commit(self, manifest: Manifest) -> None:
        """The one step that changes the store. The caller holds the "store" lock."""
        text = manifest.model_copy(update={"revision": manifest.revision + 1}).model_dump_json(
            indent=1
        )
        # Both are written before either is renamed, so a full disk cannot come between them.
        with atomic.publishing(self.manifest_copy) as copy:
            copy.write_text(text, encoding="utf-8")
            atomic.write_text(self.manifest_file, text)

    @contextmanager
    def lock(self, name: Lock) -> Iterator[None]:
        """Waits its turn. The lock dies with its process, so a crash leaves none behind."""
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
        if taken and not self.manifest_file.exists():
            raise UserError(
                _(
                    "{path} has a folder {folder}/ but no manifest.json, so it is not a "
                    "workspace.\nChoose an empty --workspace, or restore manifest.json from "
                    "manifest.latest.json or a backup."
                ).format(path=self.root, folder=taken[0])
            )
