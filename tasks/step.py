"""A step of the library as a Prefect task."""

import errno
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar

from newsbayes.errors import error_number

if TYPE_CHECKING:
    from prefect import Task

_P = ParamSpec("_P")
_R = TypeVar("_R")

# What a shared file system does now and then. A full disk or a bad file would only fail again.
_PASSING = {errno.EIO, errno.ESTALE, errno.EAGAIN, errno.EBUSY, errno.ETIMEDOUT}


@dataclass(frozen=True)
class Step(Generic[_P, _R]):
    """A plain function, with the `name` of its task and its stage in the timings.

    `detail` follows the name in the Prefect UI, and may quote the function's parameters.
    """

    name: str
    function: Callable[_P, _R]
    detail: str = ""

    def task(self, via: Callable[..., _R] | None = None) -> "Task[_P, _R]":
        """A task that Prefect neither caches nor stores: the workspace has its own fingerprints.

        With `via`, the task hands the function and its arguments to that, to run elsewhere.
        """
        from prefect import task
        from prefect.cache_policies import NO_CACHE

        @wraps(self.function)
        def handing_over(*args: _P.args, **kwargs: _P.kwargs) -> _R:
            return via(self.function, *args, **kwargs) if via else self.function(*args, **kwargs)

        return task(
            name=self.name,
            task_run_name=f"{self.name} {self.detail}".strip(),
            cache_policy=NO_CACHE,
            persist_result=False,
            retries=2,
            retry_delay_seconds=5,
            retry_condition_fn=_may_pass,
        )(handing_over if via else self.function)


def _may_pass(task: Any, run: Any, state: Any) -> bool:
    return error_number(state.data) in _PASSING
