"""The error report of `train` and `evaluate`: one page, its data, and a digest for the UI."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from newsbayes import atomic
from newsbayes.evaluation.diagnosis import Diagnosis
from newsbayes.evaluation.judged import Judged
from newsbayes.reports.error_charts import ErrorCharts
from newsbayes.reports.error_data import write_data
from newsbayes.reports.error_digest import digest
from newsbayes.reports.error_page import error_page
from newsbayes.reports.findings import top_findings
from newsbayes.reports.remedies import Remedies
from newsbayes.settings import Settings
from newsbayes.steps.baselines import majority_scores, regression_scores
from newsbayes.store.report_folders import new_report_folder
from newsbayes.store.workspace import Workspace


@dataclass(frozen=True)
class Report:
    page: Path
    findings: tuple[str, ...]  # plain text
    markdown: str  # safe to show in the Prefect UI
    overrides: dict[str, Any] = field(default_factory=dict)


def write_error_report(
    judged: Judged,
    folder: Path,
    *,
    workspace: Workspace,
    settings: Settings,
    with_baseline: bool = False,
) -> Report:
    """The remedies add to `settings`, and their commands name `workspace`."""
    diagnosis, page = Diagnosis(judged), folder / "report.html"
    baselines = {"majority class": majority_scores(judged)}
    if with_baseline:
        baselines["logistic regression"] = regression_scores(judged, workspace)
    findings, charts = top_findings(diagnosis, baselines), ErrorCharts.of(diagnosis)
    with atomic.publishing(folder) as draft:
        draft.mkdir()
        write_data(diagnosis, baselines, draft)
        remedies = Remedies(diagnosis, settings, workspace.root, folder).write(draft)
        html = error_page(diagnosis, baselines, findings, charts, remedies)
        (draft / page.name).write_text(html, encoding="utf-8")
    markdown = digest(diagnosis, findings, charts, remedies, str(page))
    return Report(page, findings, markdown)


def report(workspace: Workspace, settings: Settings, judged: Judged, with_baseline: bool) -> Report:
    folder = new_report_folder(workspace, judged.kind, judged.card.version)
    return write_error_report(
        judged, folder, workspace=workspace, settings=settings, with_baseline=with_baseline
    )
