"""The study's page, and its best settings as a file."""

from collections.abc import Sequence
from pathlib import Path

from prefect import task

from newsbayes.formats.records.options import ReadOptions
from newsbayes.reports.study_report import StudyReport
from newsbayes.results.study import Study
from newsbayes.tasks import TIMED
from newsbayes.training.report import report_study
from newsbayes.workspace.folder import Workspace


@task(task_run_name="report", **TIMED)
def report(
    workspace: Workspace, study: Study, paths: Sequence[Path], read: ReadOptions | None
) -> StudyReport:
    return report_study(workspace, study, paths, read or ReadOptions())
