"""Where mapped tasks run: in threads, in worker processes, or on a Dask cluster."""

import logging
import time
from collections.abc import Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import AbstractContextManager, ExitStack
from typing import Any, Self, TypeVar, cast
from unittest.mock import patch
from uuid import UUID

from prefect import Task, unmapped
from prefect.artifacts import create_progress_artifact, update_progress_artifact
from prefect.context import FlowRunContext
from prefect.settings import PREFECT_API_URL, temporary_settings
from prefect.task_runners import ProcessPoolTaskRunner, TaskRunner, ThreadPoolTaskRunner

from newsbayes.allocator import reuse_freed_memory
from newsbayes.flows.cluster import cluster_runner
from newsbayes.flows.worker_process import CONTEXT, prepare_worker, start_importing
from newsbayes.settings import Settings
from newsbayes.store.workspace import Workspace
from newsbayes.text.spec import Engine

logger = logging.getLogger(__name__)

_R = TypeVar("_R")

# Below this many characters, the work is done before worker processes would have started.
_WORTH_PROCESSES: dict[Engine, int] = {"rjieba": 6_000_000, "jieba": 300_000}
_PROGRESS_SECONDS = 3


class Pool:
    """A setting for `workers` is followed as given; without one, the amount of text decides."""

    def __init__(
        self, workspace: Workspace, settings: Settings, engine: Engine, chars: int
    ) -> None:
        reuse_freed_memory()
        self._workspace, self._settings = workspace, settings
        worthwhile = settings.workers > 1 or chars >= _WORTH_PROCESSES[engine]
        self._in_processes = worthwhile and settings.worker_count() > 1
        self._stack = ExitStack()
        self._runner: TaskRunner[Any] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._stack.close()

    def map(self, task: Task[..., _R], items: Sequence[object], **shared: object) -> list[_R]:
        """Runs `task(item, **shared)` for each item. Every task can be run twice without harm."""
        if not items:
            return []
        try:
            return self._map(task, items, shared)
        except BrokenProcessPool:
            # One killed worker fails every unfinished task, and only a new pool can retry them.
            logger.warning("A worker process was killed; starting new ones.")
            self._stack.close()
            self._runner = None
            return self._map(task, items, shared)

    def _map(
        self, task: Task[..., _R], items: Sequence[object], shared: dict[str, object]
    ) -> list[_R]:
        self._runner = self._runner or self._start()
        parameters = {"item": list(items), **{k: unmapped(value) for k, value in shared.items()}}
        results: list[_R] = []
        bar: Any = None
        shown = time.monotonic()
        with _naming_the_server():
            futures = self._runner.map(cast(Any, task), parameters)
        for future in futures:
            results.append(future.result())
            is_last = len(results) == len(items)
            if (is_last and bar) or time.monotonic() - shown > _PROGRESS_SECONDS:
                bar, shown = _show(task.name, len(results), len(items), bar), time.monotonic()
        return results

    def _start(self) -> TaskRunner[Any]:
        workers, scheduler = self._settings.worker_count(), self._settings.dask.scheduler
        if scheduler:
            return self._stack.enter_context(cluster_runner(scheduler, self._workspace))
        if self._in_processes:
            start_importing()
            runner = ProcessPoolTaskRunner(workers, initializer=prepare_worker)
            # The runner takes no context. With its own, each worker would repeat the imports.
            with patch("multiprocessing.get_context", return_value=CONTEXT):
                return self._stack.enter_context(runner)
        return self._stack.enter_context(ThreadPoolTaskRunner(workers))


def _naming_the_server() -> AbstractContextManager[object]:
    """A temporary server is not in the settings, so each worker would start one, and leave it."""
    client = cast(FlowRunContext, FlowRunContext.get()).client
    return temporary_settings(set_defaults={PREFECT_API_URL: str(client.api_url)})


def _show(name: str, done: int, total: int, bar: UUID | None) -> Any:
    logger.info("%s: %d of %d done.", name.capitalize(), done, total)
    if bar is None:
        return create_progress_artifact(100 * done / total, description=name.capitalize())
    return update_progress_artifact(bar, 100 * done / total)
