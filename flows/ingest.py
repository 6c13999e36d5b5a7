"""files and sources -> rows, articles, labels and rejected rows -> feed"""

from pathlib import Path

from prefect import flow

from newsbayes.formats.records.options import ReadOptions
from newsbayes.orchestration.ending import FLOW, Ending, reported
from newsbayes.orchestration.task_runner import workers_for
from newsbayes.reports.summaries.ingest_summary import narrate_ingest
from newsbayes.results.score import DeliveredIngest
from newsbayes.settings import load_settings
from newsbayes.tasks.alert import alert
from newsbayes.tasks.ingest import ingest as ingest_task
from newsbayes.tasks.scoring import feed
from newsbayes.workspace.folder import Workspace


@flow(name="newsbayes-ingest", **FLOW)
@reported
def ingest(
    workspace: Path,
    paths: list[Path] | None = None,
    read: ReadOptions | None = None,
    again: bool = False,
) -> Ending:
    """Store the articles and labels of files that have not been read yet.

    New labels, such as a review's, are delivered to the feed's address at once.

    Args:
        workspace: The workspace's folder, as an absolute path.
        paths: Files or folders to read. Without any, the inbox and the sources.
        read: Columns and encoding, where the files do not make them plain.
        again: Also read the files that were read before, as after an upgrade.
    """
    store = Workspace.at(workspace)
    settings = load_settings(store.root)
    store.create()
    with workers_for(store, settings):
        ingested = ingest_task(store, paths or [], settings, read, again=again)
    delivery = None
    if settings.feed.url and (ingested.labelled or ingested.updated):
        with store.lock("score"):  # so that deliveries arrive in their order
            delivery = feed(store, settings)
    result = DeliveredIngest(**dict(ingested), delivery=delivery)
    return Ending(result, alert("ingest", store, result, narrate_ingest(result, store.root)))
