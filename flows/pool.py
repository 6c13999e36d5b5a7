"""Where mapped steps run: in threads, in worker processes, or on a Dask cluster.

A local worker gets the plain function and never imports Prefect. Its task waits for it in a thread
of the flow's process.
"""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from typing import Any, Self, TypeVar

from newsbayes.allocator import reuse_freed_memory
from newsbayes.flows.run import Run
from newsbayes.flows.tracker import FLOW_RUN
from newsbayes.flows.workers import WORTH_PROCESSES, worker_processes
from newsbayes.i18n import _
from newsbayes.tasks.step import Step
from newsbayes.text.spec import Engine

logger = logging.getLogger(__name__)

_R = TypeVar("_R")


class Pool:
    """A setting for `workers` is followed as given; without one, the amount of text decides."""

    def __init__(self, run: Run, engine: Engine, chars: int) -> None:
        self._run, self._workers = run, run.settings.worker_count()
        worthwhile = run.settings.workers > 1 or chars >= WORTH_PROCESSES[engine]
        self._in_processes = worthwhile and self._workers > 1
        self._stack = ExitStack()
        self._processes: ProcessPoolExecutor | None = None
        self._cluster: Any = None

    def __enter__(self) -> Self:
        reuse_freed_memory()
        return self

    def __exit__(self, *error: object) -> None:
        self._stack.close()

    def map(self, step: Step[..., _R], items: Sequence[object], **shared: object) -> list[_R]:
        """The results of `step(item, **shared)`, in order. A step may be run twice without harm."""
        with self._run.stage(step.name):
            if items and self._run.settings.dask.scheduler and FLOW_RUN.get():
                return self._on_cluster(step, items, shared)
            try:
                return self._here(step, items, shared)
            except BrokenProcessPool:
                # One killed worker fails every unfinished task, and only a new pool can retry them.
                logger.warning(_("A worker process was killed; starting new ones."))
                self._stack.close()
                self._processes = None
                return self._here(step, items, shared)

    def _here(
        self, step: Step[..., _R], items: Sequence[object], shared: dict[str, object]
    ) -> list[_R]:
        if items and self._in_processes and not self._processes:
            self._processes = self._stack.enter_context(worker_processes(self._workers))
        call = self._run.caller(step, self._call)
        # One thread more than workers, so that none idles while Prefect records a task.
        threads = ThreadPoolExecutor(self._workers + bool(self._processes))
        try:
            futures = [threads.submit(call, item, **shared) for item in items]
            return [future.result() for future in futures]
        finally:
            threads.shutdown(cancel_futures=True)

    def _call(self, function: Callable[..., _R], *args: object, **kwargs: object) -> _R:
        if self._processes:
            return self._processes.submit(function, *args, **kwargs).result()
        return function(*args, **kwargs)

    def _on_cluster(
        self, step: Step[..., _R], items: Sequence[object], shared: dict[str, object]
    ) -> list[_R]:
        from newsbayes.flows.cluster import cluster_runner, map_on_cluster

        address, workspace = self._run.settings.dask.scheduler or "", self._run.workspace
        self._cluster = self._cluster or self._stack.enter_context(
            cluster_runner(address, workspace)
        )
        return map_on_cluster(self._cluster, step.task(), items, shared)
