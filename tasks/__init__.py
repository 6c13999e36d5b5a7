"""Prefect tasks, one a file, and the options that they share. The library does their work."""

import errno
from contextvars import ContextVar
from typing import Any

from prefect import State, Task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import TaskRun

from newsbayes.errors import error_number

SECONDS: ContextVar[dict[str, float]] = ContextVar("seconds")
"""The time that the present flow run has spent, by the task's name. `--json` prints it."""

# What a shared file system does now and then. A full disk or a bad file would only fail again.
_PASSING = {errno.EIO, errno.ESTALE, errno.EAGAIN, errno.EBUSY, errno.ETIMEDOUT}


def add_seconds(name: str, spent: float) -> None:
    seconds = SECONDS.get({})
    seconds[name] = round(seconds.get(name, 0) + spent, 3)


def _add_run_time(task: Task[..., Any], run: TaskRun, state: State[Any]) -> None:
    add_seconds(task.name, run.total_run_time.total_seconds())


def _may_pass(task: Task[..., Any], run: TaskRun, state: State[Any]) -> bool:
    return error_number(state.data) in _PASSING


TASK: dict[str, Any] = {
    # Prefect neither caches nor stores a result: the workspace has its own fingerprints.
    "cache_policy": NO_CACHE,
    "persist_result": False,
    "retries": 2,
    "retry_delay_seconds": 5,
    "retry_condition_fn": _may_pass,
}
TIMED: dict[str, Any] = {**TASK, "on_completion": [_add_run_time]}
"""For a task that is called. Mapped tasks overlap, so the task runner times them together."""
