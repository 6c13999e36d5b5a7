"""A scoring or an evaluation in an operator's words."""

from pathlib import Path

from newsbayes.reports.ingest_summary import arrivals, count, fault_lines, repairs
from newsbayes.reports.summary import Step, Summary, command
from newsbayes.results.score import Drift, EvaluateResult, ScoreResult


def narrate_score(result: ScoreResult, workspace: Path) -> Summary:
    headline = {
        "Nothing new": "Every stored article already has a label or a prediction.",
        "Empty inbox": "No article has arrived for this day.",
    }.get(
        result.state,
        f"{result.model_version} labelled {count(result.scored, 'article')}; "
        f"{result.needs_review:,} need review.",
    )
    failed = result.ingest.files_failed if result.ingest else result.files_failed
    sections = {
        "Alarms": list(result.drift.alarms) if result.drift else [],
        **(arrivals(result.ingest) if result.ingest else {"Not read": fault_lines(failed)}),
        "Against the training data": _drift(result.drift) if result.drift else [],
        "Not labelled": [f"{result.unlabelled:,} rows; the column reason says why."]
        * bool(result.unlabelled),
    }
    steps = repairs(failed, workspace)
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
            "Not read": fault_lines(result.files_failed),
            "Rows": facts,
            "Findings": list(result.findings),
        },
        [
            *repairs(result.files_failed, workspace),
            Step("The report says why the model errs:", result.report),
        ],
    )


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
