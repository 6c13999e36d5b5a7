"""Local worker processes. They are forked from one process that has done the imports."""

import multiprocessing
import os
import ssl
import threading
from functools import cache
from multiprocessing import forkserver

CONTEXT = multiprocessing.get_context("forkserver")


def start_importing() -> None:
    """Returns at once. The imports take seconds, which a spare core can spend ahead of need."""
    CONTEXT.set_forkserver_preload(["newsbayes.flows.worker_imports"])
    forkserver.ensure_running()


def prepare_worker() -> None:
    # Prefect makes a client for every task, and each would parse all certificates again.
    ssl.create_default_context = cache(ssl.create_default_context)  # type: ignore[assignment]
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    """After a SIGKILL of the run, its workers would otherwise wait for work for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
