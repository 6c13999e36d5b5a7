"""One run: its workspace and settings, how it calls a step, and the time that each took.

Inside a Prefect flow a step is a task. Outside one it is the plain function, so the same order of
steps serves a command that has no server, and nothing here imports Prefect before it is needed.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path
from typing import ParamSpec, Self, TypeVar
from uuid import UUID
from zoneinfo import ZoneInfo

from newsbayes.reports.summary import Summary
from newsbayes.results import Result
from newsbayes.settings import Settings, load_settings
from newsbayes.store.workspace import Workspace
from newsbayes.tasks.step import Step

_P = ParamSpec("_P")
_R = TypeVar("_R")

Ending = tuple[Result, Summary]

FLOW_RUN: ContextVar[UUID | None] = ContextVar("flow_run", default=None)
"""The Prefect run that this code is part of, if any."""


@dataclass(frozen=True)
class Run:
    workspace: Workspace
    settings: Settings
    seconds: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, workspace: Path, settings_file: Path | None = None, **flags: object) -> Self:
        store = Workspace.at(workspace)
        return cls(store, load_settings(store.root, snippet=settings_file, flags=flags))

    def today(self) -> date:
        return datetime.now(ZoneInfo(self.settings.schedule.timezone)).date()

    def do(self, step: Step[_P, _R], *args: _P.args, **kwargs: _P.kwargs) -> _R:
        """What the step returns."""
        with self.stage(step.name):
            return (step.task() if FLOW_RUN.get() else step.function)(*args, **kwargs)

    def show(self, name: str, description: str, markdown: str) -> None:
        """Puts a page on the run's Artifacts tab. Without Prefect there is no such tab."""
        if FLOW_RUN.get():
            from prefect.artifacts import create_markdown_artifact

            key = f"{self.workspace.slug}-{name}"
            create_markdown_artifact(markdown, key=key, description=description)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[name] = round(self.seconds.get(name, 0) + time.perf_counter() - start, 3)
