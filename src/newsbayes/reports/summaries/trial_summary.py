"""A trial of settings in a few lines."""

from pathlib import Path

from newsbayes.i18n import _
from newsbayes.reports.summaries.ingest_summary import fault_lines, notice_section
from newsbayes.reports.summary import Step, Summary, command
from newsbayes.results.trial import Gain, TrialResult


def narrate_trial(result: TrialResult, workspace: Path, snippet: Path) -> Summary:
    facts = [_describe(_("Macro F1"), result.macro_f1), _describe(_("Accuracy"), result.accuracy)]
    if result.relabelled:
        facts.append(
            _(
                "The settings rename or drop labels, {count:,} in all. Both models are scored on "
                "the new labels, so merging classes is no gain by itself. Dropping a class still "
                "is."
            ).format(count=result.relabelled)
        )
    keep = Step(
        _("To keep these settings, put them in newsbayes.toml. To train with them once:"),
        command(workspace, "train", "--settings", result.settings or str(snippet)),
    )
    headline = _(
        "{file} was compared with the settings of {version} on {articles:,} articles. "
        "The live model is unchanged."
    ).format(file=snippet.name, version=result.model_version, articles=result.articles)
    steps = [keep] if result.state == "Gain" else []
    sections = {
        _("Not read"): fault_lines(result.files_failed),
        **notice_section(result.notices),
        _("Measured"): facts,
    }
    return Summary(result.state, headline, sections, steps)


def _describe(measure: str, gain: Gain) -> str:
    return _(
        "{measure} goes from {before:.4f} to {after:.4f}: {change:+.4f} "
        "(95% interval {low:+.4f} to {high:+.4f})."
    ).format(measure=measure, change=gain.after - gain.before, **dict(gain))
