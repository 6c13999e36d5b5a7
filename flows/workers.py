"""Local worker processes. A command can start them ahead, while it is still importing Prefect."""

import multiprocessing
import os
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar

from newsbayes.allocator import reuse_freed_memory
from newsbayes.i18n import Language, language, set_language
from newsbayes.text.spec import Engine

WORTH_PROCESSES: dict[Engine, int] = {"rjieba": 3_000_000, "jieba": 300_000}
"""Below this many characters, the work is done before worker processes would have started."""

_AHEAD: ContextVar[dict[int, ProcessPoolExecutor]] = ContextVar("workers_ahead")


def worker_processes(count: int) -> ProcessPoolExecutor:
    """Those that were started ahead, or new ones. The caller shuts them down.

    They are spawned, since Polars' threads would not survive a fork.
    """
    if ready := _AHEAD.get({}).pop(count, None):
        return ready
    context = multiprocessing.get_context("spawn")
    return ProcessPoolExecutor(count, context, _prepare_worker, (language(),))


@contextmanager
def started_ahead(count: int, engine: Engine) -> Iterator[None]:
    """Inside, the first `worker_processes` have been loading their libraries since the start."""
    with worker_processes(count) as processes:
        for _ in range(count):
            processes.submit(_load, engine)
        token = _AHEAD.set({count: processes})
        try:
            yield
        finally:
            _AHEAD.reset(token)


def _load(engine: Engine) -> None:
    import newsbayes.workspace.cache.segment  # noqa: F401
    from newsbayes.text.spec import TextSpec
    from newsbayes.text.tokens import segment

    segment(["词典"], TextSpec(engine=engine))


def _prepare_worker(name: Language) -> None:
    # There is a process a core already. The libraries read these as they are imported.
    os.environ.update(POLARS_MAX_THREADS="1", OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
    reuse_freed_memory()
    set_language(name)
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    """After a SIGKILL of the run, its workers would otherwise wait for work for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
