"""One run: its workspace and settings, how it calls a step, and the time that each took.

Inside a Prefect flow a step is a task. Outside one it is the plain function, so the same order of
steps serves a command that has no server, and nothing here imports Prefect before it is needed.
"""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import partial
from pathlib import Path
from typing import ParamSpec, Self, TypeVar
from zoneinfo import ZoneInfo

from newsbayes.flows.tracker import FLOW_RUN
from newsbayes.i18n import _
from newsbayes.reports.summary import Summary
from newsbayes.results import Result
from newsbayes.settings import Settings, load_settings
from newsbayes.tasks.step import Step
from newsbayes.workspace.folder import Workspace

_P = ParamSpec("_P")
_R = TypeVar("_R")

Ending = tuple[Result, Summary]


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

    def do(self, step: Step[_P, _R], /, *args: _P.args, **kwargs: _P.kwargs) -> _R:
        """What the step returns."""
        with self.stage(step.name):
            return self.caller(step)(*args, **kwargs)

    def caller(self, step: Step[_P, _R], via: Callable[..., _R] | None = None) -> Callable[_P, _R]:
        """The step as a callable that any thread may use: a task in a flow, else the function.

        With `via`, each call hands the function and its arguments to that, to run elsewhere.
        """
        if tracker := FLOW_RUN.get():
            return partial(tracker.call, step, via)
        return partial(via, step.function) if via else step.function

    def show(self, markdown: str) -> None:
        """Adds a page below the run's summary in the Prefect UI."""
        if tracker := FLOW_RUN.get():
            tracker.pages.append(markdown)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Adds the block's time to the stage's, and gives it a line in the flow run's log."""
        start = time.perf_counter()
        yield
        spent = time.perf_counter() - start
        self.seconds[name] = round(self.seconds.get(name, 0) + spent, 3)
        if tracker := FLOW_RUN.get():
            line = _("The step {name} took {seconds:.1f} s.").format(name=name, seconds=spent)
            tracker.log(logging.INFO, line)
