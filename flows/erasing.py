"""Removing erased articles from what this workspace's runs left on the Prefect server."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import compress
from typing import TypeVar

from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import ArtifactFilter, FlowFilter, FlowRunFilter, LogFilter
from prefect.client.schemas.sorting import ArtifactSort, FlowRunSort
from prefect.exceptions import ObjectNotFound

from newsbayes.flows.endings import ENDED, FLOW_PREFIX
from newsbayes.store.quotations import Quotations
from newsbayes.store.workspace import Workspace

_Item = TypeVar("_Item")


def erase_from_prefect(workspace: Workspace, quotations: Quotations) -> None:
    """Deletes the artifacts that quote the texts, and the runs whose log or end state does.

    Prefect deletes a log only with its run.
    """
    with get_client(sync_client=True) as client:
        ours = ArtifactFilter(key={"like_": f"{workspace.slug}-"})
        read = partial(client.read_artifacts, artifact_filter=ours, sort=ArtifactSort.ID_DESC)
        quoting = [
            artifact.id
            for page in _pages(read)
            for artifact in compress(page, quotations.found_in(json.dumps(a.data) for a in page))
        ]
        for artifact_id in quoting:
            with suppress(ObjectNotFound):
                client.delete_artifact(artifact_id)

        flows = FlowFilter(name={"like_": FLOW_PREFIX})
        read_runs = partial(
            client.read_flow_runs,
            flow_filter=flows,
            flow_run_filter=FlowRunFilter(state=ENDED),
            sort=FlowRunSort.ID_DESC,
        )
        root = str(workspace.root)
        runs = [
            r for page in _pages(read_runs) for r in page if r.parameters.get("workspace") == root
        ]
        said = []
        for run in runs:
            read_logs = partial(client.read_logs, LogFilter(flow_run_id={"any_": [run.id]}))
            lines = [log.message for page in _pages(read_logs) for log in page]
            said.append("\n".join([*lines, (run.state and run.state.message) or ""]))
        for run in compress(runs, quotations.found_in(said)):
            with suppress(ObjectNotFound):
                client.delete_flow_run(run.id)


def _pages(read: Callable[..., Sequence[_Item]]) -> Iterator[Sequence[_Item]]:
    offset = 0
    while page := read(offset=offset):
        yield page
        offset += len(page)
