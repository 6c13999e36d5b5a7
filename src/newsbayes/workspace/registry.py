"""Which model versions exist, and which is live."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from newsbayes.errors import UserError
from newsbayes.i18n import Text, _
from newsbayes.results.train import GateResult, Reference
from newsbayes.versioned import read_versioned
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store.database import Database, plain

if TYPE_CHECKING:
    from newsbayes.models.card import ModelCard
    from newsbayes.models.model import Model


class Entry(BaseModel):
    version: str
    created_at: datetime
    recipe: str
    articles: int
    accuracy: float | None
    accuracy_interval: tuple[float, float] | None = None
    macro_f1: float | None
    report: str
    """From the workspace's root, so that a workspace can be moved."""
    held_back: tuple[Text, ...] = ()
    """Why the gate refused it."""
    gate: GateResult | None = None
    overrides: dict[str, Any] = {}
    """The settings that it was trained with in place of the workspace's, as TOML tables."""


class Registry(BaseModel):
    versions: list[Entry] = []
    """In the order of their training; the last is the latest candidate."""
    history: list[str] = []
    """The versions that went live, in order; the last is live now."""
    set_aside: list[str] = []
    """Versions that a person took out of service. No night brings them back."""
    reference: Reference | None = None
    """None while it is the live model and has no record of its own."""
    lost: Entry | None = None
    """The live model that a repair took away, until another goes live."""

    @property
    def live(self) -> str | None:
        return self.history[-1] if self.history else None

    def reference_or_live(self) -> Reference | None:
        return self.reference or (Reference(version=self.live) if self.live else None)

    def entry(self, version: str) -> Entry:
        for entry in self.versions:
            if entry.version == version:
                return entry
        message = _("There is no model {version}. `newsbayes models list` shows the versions.")
        raise UserError(message.format(version=version))

    def is_decided(self, version: str) -> bool:
        """Whether training this version again could tell nothing new."""
        return version in self._decided() and any(e.version == version for e in self.versions)

    def state(self, version: str) -> str:
        if version == self.live:
            return "live"
        if version in self.set_aside:
            return "rolled back"
        return "held back" if self.entry(version).held_back else "retired"

    def record(self, entry: Entry, reference: Reference | None = None) -> None:
        """A night's candidate, which goes live unless it was held back."""
        self.versions = [*(e for e in self.versions if e.version != entry.version), entry]
        if not entry.held_back:
            if self.live:  # a lost model that is made again ends no rollback
                self.set_aside = []
            self._go_live(entry.version)
            self.reference = reference

    def promote(self, version: str) -> None:
        self.entry(version).held_back = ()
        # Going back to an older version is a rollback; accepting the latest candidate is not.
        goes_back = version != self.versions[-1].version
        aside = [*self.set_aside, *(self.history[-1:] if goes_back else ())]
        self.set_aside = [other for other in dict.fromkeys(aside) if other != version]
        self._go_live(version)
        self.reference = None

    def roll_back(self) -> None:
        if len(self.history) < 2:
            raise UserError(
                _(
                    "There is no earlier live model to go back to.\n"
                    "`newsbayes models list` shows the versions that `models promote` accepts."
                )
            )
        self.set_aside.append(self.history.pop())
        self.set_aside = [version for version in self.set_aside if version != self.live]
        if self.reference and self.reference.version in self.set_aside:
            self.reference = None

    def forget(self, version: str) -> None:
        """Drops a damaged version. The one before it takes over, unless that was rolled back."""
        if version == self.live:
            self.lost = self.entry(version)
            self.history = [other for other in self.history if other not in self.set_aside]
        self.versions = [entry for entry in self.versions if entry.version != version]
        self.history = [other for other in self.history if other != version]
        if self.reference and self.reference.version == version:
            self.reference = None

    def retain(self, count: int) -> None:
        """Forgets all but the newest versions, and those that a rollback or the gate may need."""
        kept = {e.version for e in self.versions[-count:]} | {*self.history[-2:], *self._decided()}
        kept |= {self.reference.version} if self.reference else set()
        self.versions = [entry for entry in self.versions if entry.version in kept]
        self.history = [version for version in self.history if version in kept]

    def _decided(self) -> set[str]:
        return {*self.history[-1:], *self.set_aside, *(e.version for e in self.versions[-1:])}

    def _go_live(self, version: str) -> None:
        self.history = [*(other for other in self.history if other != version), version]
        self.lost = None


def read_registry(workspace: Workspace) -> Registry:
    with workspace.database() as database:
        return _read(database)


@contextmanager
def editing_registry(workspace: Workspace) -> Iterator[Registry]:
    """One transaction."""
    with workspace.database(write=True) as database:
        yield (registry := _read(database))
        state = plain(registry)
        database.delete("models")
        database.put("models", ({"version": e["version"], "entry": e} for e in state["versions"]))
        database.set_state("registry", state | {"versions": []})


def _read(database: Database) -> Registry:
    versions = [row["entry"] for row in database.rows("models")]
    return Registry.model_validate({**(database.state("registry") or {}), "versions": versions})


def note_repeat(workspace: Workspace, version: str) -> None:
    """A night came to a known version again, as after a withdrawal: it is the latest candidate."""
    if read_registry(workspace).versions[-1].version != version:
        with editing_registry(workspace) as registry:
            registry.versions.sort(key=lambda entry: entry.version == version)


def live_version(workspace: Workspace) -> str:
    registry = read_registry(workspace)
    if registry.live:
        return registry.live
    if registry.lost:
        message = _(
            "No model is live, since {version} was damaged.\n"
            "`newsbayes status` shows the way back to one."
        )
        raise UserError(message.format(version=registry.lost.version))
    message = _(
        "There is no model in {workspace} yet.\n"
        "Train one with `newsbayes train PATH`, or name another --workspace."
    )
    raise UserError(message.format(workspace=workspace.root))


def open_model(workspace: Workspace, version: str | None = None, *, keeps: bool = False) -> "Model":
    """The live model, or another version. For one that exists, the database is not opened.

    Its encoder reads the cache of vectors, and adds to that if it `keeps` what it makes.
    """
    from newsbayes.models.model import Model
    from newsbayes.workspace.cache.vector_cache import CachedEncoder

    model = Model.load(_sound_folder(workspace, version, "*"))
    if not model.encoder:
        return model
    cached = CachedEncoder.of(workspace.cache, model.encoder.spec, model.card.text, keeps=keeps)
    return replace(model, encoder=cached)


def open_card(workspace: Workspace, version: str | None = None) -> "ModelCard":
    """What the live model, or another version, says of itself. Its arrays are not opened."""
    from newsbayes.models.card import CARD, MODEL_FORMAT_VERSION, ModelCard

    path = _sound_folder(workspace, version, CARD) / CARD
    return read_versioned(path, ModelCard, MODEL_FORMAT_VERSION)


def _sound_folder(workspace: Workspace, version: str | None, pattern: str) -> Path:
    """The version's folder, once its files of this pattern have been held to their checksums."""
    from newsbayes.workspace.store import checksums

    folder = workspace.model_folder(version or live_version(workspace))
    if folder not in workspace.model_folders() or not (folder / checksums.LIST).exists():
        read_registry(workspace).entry(version or folder.name)
    for path, checksum in checksums.listed(folder).items():
        if path.match(pattern):
            checksums.verified(path, checksum)
    return folder
