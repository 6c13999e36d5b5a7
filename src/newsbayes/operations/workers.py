"""Local workers for mapped steps: threads for a little text, and processes for more.

A worker process imports this module first, so it imports nothing heavy.
"""

import atexit
import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import cloudpickle

from newsbayes.i18n import Language, _, language, set_language

if TYPE_CHECKING:
    from newsbayes.settings import Settings
    from newsbayes.workspace.folder import Workspace

logger = logging.getLogger(__name__)

_R = TypeVar("_R")

# For each engine, the characters that a core works through while a worker process starts, and
# how many cores threads can keep busy.
_START_CHARS = {"rjieba": 3_000_000, "jieba": 300_000}
_THREADED_CORES = {"rjieba": 1.3, "jieba": 1}


_EARLY_BYTES = 4_000_000  # of given files for each early process; threads do less as quickly

_early: list[ProcessPoolExecutor] = []


@contextmanager
def started_early(
    workspace: "Workspace", settings: "Settings", paths: Sequence[Path]
) -> Iterator[None]:
    """If the files are large, the first `LocalWorkers` inside finds its processes running.

    They start on the cores that are idle while a command imports its libraries.
    """
    size_bytes = sum(map(os.path.getsize, filter(os.path.isfile, paths)))
    count = size_bytes // _EARLY_BYTES
    if count > 1 and settings.worker_count() > 1 and not settings.dask.scheduler:
        _early.append(processes := _new_processes(settings.worker_count()))
        for _process in range(min(count, settings.worker_count())):
            processes.submit(_warm_up, workspace, settings)
    try:
        yield
    finally:
        while _early:
            _early.pop().shutdown()


class LocalWorkers:
    """A setting for `workers` is followed as given; without one, the amount of text decides."""

    def __init__(self, settings: "Settings") -> None:
        self.count, engine = settings.worker_count(), settings.text.engine
        self._start_chars = 0 if settings.workers > 1 else _START_CHARS[engine]
        self._saved_share = 1 - _THREADED_CORES[engine] / self.count
        self._processes = _early.pop() if _early else None
        self._restart = threading.Lock()
        self._chars = 0

    def expect(self, items: Sequence[object]) -> None:
        """Starts the processes, once the `chars` of all items so far make them worth it."""
        self._chars += sum(getattr(item, "chars", 0) for item in items)
        if items and self.count > 1 and self._chars * self._saved_share >= self._start_chars:
            self._processes = self._processes or _new_processes(self.count)

    def call(self, function: Callable[..., _R], /, *args: Any, **kwargs: Any) -> _R:
        """What the function returns, from a process if there are any. It may be called twice."""
        if not (processes := self._processes):
            return function(*args, **kwargs)
        # A task's function goes by value, so that the process need not import Prefect.
        work = cloudpickle.dumps(partial(function, *args, **kwargs))
        try:
            result: _R = processes.submit(_do, work).result()
        except BrokenProcessPool:
            # One killed worker fails every unfinished call, and only a new pool can repeat them.
            with self._restart:
                if self._processes is processes:
                    logger.warning(_("A worker process was killed; starting new ones."))
                    self._processes = _new_processes(self.count)
            result = self._processes.submit(_do, work).result()
        return result

    def map(self, function: Callable[..., _R], items: Sequence[object], *shared: Any) -> list[_R]:
        """The results of `function(item, *shared)`, in order. The processes end with it."""
        self.expect(items)
        try:
            with ThreadPoolExecutor(self.count) as threads:
                return list(threads.map(lambda item: self.call(function, item, *shared), items))
        finally:
            self.close()

    def close(self) -> None:
        if self._processes:
            self._processes.shutdown()
            self._processes = None


def _new_processes(count: int) -> ProcessPoolExecutor:
    context = multiprocessing.get_context("spawn")  # Polars' threads would not survive a fork
    return ProcessPoolExecutor(count, context, _prepare, (language(),))


def _warm_up(workspace: "Workspace", settings: "Settings") -> None:
    """Loads the libraries and the dictionary. The run itself will report a fault in either."""
    from newsbayes.text.tokens import segment
    from newsbayes.workspace.text_settings import text_spec

    segment(["新闻"], text_spec(workspace, settings.text))


def _do(work: bytes) -> Any:
    """Ctrl-C ends the work. An idle process ignores it, or each would print a traceback."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return cloudpickle.loads(work)()
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)


def _prepare(name: Language) -> None:
    # There is a process a core already. The libraries read these as they are imported.
    os.environ.update(POLARS_MAX_THREADS="1", OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
    set_language(name)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    atexit.register(os._exit, 0)  # the run need not wait while a dictionary is taken apart
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """After a SIGKILL of the run, its workers would otherwise wait for work for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
