"""The problems that only a run can see, stored so that every page and command shows them."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from newsbayes.formats.files import SourceFile
from newsbayes.formats.records.options import ReadOptions
from newsbayes.intake.arrivals import find_arrivals
from newsbayes.operations.problems import (
    file_instance,
    readable_settings,
)
from newsbayes.reports import problems as words
from newsbayes.results import Result
from newsbayes.results.ingest import IngestResult
from newsbayes.results.score import ScoreResult
from newsbayes.results.train import TrainResult
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.problems import note_problems, read_problem_log


def note_findings(flow: str, workspace: Workspace, result: Result) -> None:
    """Stores what only this run could see."""
    note_problems(workspace, "failed_run", [], checked=[flow])
    ingest = result.ingest if isinstance(result, TrainResult | ScoreResult) else result
    if isinstance(ingest, IngestResult):
        unread = [
            words.unread_file(fault).model_copy(update={"instance": file_instance(fault.file)})
            for fault in ingest.files_failed
        ]
        checked = [*(problem.subject for problem in unread), *_restored_files(workspace)]
        note_problems(workspace, "unread_file", unread, checked=checked)
    if isinstance(result, ScoreResult):
        silent = [words.silent_crawler(workspace.inbox)] if result.state == "Empty inbox" else []
        note_problems(workspace, "silent_crawler", silent)
        if result.scored:
            alone = [words.no_encoder(flow, result.encoder_fault)] if result.encoder_fault else []
            note_problems(workspace, "no_encoder", alone, checked=[flow])
        if result.drift:
            moved = words.drift(workspace.root, result.model_version, result.drift.alarms)
            note_problems(workspace, "drift", [moved] if result.drift.alarms else [])


def _restored_files(workspace: Workspace) -> Iterator[str]:
    """The unread files that now hold bytes which were read before, and so get no new reading."""
    for problem in read_problem_log(workspace).noted:
        name = problem.subject
        if problem.kind == "unread_file" and file_instance(name) not in ("", problem.instance):
            files, settings = [SourceFile(Path(name))], readable_settings(workspace)
            with suppress(OSError):
                if find_arrivals(workspace, files, settings, ReadOptions(), are_named=True).known:
                    yield name
