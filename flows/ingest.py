"""files -> articles, labels and rejected rows"""

from pathlib import Path

from newsbayes.flows.run import Ending, Run, operated
from newsbayes.ingest.options import ReadOptions
from newsbayes.reports.narration import narrate_ingest
from newsbayes.tasks.reading import ingest_files


@operated("ingest")
def ingest(
    workspace: Path, paths: list[Path] | None = None, read: ReadOptions | None = None
) -> Ending:
    """Store the articles and labels of files that have not been read yet.

    Args:
        workspace: The workspace's folder, as an absolute path.
        paths: Files or folders to read. Without any, the inbox.
        read: Columns and encoding, where the files do not make them plain.
    """
    run = Run(workspace)
    run.workspace.create()
    result = ingest_files(run.workspace, paths, run.settings, read)
    return result, narrate_ingest(result, run.workspace.root)
