"""A trial of settings in an operator's words."""

from pathlib import Path

from newsbayes.evaluation.gain import Gain, TrialResult
from newsbayes.reports.summary import Step, Summary, command


def narrate_trial(result: TrialResult, workspace: Path, snippet: Path) -> Summary:
    facts = [_describe("Macro F1", result.macro_f1), _describe("Accuracy", result.accuracy)]
    if result.relabelled:
        facts.append(
            f"The settings rename or drop the labels of {result.relabelled:,} articles. Both "
            "models are scored on the new labels, so merging classes is no gain by itself. "
            "Dropping a class still is."
        )
    apply = Step(
        "To keep these settings, put them in newsbayes.toml. To train with them once:",
        command(workspace, "train", "--settings", str(snippet)),
    )
    return Summary(
        result.state,
        f"{snippet.name} against the present settings, on {result.articles:,} articles. "
        "The live model is unchanged.",
        {"Measured": facts},
        [apply] if result.state == "Gain" else [],
    )


def _describe(measure: str, gain: Gain) -> str:
    return (
        f"{measure} goes from {gain.before:.4f} to {gain.after:.4f}: "
        f"{gain.after - gain.before:+.4f} (95% interval {gain.low:+.4f} to {gain.high:+.4f})."
    )
