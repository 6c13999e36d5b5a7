"""The error report of `train` and `evaluate`: one page, its data, and a digest for the UI."""

from dataclasses import dataclass
from html import escape
from pathlib import Path

from newsbayes import atomic
from newsbayes.evaluation.judged import Judged


@dataclass(frozen=True)
class Report:
    page: Path
    findings: tuple[str, ...]  # plain text
    markdown: str  # safe to show in the Prefect UI
    tables: dict[str, list[dict[str, str | int | float | None]]]  # by artifact name


def write_error_report(judged: Judged, folder: Path, *, with_baseline: bool = False) -> Report:
    with atomic.publishing(folder) as draft:
        draft.mkdir()
        (draft / "report.html").write_text(escape(str(judged.scores)), encoding="utf-8")
    return Report(folder / "report.html", (), f"Accuracy {judged.scores.accuracy:.3f}", {})
