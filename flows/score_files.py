"""given files -> live model -> one output file"""

from pathlib import Path

from newsbayes.flows import given_files
from newsbayes.flows.operated import operated
from newsbayes.flows.run import Ending
from newsbayes.formats.records.options import ReadOptions


@operated("score-files")
def score_files(
    workspace: Path,
    paths: list[Path],
    output: Path,
    read: ReadOptions | None = None,
    workers: int | None = None,
) -> Ending:
    """Label these files, a row for each of theirs, and store nothing in the workspace.

    Args:
        workspace: The workspace's folder, as an absolute path.
        paths: Files or folders to label.
        output: A .parquet, .csv, .jsonl or .xlsx file to write.
        read: Columns and encoding, where the files do not make them plain.
        workers: How many processes to use.
    """
    return given_files.score_files(workspace, paths, output, read, workers)
