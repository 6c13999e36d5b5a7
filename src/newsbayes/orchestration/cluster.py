"""Join an existing Dask cluster, once its workers have shown that they can do the work."""

import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

from prefect.client.orchestration import get_client
from prefect.settings import PREFECT_API_URL, temporary_settings
from prefect.task_runners import TaskRunner

from newsbayes.errors import UserError
from newsbayes.i18n import _, language, set_language
from newsbayes.workspace.folder import Workspace

_MUST_MATCH = ("newsbayes", "prefect", "rjieba", "jieba", "opencc", "polars")
_PATIENCE_SECONDS = 20


@contextmanager
def cluster_runner(address: str, workspace: Workspace) -> Iterator[TaskRunner[Any]]:
    try:
        from prefect_dask.task_runners import DaskTaskRunner
    except ImportError:
        raise UserError(
            _(
                "A Dask scheduler is set, but the dask extra is not installed.\n"
                'Run `pip install ".[dask]"` in the checkout, or remove scheduler under [dask].'
            )
        ) from None

    with DaskTaskRunner(address=address, client_kwargs={"timeout": _PATIENCE_SECONDS}) as runner:
        try:
            client: Any = runner.client
            client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
        except (OSError, ValueError):
            raise UserError(
                _(
                    "No Dask scheduler with a worker answers at {address}.\n"
                    "Start `dask scheduler` and `dask worker`, or correct scheduler under [dask]."
                ).format(address=address)
            ) from None
        _check_python(client)
        _check_workers(client, workspace)
        client.run(set_language, language())
        # Prefect's own temporary server is not in the settings, so each worker would start one.
        url = str(get_client(sync_client=True).api_url)
        with temporary_settings(set_defaults={PREFECT_API_URL: url}):
            yield runner


def _check_python(client: Any) -> None:
    """From what the workers told the scheduler: no function of ours would run on another Python."""
    ours = ".".join(platform.python_version_tuple()[:2])
    for worker, versions in client.get_versions()["workers"].items():
        theirs = ".".join(versions["packages"]["python"].split(".")[:2])
        if theirs != ours:
            raise _other_version(worker, "Python", theirs, ours)


def _other_version(worker: str, name: str, theirs: str, ours: str) -> UserError:
    message = _(
        "The Dask worker {worker} has {name} {theirs}, and this machine {ours}.\n"
        "Install the same versions there, and restart the worker."
    )
    return UserError(message.format(worker=worker, name=name, theirs=theirs, ours=ours))


def _check_workers(client: Any, workspace: Workspace) -> None:
    # Defined here so that it travels by value, and runs even where newsbayes is not installed.
    def look(marker: str, packages: tuple[str, ...]) -> tuple[bool, dict[str, str]]:
        from importlib.metadata import distributions

        found = {package.name.lower(): package.version for package in reversed([*distributions()])}
        return os.access(marker, os.W_OK), {name: found.get(name, "none") for name in packages}

    marker = workspace.new_probe_file()  # another folder at that path would have a manifest too
    marker.touch()
    try:
        answers = client.run(look, str(marker), _MUST_MATCH)
    finally:
        marker.unlink()
    for worker, (sees_workspace, versions) in answers.items():
        for name, theirs in versions.items():
            if theirs != version(name):
                raise _other_version(worker, name, theirs, version(name))
        if not sees_workspace:
            raise UserError(
                _(
                    "The Dask worker {worker} cannot see or write to {workspace}.\n"
                    "Mount the workspace at the same path on every machine."
                ).format(worker=worker, workspace=workspace.root)
            )
