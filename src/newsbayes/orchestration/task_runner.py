"""Where mapped tasks run: in threads, in worker processes, or on a Dask cluster.

Prefect's own process pool takes 2.4 s to start and 80 ms a task, and fails every unfinished task
when one worker is killed. So a local task runs in a thread, and waits there for a plain process.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import wraps
from typing import Any, Self

from prefect import Task
from prefect.context import FlowRunContext
from prefect.futures import PrefectFuture, PrefectFutureList
from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner

from newsbayes.operations.workers import LocalWorkers
from newsbayes.orchestration.cluster import cluster_runner
from newsbayes.settings import Settings
from newsbayes.tasks import TASK, add_seconds
from newsbayes.workspace.folder import Workspace


class Workers(TaskRunner[Any]):
    """Hands tasks to the runner that the settings name.

    `map` returns when all have ended, also those that were submitted before it.
    """

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._runner: TaskRunner[Any] | None = None
        self._submitted: list[PrefectFuture[Any]] = []

    def duplicate(self) -> Self:
        return type(self)()

    @contextmanager
    def opened(self, workspace: Workspace, settings: Settings) -> Iterator[None]:
        with ExitStack() as self._stack:
            self._workspace, self._scheduler = workspace, settings.dask.scheduler
            self._local, self._runner = LocalWorkers(settings), None
            self._stack.callback(self._local.close)
            yield

    def submit(
        self, task: Task[..., Any], parameters: dict[str, Any], *args: Any, **kw: Any
    ) -> Any:
        task = self._prepared(task, [next(iter(parameters.values()))])
        self._submitted.append(
            future := self._started_runner().submit(task, parameters, *args, **kw)
        )
        return future

    def map(
        self, task: Task[..., Any], parameters: dict[str, Any], wait_for: Any = None
    ) -> PrefectFutureList[Any]:
        start = time.perf_counter()
        futures = PrefectFutureList[Any]()  # type: ignore[abstract]
        if items := next(iter(parameters.values())):
            futures = self._started_runner().map(self._prepared(task, items), parameters, wait_for)
        while self._submitted:
            self._submitted.pop().result()
        futures.result()
        add_seconds(task.name, time.perf_counter() - start)
        return futures

    def _prepared(self, task: Task[..., Any], items: Sequence[object]) -> Task[..., Any]:
        if self._scheduler:
            return task
        self._local.expect(items)
        return _handing_over(task, self._local)

    def _started_runner(self) -> TaskRunner[Any]:
        if not self._runner and self._scheduler:
            self._runner = self._stack.enter_context(
                cluster_runner(self._scheduler, self._workspace)
            )
        if not self._runner:
            self._runner = self._stack.enter_context(ThreadPoolTaskRunner(self._local.count))
        return self._runner


def _handing_over(task: Task[..., Any], workers: LocalWorkers) -> Task[..., Any]:
    @wraps(task.fn)
    def call(*args: Any, **kwargs: Any) -> Any:
        return workers.call(task.fn, *args, **kwargs)

    return Task(call, name=task.name, task_run_name=task.task_run_name, **TASK)


@contextmanager
def workers_for(workspace: Workspace, settings: Settings) -> Iterator[None]:
    """The block in which a flow maps tasks. Its workers end with it, and so free their memory."""
    runner = context.task_runner if (context := FlowRunContext.get()) else None
    with ExitStack() as stack:
        if isinstance(runner, Workers):  # unless `with_options` has given the flow another
            stack.enter_context(runner.opened(workspace, settings))
        yield
