"""Mapped tasks in local processes."""

import os
import signal
import sys

from prefect import flow, task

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
