"""Write a study's folder: the page, its data, and the best settings."""

import json
from dataclasses import dataclass
from pathlib import Path

from newsbayes import atomic
from newsbayes.models.intervals import wilson
from newsbayes.models.recipes import PaperOptions
from newsbayes.reports.escaping import markdown_text
from newsbayes.reports.markdown_tables import markdown_table
from newsbayes.reports.pages import render_page
from newsbayes.reports.study_sections import Section, sections
from newsbayes.reports.study_summary import describe, verdict
from newsbayes.results.study import Study


@dataclass(frozen=True)
class StudyReport:
    page: Path
    settings: Path
    markdown: str


def write_study_report(study: Study, folder: Path) -> StudyReport:
    parts, snippet = sections(study), settings_snippet(study.best)
    findings = [
        f"The best settings of the paper recipe are {describe(study.best)}.",
        *verdict(study.final_of("paper"), study.final_of("bayes")),
    ]
    validated = study.validation_articles
    low, high = wilson(study.trials.winner().accuracy * validated, validated)
    noise = float(high - low) / 2
    page = render_page(
        "study.html", study=study, findings=findings, sections=parts, snippet=snippet, noise=noise
    )
    files = {
        "report.html": page,
        "settings.toml": snippet,
        "study.json": study.model_dump_json(indent=1),
    }
    with atomic.publishing(folder) as draft:
        draft.mkdir()
        for name, text in files.items():
            (draft / name).write_text(text, "utf-8")
    markdown = "\n\n".join(block for section in parts for block in _markdown(section))
    return StudyReport(folder / "report.html", folder / "settings.toml", markdown)


def settings_snippet(options: PaperOptions) -> str:
    """Every key is given, so that the workspace's own [paper] cannot show through."""
    keys = "".join(f"{key} = {json.dumps(value)}\n" for key, value in options)
    return f'recipe = "paper"\n\n[paper]\n{keys}'


def _markdown(section: Section) -> list[str]:
    return [
        f"### {markdown_text(section.title)}",
        markdown_text(section.finding),
        *([f"![Accuracy by length]({section.chart.uri})"] if section.chart else []),
        *(markdown_table(table.head, table.rows) for table in section.tables),
    ]
