"""Run by the process that workers are forked from, and by no other.

It only imports. Polars starts its thread pool at the first query, which would not survive a fork.
"""

import atexit
import gc
import os
from importlib import import_module

from newsbayes.allocator import reuse_freed_memory

# There is a process a core already. The libraries read these as they are imported.
os.environ.update(POLARS_MAX_THREADS="1", OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
reuse_freed_memory()
gc.disable()
for _name in ("prefect.task_engine", "prefect.task_runners", "newsbayes.flows.train", "rjieba"):
    import_module(_name)
gc.freeze()  # so that no collection makes a worker copy the pages that they share
gc.enable()
atexit.register(os._exit, 0)  # it holds the run's output open, and has nothing to save
