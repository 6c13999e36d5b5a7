"""Prefect's command line, in a process that ends when its standard input is closed.

The pipe closes however the parent ends, so not even SIGKILL leaves a server on the port.
"""

import os
import runpy
import signal
import sys
import threading

from prefect.server.schemas.core import Artifact
from prefect.server.utilities.schemas.bases import TimeSeriesBaseModel


def _follow_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


def _list_newest_artifact_first() -> None:
    """The UI sorts a run's artifacts by id, which is random. The summary is made last."""
    Artifact.model_fields["id"] = TimeSeriesBaseModel.model_fields["id"]
    Artifact.model_rebuild(force=True)


if __name__ == "__main__":
    _list_newest_artifact_first()
    threading.Thread(target=_follow_parent, daemon=True).start()
    runpy.run_module("prefect", run_name="__main__")
