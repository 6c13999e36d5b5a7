"""A scoring or an evaluation in an operator's words."""

from pathlib import Path

from newsbayes.i18n import _, ngettext
from newsbayes.reports.filing import filing_lines
from newsbayes.reports.summaries.ingest_summary import (
    arrivals,
    delivery_lines,
    fault_lines,
    notice_section,
    repairs,
)
from newsbayes.reports.summaries.prune_summary import pruning_line
from newsbayes.reports.summary import Link, Step, Summary, command
from newsbayes.results.score import Drift, EvaluateResult, ScoreResult


def narrate_score(result: ScoreResult, workspace: Path) -> Summary:
    """The summary of a daily run, or of `score --output`."""
    sections = {
        _("Alarms"): list(result.drift.alarms) if result.drift else [],
        _("Articles by class"): [
            f"{label} {count:,} ({count / result.scored:.0%})"
            for label, count in result.classes.items()
        ],
        **(arrivals(result.ingest) if result.ingest else _given(result)),
        _("Against the training data"): _drift(result.drift) if result.drift else [],
        _("Scored again"): _rescored(result),
        _("Feed"): delivery_lines(result.delivery),
        _("Retention"): [pruning_line(result.retention)] if result.retention else [],
    }
    steps = repairs(result.files_failed, workspace)
    if result.state == "Empty inbox":
        steps.append(
            Step(_("Check that the crawler runs and writes to:"), str(workspace / "inbox"))
        )
    if result.state == "Drift":
        label = _("The news has moved. Label some of it, so that the next model follows:")
        steps.append(Step(label, command(workspace, "review", "--learn")))
    if result.ingest and result.needs_review:
        export = _("Export the doubtful articles for a person:")
        steps.append(Step(export, command(workspace, "review")))
    if result.ingest and result.scored and not result.delivery:
        feed = _("Write every crawled row with its class:")
        steps.append(Step(feed, command(workspace, "feed", "--output", "classes.csv")))
    if result.scored:
        steps.append(Step(_("The predictions are in:"), result.output))
    return Summary(result.state, _headline(result), sections, steps)


def narrate_evaluate(result: EvaluateResult, workspace: Path) -> Summary:
    """The summary of `evaluate`."""
    facts = []
    if number := result.left_out:
        left_out = ngettext(
            "{n:,} row was rejected or has no label.",
            "{n:,} rows were rejected or have no label.",
            number,
        )
        facts.append(left_out.format(n=number))
    if number := result.copies_of_training:
        rest = result.accuracy_without_copies
        copies = (
            _("Every row is a copy of a training article.")
            if rest is None
            else ngettext(
                "{n:,} row is a copy of a training article; without it, accuracy is {rest:.3f}.",
                "{n:,} rows are copies of training articles; without them, accuracy is {rest:.3f}.",
                number,
            )
        )
        facts.append(copies.format(n=number, rest=rest))
    headline = _(
        "{model_version} on {articles:,} articles: accuracy {accuracy:.3f}, "
        "macro F1 {macro_f1:.3f}, calibration error {ece:.3f}."
    )
    return Summary(
        "Evaluated",
        headline.format(**dict(result)),
        {
            **_given(result),
            _("Scores"): filing_lines(result.levels, result.several),
            _("Rows"): facts,
            _("Findings"): list(result.findings),
        },
        repairs(result.files_failed, workspace),
        links=[Link(_("Why the model errs"), result.report)],
    )


def _headline(result: ScoreResult) -> str:
    if result.state == "Nothing new":
        return _("Every stored article already has a label or a prediction.")
    if result.state == "Empty inbox":
        return _("No article has arrived for this day.")
    return ngettext(
        "{model_version} labelled {scored:,} article; {needs_review:,} need review.",
        "{model_version} labelled {scored:,} articles; {needs_review:,} need review.",
        result.scored,
    ).format(**dict(result))


def _given(result: ScoreResult | EvaluateResult) -> dict[str, list[str]]:
    """What became of files that were read and not stored."""
    sections = {_("Not read"): fault_lines(result.files_failed), **notice_section(result.notices)}
    if isinstance(result, ScoreResult) and (number := result.unlabelled):
        line = ngettext(
            "{n:,} row got no class; the column reason says why.",
            "{n:,} rows got no class; the column reason says why.",
            number,
        )
        sections[_("Not labelled")] = [line.format(n=number)]
    return sections


def _rescored(result: ScoreResult) -> list[str]:
    line = ngettext(
        "{rescored:,} earlier prediction was replaced, {changed:,} of them by another class.",
        "{rescored:,} earlier predictions were replaced, {changed:,} of them by another class.",
        result.rescored,
    )
    return [line.format(**dict(result))] if result.rescored else []


def _drift(drift: Drift) -> list[str]:
    moved = sorted(drift.class_shares, key=lambda entry: -abs(entry.share - entry.expected))[:3]
    words = ", ".join(f"{entry.word[:20]} ({entry.articles})" for entry in drift.new_words[:20])
    share = _("Share of {label}: {share:.0%}, usually {expected:.0%}.")
    return [
        _("Unseen words: {unseen_words:.2f} times the expected share.").format(**dict(drift)),
        _("Mean confidence: {mean_confidence:.2f}, usually {expected_confidence:.2f}.").format(
            **dict(drift)
        ),
        *(share.format(**dict(entry)) for entry in moved),
        *([_("New words, with their articles: {words}.").format(words=words)] if words else []),
    ]
