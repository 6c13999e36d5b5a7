"""Save a candidate and enter it in the registry."""

from newsbayes.training.estimate import Candidate
from newsbayes.training.gate import Verdict
from newsbayes.training.report import Report
from newsbayes.workspace.registry import Entry, editing_registry


def publish(candidate: Candidate, report: Report, verdict: Verdict) -> None:
    """The registry is written last: until then, the run might as well not have happened."""
    workspace, card = candidate.plan.workspace, candidate.model.card
    candidate.save()
    interval = card.scores.interval
    entry = Entry(
        version=card.version,
        created_at=card.created_at,
        recipe=card.recipe.name,
        articles=card.articles,
        accuracy=card.scores.accuracy if card.scores.articles else None,
        accuracy_interval=(interval.low, interval.high) if card.scores.articles else None,
        macro_f1=card.scores.macro_f1 if card.scores.articles else None,
        report=workspace.relative(report.page),
        held_back=verdict.result.reasons if verdict.result else (),
        gate=verdict.result,
        overrides=report.overrides,
    )
    with editing_registry(workspace) as registry:
        registry.record(entry, verdict.reference)
