"""The `study` command."""

import typer

from newsbayes.cli.common import (
    DEFAULT_WORKSPACE,
    JsonOption,
    Paths,
    WorkersOption,
    WorkspaceOption,
    absolute,
    emit_run,
    with_read_flags,
)
from newsbayes.cli.launch import launch
from newsbayes.formats.records.options import ReadOptions

commands = typer.Typer()


@commands.command()
@with_read_flags
def study(
    read: ReadOptions,
    paths: Paths = None,
    workers: WorkersOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Repeat the paper's experiments, compare classifiers, and write the best settings.

    Given files are studied alone and are not stored, so no later model learns from them. Without
    any, the inbox is ingested and the workspace's labelled articles are studied. The live model
    never changes.
    """
    given = absolute(paths)
    result = launch("study", workspace, paths=given, read=read, workers=workers)
    from newsbayes.reports.summaries.study_summary import narrate_study

    emit_run(as_json, result, narrate_study(result), workspace)
