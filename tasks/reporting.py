"""The task that writes the error report, and shows its digest in the UI."""

from prefect.artifacts import create_markdown_artifact

from newsbayes.evaluation.judged import Judged
from newsbayes.reports.error_report import Report, write_error_report
from newsbayes.settings import Settings
from newsbayes.store.report_folders import new_report_folder
from newsbayes.store.workspace import Workspace
from newsbayes.tasks.step import step


@step("report", "evaluate and write the report")
def write_report(
    workspace: Workspace, settings: Settings, judged: Judged, with_baseline: bool
) -> Report:
    folder = new_report_folder(workspace, judged.kind, judged.card.version)
    report = write_error_report(
        judged, folder, workspace=workspace, settings=settings, with_baseline=with_baseline
    )
    key = f"{workspace.slug}-{judged.kind}-report"
    create_markdown_artifact(report.markdown, key=key, description="Error report")
    return report
