"""files and sources -> rows, articles, labels and rejected rows"""

from pathlib import Path

from newsbayes.flows.operated import operated
from newsbayes.flows.run import Ending, Run
from newsbayes.formats.records.options import ReadOptions
from newsbayes.reports.ingest_summary import narrate_ingest
from newsbayes.tasks.reading import INGEST


@operated("ingest")
def ingest(
    workspace: Path,
    paths: list[Path] | None = None,
    read: ReadOptions | None = None,
    again: bool = False,
) -> Ending:
    """Store the articles and labels of files that have not been read yet.

    Args:
        workspace: The workspace's folder, as an absolute path.
        paths: Files or folders to read. Without any, the inbox and the sources.
        read: Columns and encoding, where the files do not make them plain.
        again: Also read the files that were read before, as after an upgrade.
    """
    run = Run.of(workspace)
    run.workspace.create()
    result = run.do(
        INGEST, run.workspace, paths or [], run.settings, read or ReadOptions(), again=again
    )
    return result, narrate_ingest(result, run.workspace.root)
