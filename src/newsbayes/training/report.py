"""The reports of runs: each a folder with one page and its files, and a digest for the UI."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

from newsbayes import atomic
from newsbayes.evaluation import findings
from newsbayes.evaluation.diagnosis import diagnose, fair_part
from newsbayes.evaluation.judged import Judged
from newsbayes.evaluation.remedies import suggest_remedies
from newsbayes.formats.records.options import ReadOptions
from newsbayes.labels.checked import checked_articles
from newsbayes.models.card import ModelCard
from newsbayes.reports.errors.error_digest import digest
from newsbayes.reports.errors.error_files import (
    Destination,
    write_data,
    write_examples,
    write_metrics,
    write_remedy,
)
from newsbayes.reports.errors.error_page import ErrorReport, error_page
from newsbayes.reports.errors.findings import say
from newsbayes.reports.problems import held_back
from newsbayes.reports.study_report import StudyReport, write_study_report
from newsbayes.results.study import Study
from newsbayes.results.train import GateResult
from newsbayes.settings import Settings, load_settings
from newsbayes.settings.overrides import overrides
from newsbayes.training.baselines import baseline_predictions
from newsbayes.training.in_force import model_settings
from newsbayes.training.plan import Plan
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.registry import read_registry
from newsbayes.workspace.report_folders import new_report_folder
from newsbayes.workspace.store import tables

_EXAMPLE_CHARS = 80


@dataclass(frozen=True)
class Report:
    page: Path
    findings: tuple[str, ...]  # plain text
    targets: tuple[str, ...]  # what those of the classes achieve and cost
    markdown: str  # safe to show in the Prefect UI
    overrides: dict[str, Any]  # the model's settings that are not the workspace's


def report(
    workspace: Workspace,
    settings: Settings,
    judged: Judged,
    with_baseline: bool,
    gate: GateResult | None = None,
) -> Report:
    """The error report of `train` or `evaluate`. Its remedies build on the model's own settings."""
    card, fair = judged.card, fair_part(judged)
    if judged.kind == "evaluate":
        settings = model_settings(workspace, card.version)
    else:
        is_checked = pl.col("article_id").is_in(checked_articles(workspace, fair.table).implode())
        fair = replace(fair, table=fair.table.with_columns(is_checked=is_checked))
    own = overrides(settings, load_settings(workspace.root))
    shown = ErrorReport(
        card,
        datetime.now(ZoneInfo(settings.schedule.timezone)),
        findings.findings_without_scores(card),
        _examples(workspace, card),
        hard_labels=judged.table.height - fair.table.height,
    )
    if gate and gate.reasons:
        shown = replace(
            shown, held_back=held_back(workspace.root, card.version, gate.reasons, gate)
        )
    folder = new_report_folder(workspace, judged.kind, card.version)
    with atomic.publishing(folder) as draft:
        draft.mkdir()
        if fair.table.height:
            destination = Destination(workspace.root, folder, draft, card.version, own)
            shown = _diagnosed(shown, fair, settings, destination, with_baseline)
        else:
            write_metrics({"model_version": card.version, "articles": 0}, draft)
        if gate and gate.to_withdraw:  # advice that was drawn from wrong labels would mislead
            shown = replace(shown, findings=(), outlook=None, remedies=())
        if shown.examples:
            write_examples(shown.examples, draft)
        (draft / "report.html").write_text(error_page(shown), encoding="utf-8")
    outcomes = shown.diagnosis.targets if shown.diagnosis else ()
    targets = tuple(say(findings.target_finding(outcome)) for outcome in outcomes if outcome.label)
    leading = tuple(map(say, shown.findings))
    return Report(folder / "report.html", leading, targets, digest(shown), own)


def report_study(
    workspace: Workspace, study: Study, paths: Sequence[Path], read: ReadOptions
) -> StudyReport:
    """The study's report. Its command names the files again, since a study stores none."""
    flags = [
        f"--{name.replace('_', '-')}={','.join(value) if isinstance(value, tuple) else value}"
        for name, value in read.model_dump(exclude_defaults=True).items()
    ]
    folder = new_report_folder(workspace, "study", "paper")
    return write_study_report(study, folder, workspace.root, [*map(str, paths), *flags])


def lists_checked_labels(plan: Plan) -> bool:
    """Whether the stored model's report doubts a label that a person has since checked."""
    page = plan.workspace.inside(read_registry(plan.workspace).entry(plan.version).report)
    files = [page.with_name(f"{name}.parquet") for name in ("doubtful", "conflicts")]
    try:
        listed = pl.concat(
            pl.read_parquet(file, columns=["article_id"], glob=False) for file in files
        )
    except (OSError, pl.exceptions.PolarsError):  # it had no labels, or has been deleted
        return False
    labels = plan.labels.join(listed, on="article_id", how="semi")
    return not checked_articles(plan.workspace, labels).is_empty()


def _diagnosed(
    shown: ErrorReport, judged: Judged, settings: Settings, to: Destination, with_baseline: bool
) -> ErrorReport:
    baselines = baseline_predictions(judged, Workspace(to.workspace), with_regression=with_baseline)
    diagnosis = diagnose(judged, baselines)
    write_data(diagnosis, to.draft)
    files = judged.table.group_by("file", maintain_order=True).len()
    return replace(
        shown,
        diagnosis=diagnosis,
        findings=findings.leading_findings(diagnosis),
        files=files.rows() if judged.kind == "evaluate" else (),
        outlook=findings.outlook(judged.card),
        answers=findings.answers(diagnosis) if diagnosis.errors.height else None,
        remedies=[write_remedy(r, diagnosis, to) for r in suggest_remedies(diagnosis, settings)],
    )


def _examples(workspace: Workspace, card: ModelCard) -> dict[str, str]:
    """The start of each unlabelled article that the card shows for a class, unless it is erased."""
    if card.pool is None:
        return {}
    ids = [article for drawn in card.pool.classes for article in drawn.examples]
    found = tables.articles(workspace, workspace.manifest()).filter(pl.col("article_id").is_in(ids))
    return dict(
        found.select("article_id", tables.ARTICLE_TEXT.str.head(_EXAMPLE_CHARS)).collect().rows()
    )
