"""Mapped tasks in local processes."""

import multiprocessing
import os
import signal
import sys
import time

from prefect import flow, task

from newsbayes.operations.workers import LocalWorkers, started_early
from newsbayes.orchestration.task_runner import Workers, workers_for
from newsbayes.settings import load_settings
from newsbayes.tasks import TASK
from newsbayes.workspace.folder import Workspace


def test_a_killed_worker_is_replaced_and_none_imports_prefect(server, tmp_path):
    @task(**TASK)
    def square(number, killed):
        if number == 2 and not killed.exists():
            killed.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return number**2, os.getpid(), "prefect" in sys.modules

    @flow(task_runner=Workers())
    def squares():
        with workers_for(Workspace(tmp_path), load_settings(tmp_path, flags={"workers": 2})):
            return square.map(list(range(6)), tmp_path / "killed").result()

    results, processes, has_prefect = zip(*squares(), strict=True)
    assert results == (0, 1, 4, 9, 16, 25) and (tmp_path / "killed").exists()
    assert os.getpid() not in processes and not any(has_prefect)


def test_large_files_start_the_processes_that_the_run_then_uses(tmp_path, capfd):
    settings, store = load_settings(tmp_path, flags={"workers": 2}), Workspace(tmp_path)
    (news := tmp_path / "news.txt").write_bytes(b"x" * 9_000_000)
    before = set(multiprocessing.active_children())
    with started_early(store, settings, [tmp_path, tmp_path / "missing"]):
        assert set(multiprocessing.active_children()) == before
    with started_early(store, settings, [news]):
        early = {child.pid for child in set(multiprocessing.active_children()) - before}
        workers = LocalWorkers(settings)
        os.kill(workers.call(os.getpid), signal.SIGINT)  # Ctrl-C is for the command to answer
        time.sleep(1)
        used = workers.map(lambda _item: os.getpid(), range(6))
    assert len(early) == 2 and set(used) <= early and "Traceback" not in capfd.readouterr().err
    with started_early(store, settings, [news]):  # and a run that is refused leaves none behind
        pass
    assert set(multiprocessing.active_children()) == before
