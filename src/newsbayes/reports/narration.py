"""Each kind of result in an operator's words: what came in, what happened, what to do next."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from newsbayes.errors import UserError
from newsbayes.models.registry import read_registry
from newsbayes.reports.summary import Step, Summary
from newsbayes.results import (
    Drift,
    EvaluateResult,
    FileFault,
    GateResult,
    IngestResult,
    ScoreResult,
    TrainResult,
)
from newsbayes.store.workspace import Workspace

_NAMED = 10
_WEAK = 0.5  # macro F1


def command(workspace: Path, *words: str) -> str:
    return shlex.join(["newsbayes", *words, "--workspace", str(workspace)])


def narrate_ingest(result: IngestResult, workspace: Path) -> Summary:
    changed = result.added or result.updated
    return Summary(
        "Ingested" if changed else "Nothing new",
        f"{_count(result.added, 'article')} added, {result.updated:,} relabelled.",
        _arrivals(result),
        _repairs(result.files_failed, workspace),
    )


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
        f"This run segmented {_count(result.segmented, 'article')} and counted {result.counted:,}.",
        *([f"New classes: {', '.join(gate.new_classes)}."] if gate and gate.new_classes else []),
    ]
    held_back = result.state == "Held back"
    steps = _repairs(result.ingest.files_failed, workspace)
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
        **_arrivals(result.ingest),
        "The model": model,
        "Findings": [] if held_back else list(result.findings),
    }
    opening = "The" if steps else "Nothing needs doing. The"
    steps.append(Step(f"{opening} report says where and why the model errs:", result.report))
    return Summary(result.state, headline, sections, steps, is_alarming=held_back)


def narrate_score(result: ScoreResult, workspace: Path) -> Summary:
    headline = {
        "Nothing new": "Every stored article already has a label or a prediction.",
        "Empty inbox": "No article has arrived for this day.",
    }.get(
        result.state,
        f"{result.model_version} labelled {_count(result.scored, 'article')}; "
        f"{result.needs_review:,} need review.",
    )
    failed = result.ingest.files_failed if result.ingest else result.files_failed
    sections = {
        "Alarms": list(result.drift.alarms) if result.drift else [],
        **(_arrivals(result.ingest) if result.ingest else {"Not read": _faults(failed)}),
        "Against the training data": _drift(result.drift) if result.drift else [],
        "Not labelled": [f"{result.unlabelled:,} rows; the column reason says why."]
        * bool(result.unlabelled),
    }
    steps = _repairs(failed, workspace)
    if result.state == "Empty inbox":
        steps.append(Step("Check that the crawler runs and writes to:", str(workspace / "inbox")))
    if result.state == "Drift":
        steps.append(Step("The news has moved. Label some of it, so that the next model follows."))
    if result.ingest and (result.needs_review or result.state == "Drift"):
        steps.append(
            Step("Export the doubtful articles for a person:", command(workspace, "review"))
        )
    if result.scored:
        steps.append(Step("The predictions are in:", result.output))
    is_alarming = result.state in ("Drift", "Empty inbox")
    return Summary(result.state, headline, sections, steps, is_alarming)


def narrate_evaluate(result: EvaluateResult, workspace: Path) -> Summary:
    facts = [f"{result.left_out:,} rows were rejected or have no label."] * bool(result.left_out)
    if result.copies_of_training:
        rest = result.accuracy_without_copies
        facts.append(
            f"{result.copies_of_training:,} rows are copies of training articles"
            + (f"; without them, accuracy is {rest:.3f}." if rest is not None else ": all of them.")
        )
    return Summary(
        "Evaluated",
        f"{result.model_version} on {result.articles:,} articles: accuracy {result.accuracy:.3f}, "
        f"macro F1 {result.macro_f1:.3f}, calibration error {result.ece:.3f}.",
        {
            "Not read": _faults(result.files_failed),
            "Rows": facts,
            "Findings": list(result.findings),
        },
        [
            *_repairs(result.files_failed, workspace),
            Step("The report says why the model errs:", result.report),
        ],
    )


def narrate_failure(state: str, cause: str, flow: str, workspace: Path) -> Summary:
    """`cause` is what went wrong and, on further lines, how to mend it."""
    headline, *fixes = cause.splitlines() or [state]
    steps = [Step(" ".join(fixes))] if fixes else []
    if flow in ("train", "score"):
        again = "Once that is mended, the next run catches up. To run it now:"
        steps.append(Step(again, command(workspace, flow)))
    safe = f"Nothing stored was lost. {_live_model(workspace)}"
    return Summary(state, headline, {"The workspace": [safe]}, steps, is_alarming=True)


def _live_model(workspace: Path) -> str:
    try:
        live = read_registry(Workspace(workspace)).live
    except (UserError, OSError):
        return "The registry of models cannot be read."
    return f"{live} is live." if live else "No model is live yet."


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _arrivals(result: IngestResult) -> dict[str, list[str]]:
    came = [
        f"{_count(result.rows_read, 'row')} from "
        f"{_count(result.files_read, 'new or changed file')}: "
        f"{result.added:,} added, {result.updated:,} updated, {result.duplicates:,} duplicates, "
        f"{result.rejected:,} rejected. {result.labelled:,} had a label."
        if result.files_read
        else "No new file was read."
    ]
    if result.files_known:
        came.append(f"{_count(result.files_known, 'file')} had been read before.")
    came += [f"Still being written: {file}" for file in result.files_waiting[:_NAMED]]
    rejected = [f"{r.rows:,} in {r.file}: {r.reason}" for r in result.rejections[:_NAMED]]
    return {
        "What came in": came,
        "Not read": _faults(result.files_failed),
        "Rejected rows": rejected,
    }


def _faults(faults: Sequence[FileFault]) -> list[str]:
    more = [f"… and {len(faults) - _NAMED:,} more files."] if len(faults) > _NAMED else []
    return [*(fault.message for fault in faults[:_NAMED]), *more]


def _repairs(faults: Sequence[FileFault], workspace: Path) -> list[Step]:
    return [
        Step(
            "Mend or remove the files that were not read. To see how one would be read:",
            command(workspace, "ingest", "--dry-run", fault.file),
        )
        for fault in faults[:1]
    ]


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


def _drift(drift: Drift) -> list[str]:
    moved = sorted(drift.class_shares, key=lambda entry: -abs(entry.share - entry.expected))[:3]
    shares = ", ".join(f"{c.label} {c.share:.0%} (usually {c.expected:.0%})" for c in moved)
    words = ", ".join(f"{entry.word[:20]} ({entry.articles})" for entry in drift.new_words[:20])
    return [
        f"Unseen words: {drift.unseen_words:.2f} times the expected share.",
        f"Mean confidence: {drift.mean_confidence:.2f}, usually {drift.expected_confidence:.2f}.",
        f"Class shares that moved most: {shares}.",
        *([f"New words, with their articles: {words}."] if words else []),
    ]
