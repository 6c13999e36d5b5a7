"""What all our tasks have in common."""

import errno
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from prefect import State, Task, task
from prefect.cache_policies import NO_CACHE

from newsbayes.errors import error_number

_P = ParamSpec("_P")
_R = TypeVar("_R")

# What a shared file system does now and then. A full disk or a bad file would only fail again.
_PASSING = {errno.EIO, errno.ESTALE, errno.EAGAIN, errno.EBUSY, errno.ETIMEDOUT}


def step(name: str, run_name: str | None = None) -> Callable[[Callable[_P, _R]], Task[_P, _R]]:
    """A task that Prefect neither caches nor stores: the workspace has its own fingerprints."""

    def decorate(function: Callable[_P, _R]) -> Task[_P, _R]:
        return task(
            name=name,
            task_run_name=run_name or name,
            cache_policy=NO_CACHE,
            persist_result=False,
            retries=2,
            retry_delay_seconds=5,
            retry_condition_fn=_may_pass,
        )(function)

    return decorate


def _may_pass(task: Any, run: Any, state: State[Any]) -> bool:
    return error_number(state.data) in _PASSING
