"""A night in an operator's words."""

from pathlib import Path

from newsbayes.reports.ingest_summary import arrivals, count, repairs
from newsbayes.reports.summary import Step, Summary, command
from newsbayes.results.train import GateResult, TrainResult

_WEAK = 0.5  # macro F1


def narrate_train(result: TrainResult, workspace: Path) -> Summary:
    gate, version, live = result.gate, result.model_version, result.live_version
    scores = f"accuracy {result.accuracy:.3f} and macro F1 {result.macro_f1:.3f} out of fold"
    headline = {
        "Promoted": f"The new model {version} is live, with {scores}.",
        "Held back": f"The new model {version} may be worse, so {live} stays live.",
        "Nothing new": f"Labels and settings are as they were for {version}"
        + (", which stays live." if version == live else f", which is not live. {live} stays."),
    }[result.state]
    model = [
        f"{version}: {result.articles:,} labelled articles, {scores}.",
        *_comparison(gate),
        f"This run segmented {count(result.segmented, 'article')} and counted {result.counted:,}.",
        *([f"New classes: {', '.join(gate.new_classes)}."] if gate and gate.new_classes else []),
    ]
    held_back = result.state == "Held back"
    steps = repairs(result.ingest.files_failed, workspace)
    if gate and held_back and gate.suspects:
        withdraw = command(workspace, "withdraw", gate.suspects[0].withdraw_as)
        name = Path(gate.suspects[0].file).name
        steps.append(Step(f"Look at the labels in {name}. If they are wrong:", withdraw))
    if result.macro_f1 < _WEAK and not held_back:
        steps.append(Step("The model is weak. Label more articles, or mend the labels."))
    if version != live:
        promote = command(workspace, "models", "promote", version)
        steps.append(Step(f"To put {version} live all the same:", promote))
    sections = {
        "Why": list(gate.reasons) if gate else [],
        "New labels that disagree most": _suspects(gate) if gate and held_back else [],
        **arrivals(result.ingest),
        "The model": model,
        "Findings": [] if held_back else list(result.findings),
    }
    opening = "The" if steps else "Nothing needs doing. The"
    steps.append(Step(f"{opening} report says where and why the model errs:", result.report))
    return Summary(result.state, headline, sections, steps, is_alarming=held_back)


def _comparison(gate: GateResult | None) -> list[str]:
    if gate is None or gate.live_macro_f1 is None or gate.candidate_macro_f1 is None:
        return []
    return [
        f"On the same {gate.articles:,} articles, macro F1 is {gate.live_macro_f1:.3f} for "
        f"{gate.live_version} and {gate.candidate_macro_f1:.3f} for the new model "
        f"({gate.candidate_macro_f1 - gate.live_macro_f1:+.3f})."
    ]


def _suspects(gate: GateResult) -> list[str]:
    return [
        f"{suspect.file}: the live model disagrees with {suspect.disagreement:.0%} of "
        f"{suspect.articles:,} new labels; {gate.live_error_rate:.0%} is usual."
        for suspect in gate.suspects
    ]
