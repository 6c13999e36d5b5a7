"""What a request works with: the workspace as it is now, and the editor who asks."""

import threading
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated

from fastapi import Depends, Request

from newsbayes.errors import UserError
from newsbayes.labels.classes import ClassList
from newsbayes.labels.desk.queue import Queue
from newsbayes.models.model import Model
from newsbayes.results.desk import Editor
from newsbayes.settings import Settings, load_settings
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.registry import open_model, read_registry


@dataclass(frozen=True)
class Current:
    settings: Settings
    model: Model | None
    classes: ClassList

    @cached_property
    def choices(self) -> list[str]:
        return self.classes.choices(self.model.classes if self.model else ())


@dataclass
class Desk:
    workspace: Workspace
    settings: Settings
    """Those that it started with, or the last that could be read."""
    _known: dict[object, Current] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def current(self) -> Current:
        """It is read again when the settings or the live model have changed."""
        file = self.workspace.settings_file
        key = (read_registry(self.workspace).live, file.exists() and file.stat().st_mtime_ns)
        with self._lock:
            if key not in self._known:
                with suppress(UserError):  # an operator's slip must not stop the editors
                    self.settings = load_settings(self.workspace.root)
                model = open_model(self.workspace, key[0]) if key[0] else None
                classes = ClassList.of(self.workspace, self.settings)
                self._known = {key: Current(self.settings, model, classes)}
            return self._known[key]


@dataclass(frozen=True)
class Visit:
    workspace: Workspace
    current: Current
    editor: Editor

    @property
    def queue(self) -> Queue:
        return Queue(self.workspace, self.current.settings, self.editor)


def _visit(request: Request) -> Visit:
    desk: Desk = request.app.state.desk
    return Visit(desk.workspace, desk.current(), request.state.editor)


Visiting = Annotated[Visit, Depends(_visit)]
