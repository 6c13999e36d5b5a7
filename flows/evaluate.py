"""labelled files -> live model -> error report"""

from pathlib import Path

from newsbayes.flows import given_files
from newsbayes.flows.operated import operated
from newsbayes.flows.run import Ending
from newsbayes.formats.records.options import ReadOptions


@operated("evaluate")
def evaluate(
    workspace: Path,
    paths: list[Path],
    read: ReadOptions | None = None,
    workers: int | None = None,
    baseline: bool = False,
) -> Ending:
    """Hold the live model against every row of labelled files, which are not stored.

    Args:
        workspace: The workspace's folder, as an absolute path.
        paths: Labelled files or folders.
        read: Columns and encoding, where the files do not make them plain.
        workers: How many processes to use.
        baseline: Also score a TF-IDF logistic regression in the report.
    """
    return given_files.evaluate(workspace, paths, read, workers, baseline)
