"""Review workbooks, and the accuracy that they show, in an operator's words."""

from pathlib import Path

from newsbayes.i18n import _
from newsbayes.reports.promise import measured_models
from newsbayes.reports.summary import command
from newsbayes.results.audit import Measurement, ProductionAccuracy
from newsbayes.results.score import ReviewResult


def review_text(result: ReviewResult, workspace: Path) -> str:
    wrote = _("{exported:,} of {waiting:,} doubtful articles are in {output}")
    return "\n".join([wrote.format(**dict(result)), *_instructions(result, workspace)])


def class_text(result: ReviewResult, workspace: Path, name: str) -> str:
    wrote = _("{exported:,} of the {waiting:,} articles of {name} are in {output}")
    return "\n".join([wrote.format(**dict(result), name=name), *_instructions(result, workspace)])


def learning_text(result: ReviewResult, workspace: Path) -> str:
    """The suggested words come as commands, which suit any settings file."""
    wrote = _("The {exported:,} articles that would teach the model most are in {output}")
    lines = [wrote.format(**dict(result)), *_instructions(result, workspace, "train")]
    if result.words:
        offer = _(
            "These words could be keywords. Strike out those that do not mark their class, and "
            "run the lines, which add the rest under [classes]:"
        )
        lines += ["", offer]
    for label, words in result.words.items():
        lines.append(f"  {command(workspace, 'keywords', names=[label, *words])}")
    return "\n".join(lines)


def audit_text(result: ReviewResult, workspace: Path) -> str:
    wrote = _("A random {exported:,} of {waiting:,} recent predictions are in {output}")
    return "\n".join(
        [
            wrote.format(**dict(result)),
            _("Answer every row, the right ones too. `newsbayes status` then gives the accuracy."),
            *_instructions(result, workspace),
        ]
    )


def _instructions(result: ReviewResult, workspace: Path, verb: str = "ingest") -> list[str]:
    return [
        _(
            "Choose the right class in corrected_label where the prediction is wrong, and put ✓ in "
            "confirmed where it is right (fill it down to mark many rows). Then save, and run:"
        ),
        f"  {command(workspace, verb, result.output)}",
    ]


def accuracy_lines(measured: ProductionAccuracy) -> list[str]:
    """The accuracy in production, for `status`. It is empty while nothing is known."""
    lines = []
    if audit := measured.audit:
        title = _("Accuracy by the audit of {date}, with {answered:,} of {drawn:,} rows answered:")
        answered = audit.all.articles - audit.unanswered
        lines.append(title.format(date=audit.date, answered=answered, drawn=audit.drawn))
        lines += _figures(audit)
    if later := measured.later_labels:
        title = _("Accuracy against the sources' later labels, which are no random sample:")
        lines += [title, *_figures(later)]
    return lines


def _figures(measurement: Measurement) -> list[str]:
    lines = {
        _(
            "All articles: {accuracy:.3f} on {articles:,} (95% interval {low:.3f} to {high:.3f})."
        ): measurement.all,
        _(
            "Accepted without review: {accuracy:.3f} on {articles:,} "
            "(95% interval {low:.3f} to {high:.3f})."
        ): measurement.accepted,
        _(
            "Parents alone: {accuracy:.3f} on {articles:,} (95% interval {low:.3f} to {high:.3f})."
        ): measurement.parent,
    }
    figures = [line.format(**dict(found)) for line, found in lines.items() if found]
    models = _("The predictions were made by {models}.").format(models=measured_models(measurement))
    return [f"  {line}" for line in (*figures, models)]
