"""Removing erased articles from what this workspace's runs left on the Prefect server."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import compress
from typing import TypeVar

from prefect.client.orchestration import get_client
from prefect.client.schemas.actions import ArtifactUpdate
from prefect.client.schemas.filters import ArtifactFilter, FlowFilter, LogFilter
from prefect.client.schemas.sorting import ArtifactSort, FlowRunSort
from prefect.exceptions import ObjectNotFound

from newsbayes.operations.erasing.quotations import Quotations
from newsbayes.orchestration.history import FLOW_PREFIX
from newsbayes.workspace.folder import Workspace

_Item = TypeVar("_Item")


def erase_from_prefect(workspace: Workspace, quotations: Quotations) -> None:
    """Deletes the artifacts that quote the texts, and the runs whose log or end state does.

    Prefect deletes a log only with its run.
    """
    with get_client(sync_client=True) as client:
        read_runs = partial(
            client.read_flow_runs,
            flow_filter=FlowFilter(name={"like_": FLOW_PREFIX}),
            sort=FlowRunSort.ID_DESC,
        )
        root = str(workspace.root)
        runs = [run for run in _all(read_runs) if run.parameters.get("workspace") == root]
        ours = [ArtifactFilter(key={"like_": f"{workspace.slug}-"})]
        ours += [ArtifactFilter(flow_run_id={"any_": [run.id]}) for run in runs]
        read = partial(client.read_artifacts, sort=ArtifactSort.ID_DESC)
        pages = {
            artifact.id: json.dumps(artifact.data)
            for one in ours
            for artifact in _all(partial(read, artifact_filter=one))
        }
        quoting = list(compress(pages, quotations.found_in(pages.values())))
        # Deleting a keyed artifact copies it, or the one before it, into an event.
        for artifact_id in quoting:
            with suppress(ObjectNotFound):
                client.update_artifact(artifact_id, ArtifactUpdate(data=""))
        for artifact_id in quoting:
            with suppress(ObjectNotFound):
                client.delete_artifact(artifact_id)

        said = {}
        for run in runs:
            if run.state and run.state.is_final():
                logs = _all(partial(client.read_logs, LogFilter(flow_run_id={"any_": [run.id]})))
                said[run.id] = "\n".join([run.state.message or "", *(log.message for log in logs)])
        for run_id in compress(said, quotations.found_in(said.values())):
            with suppress(ObjectNotFound):
                client.delete_flow_run(run_id)


def _all(read: Callable[..., Sequence[_Item]]) -> Iterator[_Item]:
    """The items of every page."""
    offset = 0
    while page := read(offset=offset):
        yield from page
        offset += len(page)
