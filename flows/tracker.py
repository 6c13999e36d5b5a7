"""The link from a run's steps to its Prefect flow run, which may begin later than they do.

A temporary server needs seconds to start. So a command's steps begin at once, and the flow run
catches up with them. Nothing here imports Prefect before the flow run is there.
"""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import Context, ContextVar, copy_context
from functools import partial
from typing import Any, TypeVar

from newsbayes.reports.escaping import terminal_text
from newsbayes.tasks.step import Step

_R = TypeVar("_R")


class Tracker(logging.Handler):
    """One run's tasks, log and pages. As a handler, it takes the library's log lines."""

    def __init__(self) -> None:
        super().__init__()
        self.pages: list[str] = []
        self.task_count = 0
        self._flow_run: Context | None = None
        self._backlog: list[Callable[[], object]] = []
        self._turn = threading.Lock()

    def attach(self) -> None:
        """Shows what has happened so far in the calling flow run, and from now on the rest."""
        with self._turn:
            self._flow_run = copy_context()
        while self._backlog:
            self._backlog.pop(0)()

    def call(
        self, step: Step[..., _R], via: Callable[..., _R] | None, /, *args: Any, **kwargs: Any
    ) -> _R:
        """What the step returns, as a task. The task of an early step only waits for its end."""
        end: Future[Any] = Future()

        def follow() -> None:
            task = step.task(lambda *_, **__: end.result()).with_options(retries=0)
            task(*args, **kwargs, return_state=True)

        with self._turn:
            self.task_count += 1
            if (flow_run := self._flow_run) is None:
                self._backlog.append(follow)
        if flow_run is not None:
            return flow_run.copy().run(step.task(via), *args, **kwargs)
        try:
            result = via(step.function, *args, **kwargs) if via else step.function(*args, **kwargs)
        except BaseException as error:
            end.set_exception(error)
            raise
        end.set_result(None)
        return result

    def emit(self, record: logging.LogRecord) -> None:
        self.log(record.levelno, record.getMessage())

    def log(self, level: int, message: str) -> None:
        """Adds a line to the flow run's log."""
        write = partial(_write, level, message)
        with self._turn:
            if (flow_run := self._flow_run) is None:
                self._backlog.append(write)
                return
        flow_run.copy().run(write)


def _write(level: int, message: str) -> None:
    from prefect import get_run_logger

    get_run_logger().log(level, terminal_text(message))


FLOW_RUN: ContextVar[Tracker | None] = ContextVar("flow_run", default=None)
"""The tracker of the flow run that this code is part of, if any."""
