"""What a local worker process does before its first task."""

import multiprocessing
import os
import threading

from newsbayes.allocator import reuse_freed_memory


def prepare_worker() -> None:
    # There is a process a core already. This works because the libraries are not imported yet.
    for name in ("POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ[name] = "1"
    reuse_freed_memory()
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    """After a SIGKILL of the run, its workers would otherwise wait for work for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
