"""The rows of given files, which are not stored."""

from collections.abc import Sequence
from pathlib import Path

from prefect import task

from newsbayes.formats.records.options import ReadOptions
from newsbayes.scoring.predict import GivenRows, read_given
from newsbayes.settings import Settings
from newsbayes.tasks import TIMED


@task(name="read", task_run_name="read", **TIMED)
def read_files(paths: Sequence[Path], settings: Settings, read: ReadOptions | None) -> GivenRows:
    return read_given(paths, settings, read or ReadOptions())
